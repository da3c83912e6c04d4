"""The `Table` value type, and helpers for its columns."""
