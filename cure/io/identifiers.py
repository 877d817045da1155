"""Noticing a column that names the rows and does not describe them."""

import re

import numpy as np

from cure.support.types import Floats

_FEWEST_ROWS = 5  # Fewer can count 1, 2, 3 by chance.
_FEWEST_RISING_ROWS = 20  # A small table is often typed in order.

_find_words = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|#").findall
_is_identifier_name = re.compile(
    r"(.* )?(id|uid|identifier|key|index|idx)( .*)?"
    r"|(.* )?(no|nr|num|number|code|row|#)"
    r"|\w{3,}[^au]id"  # Such as userid, but neither repaid nor liquid.
).fullmatch


def suspect_identifier(name: str, values: Floats, n_files: int) -> str | None:
    """Say why a column seems to be one, given a sample of it in row order."""
    if len(values) < _FEWEST_ROWS or (values != np.floor(values)).any():
        return None
    steps = np.diff(values)
    n_restarts = np.count_nonzero(steps <= 0)  # Each file may count its own rows.
    if (steps == 1).all() or (
        n_restarts < n_files and len(values) >= _FEWEST_RISING_ROWS * (1 + n_restarts)
    ):
        return "holds whole numbers that only rise"
    is_named = _is_identifier_name(" ".join(_find_words(name)).lower())
    if is_named and len(np.unique(values)) == len(values):
        return "has a different whole number in each row"
    return None
