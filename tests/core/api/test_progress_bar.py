import io
import sys
import threading

import pytest

from webbamt.core.api import progress_bar as module
from webbamt.core.api.progress_bar import progress_bar


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.drawn = threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        if "Searching" in text:
            self.drawn.set()
        return super().write(text)


def test_long_work_shows_its_stage_and_share_and_leaves_a_clean_line_and_no_thread(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(module, "DELAY_SECONDS", 0.01)
    before = set(threading.enumerate())

    def interrupted():
        with progress_bar("Reading") as progress:
            progress("Searching", 0.4)
            assert terminal.drawn.wait(30)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    *_, bar, cleared, end = terminal.getvalue().split("\r")
    assert (bar.startswith(" 40%|"), cleared, end) == (True, " " * len(bar), "")
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize(
    ("screen", "visible", "delay"), [(Terminal, True, 60), (Terminal, False, 0), (io.StringIO, True, 0)]
)
def test_short_work_quiet_work_and_a_log_file_get_no_bar(monkeypatch, screen, visible, delay):
    monkeypatch.setattr(sys, "stderr", screen())
    monkeypatch.setattr(module, "DELAY_SECONDS", delay)
    with progress_bar("Reading", visible) as progress:
        progress("Searching", 0.4)
    assert sys.stderr.getvalue() == ""
