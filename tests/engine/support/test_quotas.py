import math
import os

import psutil
import pytest

from plyzero.cli import loop
from plyzero.engine.errors import InputError
from plyzero.engine.runtime import available_cores
from plyzero.engine.search.searcher import threads_of
from plyzero.engine.settings import Settings
from plyzero.engine.support import quotas
from plyzero.engine.support.memory import check_fits, device_bytes

GIGABYTE = 10**9
HOSTS = {
    "docker": ("0::/", {"cpu.max": "200000 100000", "memory.max": GIGABYTE}),
    "systemd": (
        "0::/a.slice/b.service",
        {
            "a.slice/cpu.max": "150000 100000",
            "a.slice/memory.max": "max",
            "a.slice/b.service/cpu.max": "max 100000",
            "a.slice/b.service/memory.max": GIGABYTE,
        },
    ),
    "docker, version 1": (
        "4:memory:/docker/abc\n3:cpuset:/\n2:cpu,cpuacct:/docker/abc\n0::/",
        {
            "cpu,cpuacct/cpu.cfs_quota_us": 200000,
            "cpu,cpuacct/cpu.cfs_period_us": 100000,
            "memory/memory.limit_in_bytes": GIGABYTE,
        },
    ),
}


def forget_quotas():
    quotas.cpu_quota.cache_clear()
    quotas.memory_quota.cache_clear()


@pytest.fixture
def large_host(tmp_path, monkeypatch):
    def set_up(memberships, files):
        for name, content in (files | {"memberships": memberships}).items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{content}\n")

    monkeypatch.setattr(quotas, "MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(quotas, "CONTROL_GROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    forget_quotas()
    yield set_up
    forget_quotas()


@pytest.mark.parametrize("host", HOSTS)
def test_threads_and_memory_are_sized_for_the_quota(large_host, host):
    large_host(*HOSTS[host])
    assert available_cores() == threads_of(Settings()) == 2
    with pytest.raises(InputError, match=r"has 1\.0 GB"):
        check_fits(2 * GIGABYTE, "max_memory")


def test_so_are_the_loops_workers(large_host):
    large_host("0::/", {"memory.max": 2 * GIGABYTE})
    assert loop.default_workers() == 4


def test_without_one_they_are_the_hosts(large_host):
    large_host("1:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000})
    assert (available_cores(), quotas.memory_quota()) == (64, math.inf)
    assert device_bytes() == psutil.virtual_memory().total
