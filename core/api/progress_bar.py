"""A progress bar for a terminal or a notebook."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, RLock, Thread
from typing import TextIO

from tqdm import tqdm

from webbamt.core.base.compute import on_compile
from webbamt.core.base.progress import Progress, silent

DELAY_SECONDS = 1.0
"""Work that ends sooner shows no bar."""
REDRAW_SECONDS = 0.2
_LAYOUT = "{percentage:3.0f}%|{bar:20}| {elapsed} {desc}"


class _Bar(tqdm):  # type: ignore[misc]
    """Without the monitoring thread and the lock between processes, which tqdm would keep for good."""

    monitor_interval = 0


_Bar.set_lock(RLock())


@contextmanager
def progress_bar(first_stage: str, visible: bool = True) -> Iterator[Progress]:
    """A thread draws the bar, so that its clock runs while the work reports nothing. It is cleared after."""
    screen = _screen()
    if not (visible and screen):
        yield silent
        return
    latest, compiling, finished = (first_stage, 0.0), Event(), Event()

    def report(stage: str, fraction: float, score: float | None = None) -> None:
        nonlocal latest
        latest = stage, fraction

    def draw() -> None:
        with _Bar(
            total=1, file=screen, leave=False, delay=DELAY_SECONDS, miniters=0, bar_format=_LAYOUT
        ) as bar:
            while not finished.wait(REDRAW_SECONDS):
                stage, fraction = latest
                remark = " (compiling, on first use only)" if compiling.is_set() else ""
                bar.set_description_str(stage + remark, refresh=False)
                bar.update(max(fraction - bar.n, 0))

    drawing = Thread(target=draw, name="progress bar", daemon=True)
    drawing.start()
    try:
        with on_compile(compiling.set):
            yield report
    finally:
        finished.set()
        drawing.join()


def _screen() -> TextIO | None:
    """Where someone is watching. A notebook would show its standard error as a warning."""
    if type(sys.stdout).__module__.startswith("ipykernel"):
        return sys.stdout
    return sys.stderr if sys.stderr and sys.stderr.isatty() else None
