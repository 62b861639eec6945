"""How much memory Notify may count on: the machine's, or less under a cgroup's limit."""

import contextlib
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil


def memory_bytes(root: Path = Path("/")) -> int:
    limits = [int(psutil.virtual_memory().total)]
    for file in _limit_files(root):
        # A group without a limit has no such file, or says "max".
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(file.read_text()))
    return min(limits)


def _limit_files(root: Path) -> Iterator[Path]:
    """Those of this process's cgroup and of each one above it, in both versions of cgroups."""
    try:
        memberships = (root / "proc/self/cgroup").read_text().splitlines()
    except OSError:
        return
    for membership in memberships:
        _, controllers, path = membership.split(":", 2)
        group = PurePosixPath(path.lstrip("/"))
        for each in (group, *group.parents):
            if not controllers:
                yield root / "sys/fs/cgroup" / each / "memory.max"
            elif "memory" in controllers.split(","):
                yield root / "sys/fs/cgroup/memory" / each / "memory.limit_in_bytes"
