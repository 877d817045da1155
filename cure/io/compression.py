"""Opening a file as text, through any compression that pandas would write for its name."""

import codecs
import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TextIO

import pyarrow as pa

from cure.io.cells import UNDECODED
from cure.io.formats import ARROW_CODECS

# Undecoded bytes are marked, and refused only where they are needed.
codecs.register_error("cure.mark", lambda error: (UNDECODED, error.end))


@contextmanager
def open_text(path: str, encoding: str) -> Iterator[TextIO]:
    try:
        with ExitStack() as stack:
            data = stack.enter_context(_open_bytes(path, stack))
            codec = "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
            yield io.TextIOWrapper(data, codec, "cure.mark", newline="")
    except (lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"It cannot be decompressed: {error}") from error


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


def _pick_only(members: list[Any]) -> Any:
    if len(members) != 1:
        raise ValueError(f"The archive holds {len(members)} files, not one. Unpack it first.")
    return members[0]
