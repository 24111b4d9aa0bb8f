"""How many workers this machine, or the container on it, has room for."""

import math
import os
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
_MOST = 4  # more would wait for the one process that crawls
_CRAWLER_BYTES, _WORKER_BYTES = 176 * 2**20, 80 * 2**20


def usable_cores(cgroup: Path = _CGROUP) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    quota = _numbers(cgroup, "cpu.max", "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    return min(cores or 1, math.ceil(quota[0] / quota[1])) if len(quota) == 2 else cores or 1


def default_workers(cgroup: Path = _CGROUP) -> int:
    limits = [usable_cores(cgroup), _MOST]
    for memory in _numbers(cgroup, "memory.max", "memory/memory.limit_in_bytes"):
        limits.append((memory - _CRAWLER_BYTES) // _WORKER_BYTES)
    return max(min(limits), 1)


def _numbers(cgroup: Path, *names: str) -> list[int]:
    """In the files of cgroup versions 2 and 1, which write "max" and -1 for no limit."""
    files = (cgroup / name for name in names if os.access(cgroup / name, os.R_OK))
    return [int(word) for file in files for word in file.read_text().split() if word.isdigit()]
