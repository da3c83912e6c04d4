"""Diagram export. It needs neither a display nor the GUI toolkit."""
