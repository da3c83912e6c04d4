"""Named reference data: its catalogues, its providers, and the per-user store of releases."""
