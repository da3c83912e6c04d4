"""The desktop node editor and the SVG diagram export."""
