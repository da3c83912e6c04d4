"""Models of the value viewers, independent of the GUI toolkit."""
