"""The editable workflow document, shared by the editor and the Python API."""
