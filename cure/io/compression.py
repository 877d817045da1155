"""Opening a file as text, through any compression that pandas would write for its name."""

import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TextIO, TypeVar

import pyarrow as pa

from cure.io.formats import ARROW_CODECS, CONVERT

Member = TypeVar("Member")


@contextmanager
def open_text(path: str, encoding: str) -> Iterator[TextIO]:
    try:
        with ExitStack() as stack:
            data = stack.enter_context(_open_bytes(path, stack))
            # Numbers are ASCII, so bytes of another encoding can spoil only a name or some text.
            yield io.TextIOWrapper(
                data, "utf-8-sig" if encoding == "utf-8" else encoding, errors="replace"
            )
    except (lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"It cannot be decompressed: {error}") from error


def check_is_text(path: str, encoding: str) -> None:
    with open_text(path, encoding) as file:
        start = file.read(1000)
    if start.count("\0") > 2:  # Text may have a stray one.
        is_wide = start[:2] == 2 * "\N{REPLACEMENT CHARACTER}" and start[2:4].count("\0") == 1
        found = "UTF-16 text, not UTF-8" if is_wide else "binary, in a format that CURE cannot read"
        raise ValueError(f"The file is {found}. {CONVERT}")


def _open_bytes(path: str, stack: ExitStack) -> Any:
    name = path.lower()
    if name.endswith((".tar", ".tar.gz", ".tar.bz2", ".tar.xz")):
        tar = stack.enter_context(tarfile.open(path))  # noqa: SIM115 - the stack closes it
        return tar.extractfile(_pick_only([member for member in tar if member.isfile()]))
    if name.endswith(".zip"):
        archive = stack.enter_context(zipfile.ZipFile(path))
        names = [n for n in archive.namelist() if not (n.endswith("/") or n.startswith("__MACOSX"))]
        return archive.open(_pick_only(names))
    if name.endswith(".xz"):
        return lzma.open(path)
    return pa.input_stream(path, ARROW_CODECS.get(name[name.rfind(".") :]))


def _pick_only(members: list[Member]) -> Member:
    if len(members) != 1:
        raise ValueError(f"The archive holds {len(members)} files, not one. Unpack it first.")
    return members[0]
