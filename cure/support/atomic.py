"""Writing a file so that a failure leaves neither a partial file nor a damaged earlier one."""

import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeVar
from uuid import uuid4

Block = TypeVar("Block")


def check_writable(path: str | os.PathLike[str]) -> Path:
    """Return the file that `replacing` would replace, behind any links, or say why it cannot."""
    target = Path(os.path.realpath(path))
    if os.path.lexists(target) and not target.is_file():
        raise ValueError(f"Cannot write to {path}: it is not a regular file.")
    if not target.parent.is_dir():
        raise FileNotFoundError(f"Cannot write to {path}: its folder does not exist.")
    if not os.access(target.parent, os.W_OK):
        raise PermissionError(f"Cannot write to {path}: its folder is read-only.")
    if target.exists() and not os.access(target, os.W_OK):  # Renaming would not mind.
        raise PermissionError(f"Cannot write to {path}: it is read-only.")
    return target


def saving_each(blocks: Iterable[Block], file: BinaryIO) -> Iterator[Block]:
    """Have the system start saving each block once it is written, so the end need not wait."""
    for block in blocks:
        yield block
        if sys.platform == "linux":
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def save(file: BinaryIO) -> None:
    """Bring all that was written to the disk, which may show only now that it is full."""
    file.flush()
    os.fsync(file.fileno())


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Give a file that takes the place of `path` once the block has ended without an error."""
    target = check_writable(path)
    draft = target.with_name(f".{uuid4().hex}.partial")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            save(file)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
