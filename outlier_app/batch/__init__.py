"""Scoring more rows than memory holds: a chunk at a time, here or on a Dask cluster."""
