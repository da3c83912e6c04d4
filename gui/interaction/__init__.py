"""Mouse gestures on the canvas and their rendering, independent of the GUI toolkit."""
