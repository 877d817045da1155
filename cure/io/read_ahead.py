"""Reading blocks in order, on threads that stay a little ahead of whoever uses them."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial

import numpy as np

from cure.io.table_file import BLOCK_VALUES, Job, TableFile
from cure.support.threads import Pool
from cure.support.types import Floats

MOST_THREADS = 4  # Each holds a block, and one thread that reads the file cannot feed more.


def read_blocks(files: Sequence[TableFile], n_threads: int = 1) -> Generator[Floats, None, None]:
    """Yield the rows of the files in blocks, none empty. Close it to end the threads early."""
    jobs = (job for file in files for job in file.jobs())
    with closing(jobs), closing(_run(jobs, min(n_threads, MOST_THREADS))) as blocks:
        yield from _join_small(blocks)
    for file in files:
        file.check_unchanged()


def _run(jobs: Iterator[Job], n_threads: int) -> Generator[Floats, None, None]:
    if n_threads == 1:
        yield from (job() for job in jobs)
        return
    pending: deque[Callable[[], Floats | None]] = deque()
    with Pool(n_threads) as workers, Pool(1) as reader:
        while True:
            while len(pending) <= n_threads:
                next_job = reader.submit(lambda: next(jobs, None))
                pending.append(workers.submit(partial(_finish, next_job)))
            if (block := pending.popleft()()) is None:
                return
            yield block


def _finish(next_job: Callable[[], Job | None]) -> Floats | None:
    job = next_job()
    return job() if job else None


def _join_small(blocks: Iterable[Floats]) -> Iterator[Floats]:
    """Labelling has a cost for each block, which chunks of text and small files would multiply."""
    held: list[Floats] = []
    n_values = 0
    for block in filter(len, blocks):
        held.append(block)
        n_values += block.size
        if n_values >= BLOCK_VALUES // 2:
            yield np.concatenate(held) if len(held) > 1 else block
            held, n_values = [], 0
    if held:
        yield np.concatenate(held)
