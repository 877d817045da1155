"""Arrays, files and Dask collections: three sources of rows under one pipeline."""
