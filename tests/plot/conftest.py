import io

import pytest
from matplotlib.figure import Figure


@pytest.fixture
def ax():
    """Axes that must render, and that need no display."""
    figure = Figure(figsize=(4, 3), dpi=40)
    yield figure.add_subplot()
    figure.savefig(io.BytesIO(), format="png")
