"""How many cores and how much memory this process may use, also inside a container."""

import ctypes
import math
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path("/")

_ADDRESSES_PER_THREAD = 72 << 20  # For its stack and its own heap, though it uses little of them.


def count_usable_cores() -> int:
    has_affinity = hasattr(os, "sched_getaffinity")
    limits = [len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1]
    # joblib and Dask set this in their workers, so that together those use each core once.
    if _has_started_dask_workers():  # Only the environment at start-up still has the user's value.
        limits += _read(ROOT / "proc/self/environ", r"(?:^|\0)OMP_NUM_THREADS=([1-9]\d*)")
    else:
        limits += map(int, re.findall(r"^\s*([1-9]\d*)", os.environ.get("OMP_NUM_THREADS", "")))
    for group in _find_control_groups("cpu"):
        times = _read(group / "cpu.max", r"^(\d+) (\d+)") or [
            *_read(group / "cpu.cfs_quota_us"),
            *_read(group / "cpu.cfs_period_us"),
        ]
        if len(times) == 2:  # A quota, and the period in which it is used up.
            limits.append(math.ceil(times[0] / times[1]))
    return min(limits)


def measure_free_memory(n_threads: int = 0) -> int:
    """Return the bytes that can be used once so many threads have started.

    macOS tells only how many bytes there are in all.
    """
    if sys.platform == "win32":
        status = (ctypes.c_uint64 * 8)(64)  # MEMORYSTATUSEX, which starts with its own size.
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return int(status[2])  # ullAvailPhys
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    limits += [1024 * size for size in _read(ROOT / "proc/meminfo", r"^MemAvailable: *(\d+)")]
    mapped = 1024 * sum(_read(ROOT / "proc/self/status", r"^VmSize:\s*(\d+)"))
    mapped += n_threads * _ADDRESSES_PER_THREAD
    limits += [n - mapped for n in _read(ROOT / "proc/self/limits", r"^Max address space *(\d+)")]
    for group in _find_control_groups("memory"):
        # Cached files can be dropped, but not those in tmpfs or /dev/shm, which count as shmem.
        used = sum(_read(group / "memory.stat", r"^(?:anon|total_rss) (\d+)"))
        shared = _read(group / "memory.stat", r"^total_shmem (\d+)")  # Version 1, with subgroups.
        used += sum(shared or _read(group / "memory.stat", r"^shmem (\d+)"))
        for name in ("memory.max", "memory.limit_in_bytes"):
            limits += [limit - used for limit in _read(group / name)]
    return max(0, min(limits))


def _has_started_dask_workers() -> bool:
    """Starting workers sets their variables in the client's environment too, and leaves them."""
    is_client = "distributed" in sys.modules and not sys.modules["multiprocessing"].parent_process()
    return is_client and "MALLOC_TRIM_THRESHOLD_" in os.environ  # Another of those variables.


def _find_control_groups(controller: str) -> Iterator[Path]:
    """Yield the folders of Linux's cgroups, of either version, whose limits bind this process."""
    pattern = rf"(?m)^\d+:(|(?:\w+,)*{controller}(?:,\w+)*):/(.*)"
    for controllers, path in re.findall(pattern, _read_text(ROOT / "proc/self/cgroup")):
        for group in (Path(path), *Path(path).parents):
            yield ROOT / "sys/fs/cgroup" / (controllers and controller) / group


def _read(path: Path, pattern: str = r"^(\d+)") -> list[int]:
    """Return the numbers of the pattern's first match. No limit is written as "max" or -1."""
    match = re.search(pattern, _read_text(path), re.MULTILINE)
    return list(map(int, match.groups())) if match else []


def _read_text(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""
