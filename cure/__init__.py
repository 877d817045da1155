"""CURE: hierarchical clustering with shrunk representatives, for data of any shape and size."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

__version__ = "0.3.0"

if find_spec("cure._core") is None:
    raise ImportError(
        f"The compiled core is missing from {__path__[0]}. In a checkout, run `pip install -e .`; "
        "to use an installed copy, start Python from another folder."
    )

from cure.explain.scattering import representatives
from cure.explain.stability import stability
from cure.hierarchy import cut, linkage
from cure.io.stream import reservoir_sample
from cure.io.table import Table
from cure.sample.chernoff import chernoff_sample_size

if TYPE_CHECKING:
    import cure.datasets as datasets
    import cure.plot as plot
    import cure.reference as reference
    from cure.estimator import CURE

__all__ = [
    "CURE",
    "Table",
    "chernoff_sample_size",
    "cut",
    "datasets",
    "linkage",
    "plot",
    "reference",
    "representatives",
    "reservoir_sample",
    "stability",
]


def __getattr__(name: str) -> object:
    """Load the rest on first use: scikit-learn alone takes a second to import."""
    if name == "CURE":
        return import_module("cure.estimator").CURE
    if name in __all__:
        return import_module(f"cure.{name}")
    raise AttributeError(f"module 'cure' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
