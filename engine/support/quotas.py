"""The CPU time and memory that a Linux container, or a systemd unit, grants this process.

Both are infinite where there is no quota. Libraries read only the first, and only in a container.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

MEMBERSHIPS, CONTROL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


@cache
def cpu_quota() -> float:
    """In cores."""
    limits = _limits("cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    return min((quota / period for quota, period in limits), default=math.inf)


@cache
def memory_quota() -> float:
    """In bytes."""
    limits = _limits("memory", ["memory.max"], ["memory.limit_in_bytes"])
    return min((limit for (limit,) in limits), default=math.inf)


def _limits(controller: str, *versions: list[str]) -> Iterator[list[int]]:
    """The numbers in each version's files, wherever they state a limit and not "max" or -1."""
    for folder in _groups(controller):
        for names in versions:
            with suppress(OSError):
                words = " ".join((folder / name).read_text() for name in names).split()
                if words and all(map(str.isdecimal, words)):
                    yield list(map(int, words))


def _groups(controller: str) -> Iterator[Path]:
    """This process's and those above it. A container may see its own at the top."""
    with suppress(OSError):
        for line in MEMBERSHIPS.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                group, top = PurePosixPath(name.lstrip("/")), CONTROL_GROUPS / controllers
                yield from (top / each for each in (group, *group.parents))
