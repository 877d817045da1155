"""Rows from arrays, frames, files and Dask. Nothing here knows about models."""
