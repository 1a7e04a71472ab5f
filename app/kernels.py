"""Getting the compiled kernels ready before anyone waits for them."""

import logging
import os
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from secrets import token_hex

from webbamt import core
from webbamt.app.locks import taking_turns
from webbamt.app.settings import Settings

log = logging.getLogger(__name__)


def choose_cache(settings: Settings) -> None:
    """Keep compiled kernels in the data folder if the install is read-only. Call before numba loads."""
    probe = Path(core.__file__).with_name("__pycache__") / token_hex(8)
    try:  # On Windows, `os.access` calls every folder writable.
        probe.mkdir(parents=True)
        probe.rmdir()
    except OSError:
        os.environ.setdefault("NUMBA_CACHE_DIR", str(settings.data_dir / "kernels"))


def warm_up(settings: Settings, first: bool, on_compile: Callable[[], None]) -> None:
    """Load every kernel. Processes that may be the `first` after an install take turns, so one compiles."""
    from webbamt.core.api import warm
    from webbamt.core.base.compute import on_compile as whenever_compiling

    @cache
    def announce() -> None:
        log.info("Compiling the kernels. This takes a minute or two, once; learning waits until it is done.")
        on_compile()

    with ExitStack() as turn, whenever_compiling(announce):
        turn.enter_context(taking_turns(settings, "kernels"))
        if not first:  # The others only wait for that one, and then load side by side.
            turn.close()
        warm.warm_up()
