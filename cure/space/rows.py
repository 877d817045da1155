"""What the fit and the model ask of a block of a user's rows, whatever holds them."""

from typing import Protocol

from cure.support.types import Floats, Indices


class Rows(Protocol):
    n_features: int

    def __len__(self) -> int: ...

    def pieces(self, at_least: int = 1) -> list[slice]:
        """Split the rows evenly into pieces that are small enough to convert."""

    def read(self, which: slice | Indices) -> Floats:
        """Return rows as contiguous float64, perhaps a view. Missing values become NaN."""
