"""Geometry and appearance of a graph: cards, wires, layout and camera."""
