"""Getting the compiled kernels ready before anyone waits for them."""

import logging
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from webbamt import core
from webbamt.app.locks import taking_turns
from webbamt.app.settings import Settings

log = logging.getLogger(__name__)


def choose_cache(settings: Settings) -> None:
    """Keep compiled kernels in the data folder if the install is read-only. Call before numba loads."""
    if not os.access(Path(core.__file__).parent, os.W_OK):
        os.environ.setdefault("NUMBA_CACHE_DIR", str(settings.data_dir / "kernels"))


def warm_up(settings: Settings, first: bool, on_compile: Callable[[], None]) -> None:
    """Load every kernel. Processes that may be the `first` after an install take turns, so one compiles."""
    from webbamt.core.api import warm
    from webbamt.core.base.compute import on_compile as whenever_compiling

    @cache
    def announce() -> None:
        log.info("Compiling the kernels. This takes a minute or two, once; learning waits until it is done.")
        on_compile()

    with taking_turns(settings, "kernels", shared=not first), whenever_compiling(announce):
        warm.warm_up()
