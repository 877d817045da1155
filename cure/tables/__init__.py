"""Reading .npy, Parquet and text files as blocks of rows."""

from cure.tables.table import Table

__all__ = ["Table"]
