"""Drawing primitives, font metrics and colours, independent of the GUI toolkit."""
