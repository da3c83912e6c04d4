"""Task execution on a Dask cluster."""
