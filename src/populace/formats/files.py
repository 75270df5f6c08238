"""Opening users' files."""

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

from populace.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]
_BLOCK = 2**18  # characters at a time, which stay in cache and keep Ctrl-C responsive
# Formats that are neither read as graphs nor written as lists.
FOREIGN_SUFFIXES = (
    *(".gml", ".graphml", ".gexf", ".dot", ".gv", ".json", ".xml"),
    *(".xlsx", ".xls", ".ods", ".parquet", ".npy", ".npz", ".pkl", ".zip"),
)
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}


def suffix_of(path: PathLike) -> str:
    """The lower-case extension, apart from any compression."""
    name = Path(path)
    return (Path(name.stem) if name.suffix.lower() in _OPENERS else name).suffix.lower()


def opener_for(path: PathLike) -> Callable[..., Any]:
    opener: Callable[..., Any] = _OPENERS.get(Path(path).suffix.lower(), open)
    return opener


def is_stream(path: PathLike) -> bool:
    """Whether the name stands for standard input or output."""
    return str(path) == "-"


def reason_for(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


@contextmanager
def reading(path: PathLike, *, binary: bool = False) -> Iterator[IO[Any]]:
    """Open a file, decompressed if its name says so. Any error inside names the file."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the name of a file, not {type(path).__name__}")
    options = {"mode": "rt", "encoding": "utf-8-sig", "errors": "replace"}
    try:
        source = os.dup(0) if is_stream(path) else path
        with opener_for(path)(source, **({"mode": "rb"} if binary else options)) as file:
            yield file
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path}: cannot read it: {reason_for(error)}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def opening_of(path: PathLike) -> str:
    """Enough of a file to tell its format by. A pipe can be read only once, so it shows nothing."""
    if isinstance(path, str | os.PathLike) and (
        is_stream(path) or (Path(path).exists() and not Path(path).is_file())
    ):
        return ""
    with reading(path) as file:
        opening: str = file.read(2**18)
    return opening


def blocks_of(file: IO[str], opening: str = "") -> Iterator[str]:
    """`opening` and the rest of a file, in whole lines."""
    while text := "".join([opening, file.read(_BLOCK), file.readline()]):
        yield text if text.endswith("\n") else text + "\n"
        opening = ""


def shown(text: str) -> str:
    """A user's text, made short and harmless for a message."""
    if "\0" in text:
        return "text with null bytes (save the file as UTF-8, or name it .gz if it is compressed)"
    return repr(text if len(text) <= 40 else text[:40] + "...")
