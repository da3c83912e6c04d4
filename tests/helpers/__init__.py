"""Shared test utilities: toy nodes, a temporary project, and simulated data."""
