import os

import pytest

from docsrag.options.machine import default_workers


@pytest.mark.parametrize(
    ("files", "workers"),
    [
        ({}, 4),
        ({"cpu.max": "max 100000", "memory.max": "max"}, 4),
        ({"cpu.max": "150000 100000"}, 2),
        ({"memory.max": str(2**28)}, 1),
        ({"memory.max": "1000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 4),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ({"memory/memory.limit_in_bytes": str(420 * 2**20)}, 3),
    ],
)
def test_workers_fit_the_container(files, workers, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert default_workers(tmp_path) == workers
