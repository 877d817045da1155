"""Refusing a sample that will not fit. The system might kill the process, with no error."""

from cure.settings import Settings
from cure.support.execution import Execution
from cure.support.machine import measure_free_memory

# Bounds on a fit's peak, beyond the sample itself. tests/sample/test_memory.py measures the peaks.
# The paper's optional matrix is left out, since it is used only if there is room for it.
_BYTES_PER_ROW_AND_VALUE = {"levels": (1200, 20), "threshold": (190, 32), "paper": (1000, 64)}
_BYTES_PER_COPIED_VALUE = 8
_FIXED_BYTES = 32 << 20
_FEWEST_BYTES_TO_ASK = 64 << 20  # Asking how much is free would slow smaller fits down.


def estimate_row_bytes(n_features: int, settings: Settings, is_loaded: bool) -> int:
    method = "levels" if settings.distance_threshold is None else "threshold"
    method = method if settings.shrink is None else "paper"
    per_row, per_value = _BYTES_PER_ROW_AND_VALUE[method]
    copies_points = method == "levels" and (settings.standardizes or bool(settings.prune_size))
    n_copies = copies_points + (not is_loaded)
    return per_row + n_features * (per_value + n_copies * _BYTES_PER_COPIED_VALUE)


def count_new_threads(execution: Execution, is_loaded: bool) -> int:
    """A file is read by its own threads, while others work on its blocks."""
    return 0 if execution.n_threads == 1 else execution.n_threads * (1 if is_loaded else 2)


def check_memory(
    n_rows: int, n_features: int, settings: Settings, execution: Execution, is_loaded: bool
) -> None:
    row_bytes = estimate_row_bytes(n_features, settings, is_loaded)
    needed = _FIXED_BYTES + n_rows * row_bytes
    if needed <= _FEWEST_BYTES_TO_ASK:
        return
    free = measure_free_memory(count_new_threads(execution, is_loaded))
    if needed > free:
        rows = f"all {n_rows:,} rows" if settings.samples_all_rows else f"{n_rows:,} rows"
        most_rows = (free - _FIXED_BYTES) // estimate_row_bytes(n_features, settings, False)
        advice = f"Give a sample_size (--sample-size) below {most_rows}."
        raise ValueError(
            f"Clustering {rows} would take about {needed / 1e6:,.0f} MB of memory, "
            f"and {free / 1e6:,.0f} MB are free. "
            + (advice if most_rows > 0 else "No sample_size (--sample-size) would fit.")
        )
