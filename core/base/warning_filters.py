"""The caller's warning filters, kept safe from scikit-learn.

It empties and refills the process's filters as it fits. On several threads it loses some, leaves its own in
their place, and warns of the loss.
"""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import PurePath
from threading import Lock
from typing import Any

_lock = Lock()
_holders = 0
_restore = ExitStack()


@contextmanager
def guarded_warnings() -> Iterator[None]:
    """Hide scikit-learn's advice, which is not meant for our caller, and put the filters back afterwards.

    Of several that overlap, in any threads, the last to end does that.
    """
    global _holders
    with _lock:
        if not _holders:
            _restore.enter_context(warnings.catch_warnings())
            _hide_advice()
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _restore.close()


def _hide_advice() -> None:
    """The filter may be among those that get lost, but `showwarning` stays."""
    show = warnings.showwarning

    def show_others(message: Any, category: type[Warning], filename: str, *rest: Any, **named: Any) -> None:
        if not (issubclass(category, UserWarning) and "sklearn" in PurePath(filename).parts):
            show(message, category, filename, *rest, **named)

    warnings.filterwarnings("ignore", category=UserWarning, module=r"sklearn\.")
    warnings.showwarning = show_others
