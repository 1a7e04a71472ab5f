"""The processors and memory that this process may use: the machine's, or less under a cgroup quota."""

import math
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path, PurePosixPath

PROCESS = Path("/proc/self")


@cache
def cpu_count() -> int:
    """The cores that this process may run on, or its CPU quota rounded up if that is less."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    for group in _cgroups("cpu"):
        match _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"):
            case [quota, period]:
                cores = min(cores, math.ceil(quota / period))
    return cores


def memory_bytes() -> int:
    """The machine's memory, or this process's memory quota if that is less."""
    import psutil

    quotas = (_numbers(group, "memory.max", "memory.limit_in_bytes") for group in _cgroups("memory"))
    return min([psutil.virtual_memory().total, *(limit for limits in quotas for limit in limits)])


def _cgroups(controller: str) -> Iterator[Path]:
    """The folders of this process's cgroup and its ancestors, whose quotas all apply. See cgroups(7)."""
    memberships = [line.split(":", 2) for line in _lines(PROCESS / "cgroup")]
    # Version 2 has a single hierarchy, which is listed with no controller.
    paths = {name: PurePosixPath(path) for _, names, path in memberships for name in names.split(",")}
    for line in _lines(PROCESS / "mountinfo"):
        _, _, _, root, folder, *_, kind, _, options = line.split(" ")
        if kind == "cgroup2" or (kind == "cgroup" and controller in options.split(",")):
            # A container sees only the part of the hierarchy that is below `root`.
            own = paths.get("" if kind == "cgroup2" else controller, PurePosixPath(root))
            below = own.relative_to(root) if own.is_relative_to(root) else PurePosixPath()
            yield from (Path(folder, group) for group in (below, *below.parents))


def _numbers(group: Path, *names: str) -> list[int]:
    """The numbers in those of the files that exist. "max" and -1, which mean no quota, are left out."""
    words = (word for name in names for line in _lines(group / name) for word in line.split())
    return [int(word) for word in words if word.isdecimal()]


def _lines(file: Path) -> list[str]:
    try:
        return [os.fsdecode(line) for line in file.read_bytes().splitlines()]
    except OSError:
        return []
