import os
from types import SimpleNamespace

import psutil
import pytest

from webbamt.app.settings import GB, Settings
from webbamt.core.base import resources
from webbamt.core.base.compute import thread_count
from webbamt.workers.lane import Lane

V2 = "30 25 0:26 / {0}/unified rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate"
V1 = """31 25 0:27 {root} {{0}}/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct
32 25 0:28 {root} {{0}}/memory ro - cgroup cgroup rw,memory
33 25 0:29 {root} {{0}}/cpuset ro - cgroup cgroup rw,cpuset"""
IN_V1 = "5:memory:/docker/a1\n4:cpu,cpuacct:/docker/a1\n3:cpuset:/\n0::/"


def v1_files(group, quota, memory):
    return {
        f"cpu,cpuacct/{group}/cpu.cfs_quota_us": quota,
        f"cpu,cpuacct/{group}/cpu.cfs_period_us": 100_000,
        f"memory/{group}/memory.limit_in_bytes": memory,
    }


CASES = {
    "no cgroups": (None, None, {}, 16, 64),
    "v2 container": ("0::/", V2, {"unified/cpu.max": "150000 100000", "unified/memory.max": 2 * GB}, 2, 2),
    "v2 unlimited": ("0::/", V2, {"unified/cpu.max": "max 100000", "unified/memory.max": "max"}, 16, 64),
    "v2 above the machine": (
        "0::/",
        V2,
        {"unified/cpu.max": "990 10", "unified/memory.max": 99 * GB},
        16,
        64,
    ),
    "v2 service in a slice": (
        "0::/a.slice/b:c.service",
        V2,
        {
            "unified/a.slice/cpu.max": "50000 100000",
            "unified/a.slice/memory.max": 8 * GB,
            "unified/a.slice/b:c.service/cpu.max": "400000 100000",
            "unified/a.slice/b:c.service/memory.max": 4 * GB,
            "unified/other.slice/memory.max": GB,
        },
        1,
        4,
    ),
    "v1 container": (IN_V1, V1.format(root="/docker/a1"), v1_files(".", 300_000, GB), 3, 1),
    "v1 beside v2": (IN_V1, V1.format(root="/") + "\n" + V2, v1_files("docker/a1", 300_000, GB), 3, 1),
    "v1 unlimited": (IN_V1, V1.format(root="/docker/a1"), v1_files(".", -1, 2**63 - 4096), 16, 64),
}


@pytest.mark.skipif(os.name == "nt", reason="cgroups have names that no Windows folder can")
@pytest.mark.parametrize(("cgroup", "mounts", "files", "cores", "gigabytes"), CASES.values(), ids=CASES)
def test_threads_and_job_memory_follow_the_quota(
    tmp_path, monkeypatch, cgroup, mounts, files, cores, gigabytes
):
    if cgroup:
        others = "22 1 8:1 / / rw,relatime - ext4 /dev/sda1 rw\n23 22 0:5 / /mnt rw - tmpfs  rw\n"
        files = files | {"cgroup": cgroup, "mountinfo": others + mounts.format(tmp_path)}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    monkeypatch.setattr(resources, "PROCESS", tmp_path)
    monkeypatch.setattr("webbamt.core.base.compute.cpu_count", resources.cpu_count.__wrapped__)
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(16), raising=False)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=64 * GB))
    monkeypatch.delenv("WEBBAMT_THREADS", raising=False)
    assert thread_count() == cores
    lane = Lane(SimpleNamespace(settings=Settings()), "main", None, print)
    assert lane.memory_limit == gigabytes * GB // 2
