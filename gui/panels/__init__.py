"""The panels of an open workflow: palette, canvas, inspector and viewer."""
