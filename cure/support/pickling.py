"""Pickles that leave caches behind."""

from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True, eq=False)
class PickledAsFields:
    """For a dataclass that caches the core's searches, which cannot be pickled."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))
