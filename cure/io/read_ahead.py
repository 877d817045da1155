"""Reading blocks in order, on threads that stay a little ahead of whoever uses them."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import count

import numpy as np

from cure.io.table_file import Job, TableFile, count_block_rows
from cure.space.rows import Rows
from cure.support.threads import Pool, in_order

_MOST_THREADS = 4  # Each holds a block, and one thread that reads the file cannot feed more.


def read_blocks(
    files: Sequence[TableFile], n_threads: int = 1, is_labelling: bool = True
) -> Generator[Rows, None, None]:
    """Yield the rows of the files in blocks, none empty. Close it to end the threads early.

    Blocks to label bring the kept columns, and blocks to sample bring the weights.
    """
    each_files = (f.jobs(None, f.kept) if is_labelling else f.jobs(f.weights, []) for f in files)
    jobs = (job for file, own in zip(files, each_files, strict=True) for job in file.guard(own))
    with closing(run_ahead(jobs, n_threads)) as blocks:
        yield from _join_small(block for block in blocks if len(block))
    for file in files:
        file.check_unchanged()


def run_ahead(jobs: Generator[Job, None, None], n_threads: int) -> Generator[Rows, None, None]:
    """Yield the jobs' blocks in order. Making a job reads the file, so it has its own thread."""
    n_threads = min(n_threads, _MOST_THREADS)
    with closing(jobs), Pool(n_threads) as workers, Pool(1) as reader:
        if n_threads == 1:
            yield from (job() for job in jobs)
            return
        next_jobs = (reader.submit(lambda: next(jobs, None)) for _ in count())
        pending = (workers.submit(partial(_finish, next_job)) for next_job in next_jobs)
        yield from iter(partial(next, in_order(pending, n_threads + 1)), None)  # None is the end.


def _finish(next_job: Callable[[], Job | None]) -> Rows | None:
    job = next_job()
    return job() if job else None


def _join_small(blocks: Iterable[Rows]) -> Iterator[Rows]:
    """Labelling has a cost for each block, which chunks of text and small files would multiply."""
    held: list[Rows] = []
    n_rows = 0
    for block in blocks:
        held.append(block)
        n_rows += len(block)
        # Kept columns may be of any size, so they are never gathered.
        if block.kept is not None or n_rows >= count_block_rows(block.n_features) // 2:
            yield _join(held)
            held, n_rows = [], 0
    if held:
        yield _join(held)


def _join(blocks: list[Rows]) -> Rows:
    if len(blocks) == 1:
        return blocks[0]
    rows = np.concatenate([block.read_floats() for block in blocks])
    weights = [block.weights for block in blocks if block.weights is not None]
    return Rows(rows, weights=np.concatenate(weights) if weights else None)
