"""How a call runs: on how many threads, and whether it shows progress. No result depends on it.

Threads live for one call, so a process can fork between calls and there is no global pool.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeVar

from cure.support.extras import needs_extra
from cure.support.machine import count_usable_cores
from cure.support.threads import Pool, in_order
from cure.support.validation import check_flag, check_integer

Item = TypeVar("Item")
Result = TypeVar("Result")

# Starting threads costs about as much as searching for this many coordinates' neighbours.
_VALUES_PER_THREAD = 8192
# Thousands of tasks at once trigger the garbage collector, whose callbacks can swallow Ctrl-C.
_QUEUED_PER_THREAD = 32


@dataclass(frozen=True)
class Execution:
    n_threads: int = 1
    verbose: bool = False

    @classmethod
    def from_options(cls, n_jobs: int | None, verbose: bool) -> Self:
        """Read `n_jobs` as scikit-learn does: None is 1, -1 is every core, -2 all but one."""
        n_threads = 1 if n_jobs is None else check_integer("n_jobs", n_jobs, -(2**31))
        if n_threads == 0:
            raise ValueError("n_jobs must not be 0; use 1 for one thread or -1 for every core.")
        if n_threads < 0:
            n_threads = max(1, count_usable_cores() + 1 + n_threads)
        return cls(n_threads, check_flag("verbose", verbose))

    def count_shares(self, n_values: int) -> int:
        """Say into how many tasks to split searches for this many coordinates."""
        most = 4 * self.n_threads if self.n_threads > 1 else 1  # Several each evens out the load.
        return max(1, min(most, n_values // _VALUES_PER_THREAD))

    def map(self, task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        with self.results(task, items) as results:
            return list(results)

    def map_showing(
        self, step: str, task: Callable[[Item], Result], items: Sequence[Item]
    ) -> list[Result]:
        """Map with a progress bar that counts the items."""
        done = []
        with self.progress(step, len(items), step) as add, self.results(task, items) as results:
            for result in results:
                done.append(result)
                add(1)
        return done

    @contextmanager
    def results(
        self, task: Callable[[Item], Result], items: Sequence[Item]
    ) -> Iterator[Iterator[Result]]:
        """Give the results in order. Leaving the block stops whatever is still running."""
        if min(self.n_threads, len(items)) <= 1:
            yield map(task, items)
            return
        with Pool(self.n_threads) as pool:
            pending = (pool.submit(partial(task, item)) for item in items)
            yield in_order(pending, _QUEUED_PER_THREAD * self.n_threads)

    @contextmanager
    def progress(
        self, step: str, total: int | None, unit: str
    ) -> Iterator[Callable[[int], object]]:
        """Give a function that adds to the step's progress bar."""
        if not self.verbose:
            yield lambda _: None
            return
        with needs_extra("progress", "Showing progress"):
            from tqdm.auto import tqdm
        in_thousands = total is None or total >= 1000
        with tqdm(desc=step, total=total, unit=f" {unit}", unit_scale=in_thousands) as bar:
            yield bar.update


SERIAL = Execution()
