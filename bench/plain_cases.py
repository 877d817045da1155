"""The tests' generator of data whose clusters are beyond dispute."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parent.parent / "tests"))

from plain_data import N_PAIRINGS, draw, judge

__all__ = ["N_PAIRINGS", "draw", "judge"]
