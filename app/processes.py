"""Starting, stopping and talking to our own processes, alike on POSIX and on Windows."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import IO, NamedTuple

# SIGBREAK is how Windows tells of Ctrl-Break, and of a console that closes.
STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGBREAK")]


def start(module: str, *arguments: str, nice: int = 0, own_group: bool = False) -> subprocess.Popen[bytes]:
    """Run a module with pipes for its input and output. Ctrl-C does not reach one in its `own_group`."""
    # -P keeps the modules in the current directory from being imported.
    command, pipe = [sys.executable, "-P", "-m", module, *arguments], subprocess.PIPE
    if sys.platform == "win32":
        flags = subprocess.IDLE_PRIORITY_CLASS if nice else 0
        flags |= subprocess.CREATE_NEW_PROCESS_GROUP if own_group else 0
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, creationflags=flags)
    else:
        process = subprocess.Popen(command, stdin=pipe, stdout=pipe, process_group=0 if own_group else None)
        with suppress(OSError):  # Before it starts threads, which inherit this.
            os.setpriority(os.PRIO_PROCESS, process.pid, max(nice, os.nice(0)))
    return process


class Pipes(NamedTuple):
    incoming: IO[bytes]
    outgoing: IO[bytes]


def take_pipes() -> Pipes:
    """The other ends of the pipes that `start` made, which are then no longer the standard streams.

    So nothing that a library prints is taken for a message. And on Windows, a library that looks at standard
    input as it loads would hang for as long as another thread waits to read from it.
    """
    pipes = Pipes(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    with Path(os.devnull).open("rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return pipes


def send_line(pipe: IO[bytes], line: str) -> None:
    """Write a line, unless the reader is gone. Windows raises another error for that than POSIX does."""
    with suppress(OSError):
        pipe.write(f"{line}\n".encode())
        pipe.flush()


def on_stop(handle: Callable[[], object]) -> None:
    """Call `handle` in place of ending, on Ctrl-C or when the system asks this process to stop."""
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: handle())


def wait(event: threading.Event, seconds: float = inf) -> None:
    """Wait in the main thread, in short steps, since Windows handles no signal during one."""
    deadline = time.monotonic() + seconds
    while not event.wait(0.2) and time.monotonic() < deadline:
        pass
