"""Statistical routines on arrays, independent of nodes and value types."""
