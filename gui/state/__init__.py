"""The editor's state and the operations on it, independent of the GUI toolkit."""
