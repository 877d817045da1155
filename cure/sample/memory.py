"""Refusing a sample that will not fit. The system may kill such a process, with no error to catch."""

from cure.settings import Settings
from cure.support.machine import measure_free_memory

# Bounds on a fit's peak, beyond the sample itself. tests/sample/test_memory.py measures the peaks.
_BYTES_PER_VALUE = 4 * 8
_BYTES_PER_ROW = 1000
_BYTES_PER_ROW_UNDER_A_THRESHOLD = 400
_FIXED_BYTES = 16 << 20
_FEWEST_BYTES_TO_ASK = 64 << 20  # Asking how much is free would slow smaller fits down.


def estimate_row_bytes(n_features: int, settings: Settings) -> int:
    has_threshold = settings.distance_threshold is not None and settings.shrink is None
    per_row = _BYTES_PER_ROW_UNDER_A_THRESHOLD if has_threshold else _BYTES_PER_ROW
    return _BYTES_PER_VALUE * n_features + per_row


def check_memory(n_rows: int, n_features: int, settings: Settings, is_loaded: bool) -> None:
    row_bytes = estimate_row_bytes(n_features, settings) + (0 if is_loaded else 8 * n_features)
    needed = _FIXED_BYTES + n_rows * row_bytes
    if needed > _FEWEST_BYTES_TO_ASK and needed > (free := measure_free_memory()):
        raise ValueError(
            f"Clustering {'all ' * settings.samples_all_rows}{n_rows:,} rows would take about {needed / 1e6:,.0f} MB of memory, "
            f"and {free / 1e6:,.0f} MB are free. "
            f"Give a sample_size (--sample-size) below {max(0, free - _FIXED_BYTES) // row_bytes}."
        )
