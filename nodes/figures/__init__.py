"""The `Figure` value, its rendering and the shared style."""
