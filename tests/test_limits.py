"""Limits as Linux and Slurm document them, in a stand-in for /proc and /sys."""

import os

import pytest

import bayeskit as bk
from bayeskit import limits


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(limits, "CGROUPS", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    for name in [name for name in os.environ if name.startswith("SLURM_")]:
        monkeypatch.delenv(name)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return write


V2 = {
    "memberships": "0::/slurm/job/step",
    "slurm/job/step/cpu.max": "max 100000",
    "slurm/job/step/memory.max": "max",
    "slurm/job/cpu.max": "250000 100000",
    "slurm/job/memory.max": 9000,
    "slurm/job/memory.current": 8000,
    "slurm/job/memory.stat": "anon 3000\ninactive_file 4000\nactive_file 1000",
}
# As in Docker, whose own group is mounted as the root.
V1 = {
    "memberships": "4:memory:/docker/1\n2:cpu,cpuacct:/docker/1\n1:name=systemd:/",
    "cpu/cpu.cfs_quota_us": 300000,
    "cpu/cpu.cfs_period_us": 100000,
    "memory/memory.limit_in_bytes": 9000,
    "memory/memory.usage_in_bytes": 8000,
    "memory/memory.stat": "inactive_file 1\ntotal_inactive_file 5000",
}


@pytest.mark.parametrize("files", [V2, V1])
def test_a_cgroup_limits_cores_and_memory(machine, files):
    machine(files)
    assert (limits.usable_cores(), limits.free_memory()) == (3, 6000)
    with pytest.raises(bk.SamplingError, match="of memory is free"):
        bk.fit("rate", {"k": 1, "n": 2})


def test_no_limit_leaves_the_machines(machine):
    assert limits.usable_cores() == 64
    machine(V1 | {"cpu/cpu.cfs_quota_us": -1, "memory/memory.limit_in_bytes": 2**63 - 4096})
    assert limits.usable_cores() == 64
    assert 10**8 < limits.free_memory() < 2**50


@pytest.mark.parametrize(
    ("granted", "cores"),
    [
        ({"CPUS_PER_TASK": 2, "CPUS_ON_NODE": 8, "MEM_PER_NODE": 8}, 2),
        ({"CPUS_ON_NODE": 8, "MEM_PER_CPU": 1}, 8),
    ],
)
def test_slurm_limits_them_without_a_cgroup(machine, monkeypatch, granted, cores):
    for name, value in granted.items():
        monkeypatch.setenv(f"SLURM_{name}", str(value))
    assert (limits.usable_cores(), limits.free_memory()) == (cores, 0)
