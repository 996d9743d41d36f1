"""The cores and memory that this process may use, which on a cluster are not the machine's."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

MEMBERSHIPS = Path("/proc/self/cgroup")
CGROUPS = Path("/sys/fs/cgroup")
# The limit, the use, and the prefix in memory.stat: in cgroup v2, then in v1.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)
_SLURM_MEGABYTE = 2**20


def usable_cores() -> int:
    """The least of the cores at hand, a CPU quota, and what Slurm granted."""
    has_affinity = hasattr(os, "sched_getaffinity")
    limits = [len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1]
    if granted := _slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE"):
        limits.append(granted)
    for folder in _cgroups("cpu"):
        words = _words(folder / "cpu.max")
        words = words or _words(folder / "cpu.cfs_quota_us") + _words(folder / "cpu.cfs_period_us")
        if len(words) == 2 and words[0].isdecimal():  # no limit is "max" or -1
            limits.append(math.ceil(int(words[0]) / int(words[1])))
    return max(min(limits), 1)


def free_memory() -> int:
    """The bytes left under the tightest limit: the machine's, a cgroup's or Slurm's."""
    import psutil

    left = [psutil.virtual_memory().available]
    granted = _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * _slurm("CPUS_ON_NODE")
    if granted:
        left.append(granted * _SLURM_MEGABYTE - psutil.Process().memory_info().rss)
    for folder in _cgroups("memory"):
        left += _left_in_cgroup(folder)
    return max(min(left), 0)


def _left_in_cgroup(folder: Path) -> Iterator[int]:
    for limit_file, use_file, prefix in _MEMORY_FILES:
        limit = "".join(_words(folder / limit_file))
        if limit.isdecimal():
            used = int("".join(_words(folder / use_file)) or 0)
            words = _words(folder / "memory.stat")
            stat = dict(zip(words[::2], words[1::2], strict=False))
            # Cached files count as used, but the kernel gives them up on demand.
            cached = sum(int(stat.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))
            yield int(limit) - max(used - cached, 0)


def _cgroups(controller: str) -> Iterator[Path]:
    """The folder of this process's group and of each above it, since any of them can limit it."""
    with suppress(OSError):
        for line in MEMBERSHIPS.read_text(errors="surrogateescape").splitlines():
            _, controllers, group = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                root = CGROUPS / controller if controllers else CGROUPS  # v1, or else v2
                own = PurePosixPath(group.lstrip("/"))
                yield from (root / part for part in (own, *own.parents))


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []


def _slurm(name: str) -> int:
    """0 if it is not set."""
    value = os.environ.get(f"SLURM_{name}", "")
    return int(value) if value.isdecimal() else 0
