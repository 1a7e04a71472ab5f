"""numba's disk cache, keyed on all of the core.

numba keys a kernel on its own file, although the compiled code includes the kernels and constants of others.
"""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache


def _digest(package: Path) -> str:
    """Of the name and content of every source file. Dates would differ between copies of one install."""
    digest = hashlib.sha256(__name__.encode())
    for file in sorted(package.rglob("[!.]*.py")):
        digest.update(b"\0".join([b"", file.relative_to(package).as_posix().encode(), file.read_bytes()]))
    return digest.hexdigest()[:16]


KEY = _digest(Path(__file__).parents[1])


class _KeyedFiles(CompileResultCacheImpl):  # type: ignore[misc]
    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        return f"{super().get_filename_base(fullname, abiflags)}.{KEY}"


class KernelCache(FunctionCache):  # type: ignore[misc]
    """Its files carry the key in their names, so that two versions never read or write each other's."""

    _impl_class = _KeyedFiles

    def save_overload(self, signature: Any, compiled: Any) -> None:
        _remove_stale(self.cache_path)
        super().save_overload(signature, compiled)


@cache
def _remove_stale(folder: str) -> None:
    """numba gives each source folder a cache folder of its own, under NUMBA_CACHE_DIR too."""
    for file in Path(folder).glob("*.nb[ic]"):
        if KEY not in file.name:
            with suppress(OSError):  # Another process has removed it, or has it open.
                file.unlink()
