"""Threads for the length of one call, which Ctrl-C can interrupt at any moment.

`ThreadPoolExecutor` and `Thread` cannot promise that. They take locks in Python code, where an
interrupt may leave one held, and they run callbacks when freed, which swallow it. Here the calling
thread waits only on queues and locks that are written in C.
"""

import _thread
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from queue import Empty, SimpleQueue
from threading import Event, Lock
from typing import Self, TypeVar

from cure import _core

Result = TypeVar("Result")


class Pool:
    """Runs tasks in the order given. Leaving its block stops them, and waits until they have."""

    def __init__(self, n_threads: int) -> None:
        self._n_unstarted = n_threads
        self._tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._stop = Event()
        self._working: list[Lock] = []  # Each thread holds one.

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._tasks.put(None)
        self._stop.set()
        if sys.is_finalizing():  # A block left open until now has threads that can no longer run.
            return
        # A thread that is not listed yet will see the stop before any task.
        for lock in self._working:
            lock.acquire()

    def submit(self, task: Callable[[], Result]) -> Callable[[], Result]:
        """Return a function to call once, which waits for the task's result or raises its error."""
        if self._n_unstarted:
            try:
                _thread.start_new_thread(self._work, ())
            except RuntimeError as error:
                raise MemoryError("There is no room for another thread; lower n_jobs.") from error
            self._n_unstarted -= 1
        outcome: SimpleQueue[Result | BaseException] = SimpleQueue()
        self._tasks.put(partial(_run, task, outcome))
        return partial(_wait_for, outcome)

    def _work(self) -> None:
        lock = Lock()
        with lock:
            self._working.append(lock)
            _core.stop_this_thread_on(self._stop)
            while task := self._tasks.get():
                task()
                del task  # It holds a result, which may be large.
            self._tasks.put(None)  # For the next thread.


def in_order(pending: Iterator[Callable[[], Result]], n_ahead: int) -> Iterator[Result]:
    """Yield the results of tasks that `pending` submits, with at most `n_ahead` under way."""
    queued = deque(islice(pending, n_ahead))
    while queued:
        yield queued.popleft()()
        queued.extend(islice(pending, 1))


def _run(task: Callable[[], Result], outcome: SimpleQueue[Result | BaseException]) -> None:
    try:
        _core.raise_if_stopped()
        outcome.put(task())
    except BaseException as error:
        outcome.put(error)
        del outcome  # The error's traceback holds this frame.


def _wait_for(outcome: SimpleQueue[Result | BaseException]) -> Result:
    while True:
        # On Windows, only a wait with a timeout notices Ctrl-C.
        with suppress(Empty):
            result = outcome.get(timeout=0.05)
            break
    if not isinstance(result, BaseException):
        return result
    try:
        raise result
    finally:
        del result  # As above.
