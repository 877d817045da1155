"""Checks on single arguments. Each returns the value as a plain Python type, or names the fault."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import TypeAlias

import numpy as np

RandomState: TypeAlias = "int | np.random.RandomState | np.random.Generator | None"


def check_integer(name: str, value: object, low: float, high: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be an integer, not {value!r}.")
    _check_range(name, int(value), low, high)
    return int(value)


def check_number(name: str, value: object, low: float, high: float = math.inf) -> float:
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    try:
        number = float(value)
    except OverflowError:
        raise ValueError(f"{name} is too large for float64.") from None
    _check_range(name, number, low, high)
    return number


def check_fraction(name: str, value: object) -> float:
    """Check for a number strictly between 0 and 1."""
    fraction = check_number(name, value, 0, 1)
    if fraction in (0, 1):
        raise ValueError(f"{name} must be above 0 and below 1, not {value}.")
    return fraction


def check_choice(name: str, value: object, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return str(value)


def check_flag(name: str, value: object) -> bool:
    if not isinstance(value, Integral | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}.")
    return bool(value)


def seed_from(random_state: RandomState) -> int:
    """Return an integer as it is. Draw from a generator, or for None from NumPy's global one."""
    if random_state is None:
        return int.from_bytes(np.random.bytes(8))  # noqa: NPY002 - as scikit-learn does
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int.from_bytes(random_state.bytes(8))
    return check_integer("random_state", random_state, 0)


def _check_range(name: str, value: float, low: float, high: float) -> None:
    if not low <= value <= high:
        allowed = f"at least {low:,}" if high == math.inf else f"from {low:,} to {high:,}"
        raise ValueError(f"{name} must be {allowed}, not {value}.")
