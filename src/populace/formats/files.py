"""Opening users' files, and replacing them safely."""

import bz2
import gzip
import lzma
import os
import secrets
import stat
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

from populace.errors import InputError

PathLike: TypeAlias = str | os.PathLike[str]
_BLOCK = 2**18  # characters at a time, which stay in cache and keep Ctrl-C responsive
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}


def suffix_of(path: PathLike) -> str:
    """The lower-case extension, apart from any compression."""
    name = Path(path)
    return (Path(name.stem) if name.suffix.lower() in _OPENERS else name).suffix.lower()


def opener_for(path: PathLike) -> Callable[..., Any]:
    opener: Callable[..., Any] = _OPENERS.get(Path(path).suffix.lower(), open)
    return opener


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)


@contextmanager
def reading(path: PathLike, *, binary: bool = False) -> Iterator[IO[Any]]:
    """Open a file, decompressed if its name says so. Any error inside names the file."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"expected the name of a file, not {type(path).__name__}")
    options = {"mode": "rt", "encoding": "utf-8-sig", "errors": "replace"}
    try:
        with opener_for(path)(path, **({"mode": "rb"} if binary else options)) as file:
            yield file
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise InputError(f"{path}: cannot read it: {_reason(error)}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def opening_of(path: PathLike) -> str:
    """Enough of a file to tell its format by. A pipe can be read only once, so it shows nothing."""
    if isinstance(path, str | os.PathLike) and Path(path).exists() and not Path(path).is_file():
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


class Output:
    """A file that is written all at once or not at all.

    Making one proves that it can be written, so that a long run is not wasted.
    """

    def __init__(self, path: PathLike, source: Path | None = None) -> None:
        """`source` is the input, which must exist and must not be overwritten."""
        self.path = Path(path)
        if source is not None and not source.exists():
            raise InputError(f"{source}: cannot read it: no such file")
        with self._explaining():
            if source is not None and self.path.is_file() and self.path.samefile(source):
                raise FileExistsError(0, "it is the input")
            if self.path.is_dir():
                raise IsADirectoryError(0, "it is a folder")
            if self.path.exists() and not os.access(self.path, os.W_OK):
                raise PermissionError(0, "it is read-only")
            # A pipe or a device is written in place, and a link is followed.
            self._in_place = self.path.exists() and not self.path.is_file()
            self._target = self.path.resolve()
            if not self._in_place:
                probe = self._temporary()
                probe.touch(exist_ok=False)
                probe.unlink()

    def _temporary(self) -> Path:
        return self._target.with_name(f".populace-{secrets.token_hex(8)}.tmp")

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{self.path}: cannot write it: {_reason(error)}") from error

    @contextmanager
    def drafting(self, suffix: str = "") -> Iterator[Path]:
        """A file to write, which takes this one's place if all goes well."""
        draft = self.path if self._in_place else self._temporary().with_suffix(suffix or ".tmp")
        with self._explaining():
            try:
                if not self._in_place and self._target.exists():
                    draft.touch()
                    draft.chmod(stat.S_IMODE(self._target.stat().st_mode))
                yield draft
                if not self._in_place:
                    with draft.open("rb+") as file:
                        os.fsync(file.fileno())
                    draft.replace(self._target)
            finally:
                if not self._in_place:
                    draft.unlink(missing_ok=True)

    @contextmanager
    def writing(self) -> Iterator[IO[bytes]]:
        """Compresses if the name says so."""
        with self.drafting() as draft, opener_for(self.path)(draft, "wb") as file:
            yield file
