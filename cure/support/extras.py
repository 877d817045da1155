"""Optional dependencies."""

from collections.abc import Iterator
from contextlib import contextmanager

# What to install for each extra. Double quotes are the kind that every shell removes.
_REQUIREMENTS = {
    "files": "pyarrow",
    "dask": '"dask[array,dataframe]"',
    "plot": "matplotlib",
    "progress": "tqdm",
}


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports of an extra, so that a missing one names its install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        raise ImportError(
            f"{purpose} needs {package}. Install it with: pip install {_REQUIREMENTS[extra]}"
        ) from error
