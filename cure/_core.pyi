from threading import Event

from cure.bindings.graph import *
from cure.bindings.merge import *
from cure.bindings.search import *
from cure.support.types import Floats, Labels

VECTOR_PATHS: tuple[str, ...]  # Those that this CPU has. The last is the default.

def use_vector_path(name: str) -> None:
    """Make objects built from now on use this instruction set. For tests and benchmarks."""

def stop_this_thread_on(event: Event) -> None:
    """Once the event is set, this thread's calls into the core raise CancelledError."""

def raise_if_stopped() -> None:
    """Raise as a call into the core would. For long loops in Python."""

def group_rows(rows: Floats) -> tuple[Labels, Labels]:
    """Number the distinct rows. Return each row's number, and each number's first row."""

def normalize_rows(rows: Floats) -> Floats:
    """Scale rows to length 1, stopping before the first that is zero or not finite."""
