"""One BLAS thread while our work runs.

Our own threads fill the cores, and a threaded BLAS would make sums depend on its thread count.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_lock = Lock()
_holders = 0
_original: Sequence[int] = ()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Of several that overlap, in any threads, the last to end restores the thread counts."""
    global _holders, _original
    with _lock:
        if not _holders:
            _original = _thread_counts()
        _holders += 1
    try:
        limit_this_thread()
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _set_thread_counts(_original)


def limit_this_thread() -> None:
    """Apply the limit, if it is in force. MKL keeps a count for each thread, and OpenBLAS one for all."""
    with _lock:
        if _holders:
            _set_thread_counts([1] * len(_original))


@cache
def _libraries() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  Only loaded libraries are found, and SciPy's BLAS is not NumPy's.

    return ThreadpoolController().select(user_api="blas")


def _thread_counts() -> list[int]:
    return [library.num_threads for library in _libraries().lib_controllers]


def _set_thread_counts(counts: Sequence[int]) -> None:
    if counts == _thread_counts():
        return
    for library, count in zip(_libraries().lib_controllers, counts, strict=True):
        library.set_num_threads(count)
    # threadpoolctl ignores other threads from now on, until this one has left a `with` block.
    with _libraries().limit(limits=None):
        pass
