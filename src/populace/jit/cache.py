"""A disk cache of compiled kernels that is never stale.

Numba stamps a function with its own file only, although callees from other files are compiled
into it. It also keeps an index apart from the code, which two processes can leave in
disagreement. Here each compiled signature is one file, replaced atomically, that carries a
hash of the whole package.
"""

import contextlib
import hashlib
import pickle
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import config, types
from numba.core.caching import FunctionCache, IndexDataCacheFile, NullCache
from numba.core.runtime import rtsys

PACKAGE = Path(__file__).parents[1]


@cache
def source_stamp() -> bytes:
    digest = hashlib.sha256(numba.__version__.encode())
    for path in sorted(PACKAGE.rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.digest()


def is_foreign(numba_type: Any) -> bool:
    """Whether the type brings in code that the stamp does not cover."""
    if isinstance(numba_type, types.BaseNamedTuple):
        module = sys.modules.get(numba_type.instance_class.__module__)
        if PACKAGE not in Path(getattr(module, "__file__", None) or "").parents:
            return True
    if isinstance(numba_type, types.BaseTuple):
        return any(map(is_foreign, numba_type))
    return isinstance(numba_type, types.Callable)


class _Files(IndexDataCacheFile):  # type: ignore[misc]
    def _path(self, key: Any) -> Path:
        variant = hashlib.sha256(repr((key, bool(config.BOUNDSCHECK))).encode()).hexdigest()
        return Path(self._index_path).with_suffix(f".{variant[:20]}.nbc")

    def load(self, key: Any) -> Any:
        try:
            stored = self._path(key).read_bytes()
        except OSError:
            return None
        seal, code = stored[:32], stored[32:]
        return pickle.loads(code) if seal == _seal(code) else None

    def save(self, key: Any, data: Any) -> None:
        code = self._dump(data)
        with self._open_for_write(str(self._path(key))) as file:
            file.write(_seal(code) + code)


def _seal(code: bytes) -> bytes:
    """Covers the code too, so that a file cut short by a crash is compiled again."""
    return hashlib.sha256(source_stamp() + code).digest()


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _Files(self._cache_path, self._impl.filename_base, None)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return signature, codegen.magic_tuple()

    def load_overload(self, signature: Any, context: Any) -> Any:
        if any(map(is_foreign, signature)):
            return None
        # Numba would first load all that it needs to compile, which takes a third of a second.
        rtsys.initialize(context)
        with contextlib.suppress(OSError):
            return self._load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not any(map(is_foreign, signature)):
            with contextlib.suppress(OSError):  # a full disk only costs the next run a compile
                super().save_overload(signature, compiled)


def cache_for(function: Callable[..., Any]) -> Any:
    source_stamp()  # taken at import, so that it describes the code that was loaded
    try:
        return _KernelCache(function)
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return NullCache()
