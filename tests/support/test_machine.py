import os
import sys

import dask
import joblib
import pytest

from cure.support import machine

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs cgroups")


@pytest.fixture
def pretend(tmp_path, monkeypatch):
    """Give a function that sets the system's files, on a machine of 8 cores."""
    monkeypatch.setattr(machine, "ROOT", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)

    def pretend(groups, files):
        files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
        files |= {"proc/self/cgroup": groups, "proc/meminfo": "MemAvailable:    1000 kB\n"}
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return pretend


def quota(microseconds):
    return {"cpu/cpu.cfs_quota_us": microseconds, "cpu/cpu.cfs_period_us": "100000"}


@pytest.mark.parametrize(
    ("groups", "files", "n_cores"),
    [
        ("", {}, 8),
        ("0::/\n", {"cpu.max": "max 100000"}, 8),
        ("0::/\n", {"cpu.max": "250000 100000"}, 3),
        ("0::/pod/job\n", {"pod/cpu.max": "10000 100000", "pod/job/cpu.max": "max 100000"}, 1),
        ("3:cpuset:/\n2:cpu,cpuacct:/docker/1f\n", quota("200000"), 2),
        ("2:cpu,cpuacct:/\n", quota("-1"), 8),
    ],
)
def test_a_containers_quota_limits_the_cores(groups, files, n_cores, pretend):
    pretend(groups, files)
    assert machine.count_usable_cores() == n_cores


@linux_only
@pytest.mark.parametrize(
    ("groups", "files", "n_bytes"),
    [
        ("0::/\n", {"memory.max": "max"}, 1_024_000),
        ("0::/a\n", {"a/memory.max": "5000", "a/memory.stat": "anon 1000\nfile 3000"}, 4000),
        ("4:memory:/docker/1f\n", {"memory/memory.limit_in_bytes": "5000"}, 5000),
        ("0::/\n", {"memory.max": "5000", "memory.stat": "anon 1000\nfile 3000\nshmem 2500"}, 1500),
        (
            "4:memory:/\n",
            {
                "memory/memory.limit_in_bytes": "5000",
                "memory/memory.stat": "rss 1\nshmem 2\ntotal_rss 1000\ntotal_shmem 2500",
            },
            1500,
        ),
    ],
)
def test_a_containers_limit_bounds_the_memory(groups, files, n_bytes, pretend):
    pretend(groups, files)
    assert machine.measure_free_memory() == n_bytes


@linux_only
def test_threads_use_up_a_limited_address_space(pretend, tmp_path):
    pretend("", {})
    assert machine.measure_free_memory(n_threads=1) == 1_024_000
    (tmp_path / "proc/self/limits").write_text("Max address space   900000   unlimited   bytes")
    (tmp_path / "proc/self/status").write_text("VmSize:\t  100 kB")
    assert machine.measure_free_memory() == 900_000 - 102_400
    assert machine.measure_free_memory(n_threads=1) == 0


def test_this_machine_has_memory():
    assert 2**20 < machine.measure_free_memory() < 2**50


def test_a_worker_of_joblib_keeps_to_its_share():
    with joblib.parallel_config("loky", inner_max_num_threads=1):
        assert joblib.Parallel(2)([joblib.delayed(machine.count_usable_cores)()]) == [1]


def test_importing_distributed_does_not_lift_the_users_limit(pretend, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.delenv("MALLOC_TRIM_THRESHOLD_", raising=False)
    monkeypatch.setitem(sys.modules, "distributed", object())
    assert machine.count_usable_cores() == 3


def test_the_client_of_a_dask_cluster_is_not_held_to_its_workers_share(
    pretend, monkeypatch, tmp_path
):
    pytest.importorskip("distributed")
    for name, value in dask.config.get("distributed.nanny.pre-spawn-environ").items():
        monkeypatch.setenv(name, str(value))
    assert machine.count_usable_cores() == 8
    pretend("", {})
    (tmp_path / "proc/self/environ").write_text("HOME=/\0OMP_NUM_THREADS=3\0")
    assert machine.count_usable_cores() == 3
