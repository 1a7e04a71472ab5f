"""Tiny job bodies, which tests give to workers through `job_package`."""

import ctypes
import errno
import os
import sys
import time
from pathlib import Path

import psutil

from webbamt.app.jobs.task import job
from webbamt.core.base.errors import InputError


def hold_the_interpreter():
    """A C call that keeps the interpreter's lock, as the worst of kernels would."""
    if sys.platform == "win32":
        ctypes.PyDLL("kernel32").Sleep(600_000)
    else:
        ctypes.PyDLL(None).sleep(600)


@job("echo")
def echo(task):
    """Writes its claim to a file, so that a test can tell whose attempt counted."""
    if seconds := task.inputs.get("seconds"):
        task.progress("Resting", 0.5, -2.0)
        time.sleep(seconds)
    (task.folder / "claim").write_text(task.claim + " " * task.inputs.get("padding", 0))
    if task.inputs.get("report"):
        task.then_report("echo", {})
    return {"claim": task.claim, "pid": os.getpid(), "nice": psutil.Process().nice()} | task.inputs


@job("copy")
def copy(task):
    (task.folder / "copy").write_bytes(task.fetch(f"{task.record_id}/upload").read_bytes())
    return {}


@job("gate")
def gate(task):
    """Runs until the file `open` exists."""
    task.progress(str(os.getpid()), 0.25, -1.0)
    while not Path(task.inputs["open"]).exists():
        time.sleep(0.01)
    return echo(task)


@job("stuck")
def stuck(task):
    task.progress(str(os.getpid()), 0.1)
    time.sleep(0.3)
    hold_the_interpreter()


@job("greedy")
def greedy(task):
    task.held = b"x" * task.inputs["bytes"]
    hold_the_interpreter()


@job("poison")
def poison(task):
    psutil.Process().kill()


@job("raise")
def raise_(task):
    (task.folder / "half").write_text("half")
    raise {
        "input": InputError("Column 'x' is empty."),
        "bug": ZeroDivisionError("a private detail"),
        "disk": OSError(errno.ENOSPC, "No space left on device"),
    }[task.inputs["error"]]


@job("spread")
def spread(task):
    return {"parts": task.spread(task.inputs["kind"], task.inputs["parts"], task.progress)}
