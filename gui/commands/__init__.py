"""The `edit` and `diagram` commands."""
