"""Persistence: the cache, the output directory, run records and bundles."""
