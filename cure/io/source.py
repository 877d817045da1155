"""Where the interface used to be."""

from cure.io.arrays import ArraySource
from cure.sample.source import Source

__all__ = ["ArraySource", "Source"]
