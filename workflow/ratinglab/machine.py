"""The memory and the cores that this process may really use, which in a container are fewer than the machine has."""

import math
import os
import re
import resource
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

import psutil
from pydantic import ByteSize, TypeAdapter, ValidationError

from ratinglab.errors import RatinglabError

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_FAILED_ALLOCATION = re.compile(
    r"Allocation error|allocate memory|alloc of size|bad_alloc|[Oo]ut of memory"
    r"|(start new|launch worker) thread|Error -4 "
)
_asked: ContextVar[float] = ContextVar("memory", default=math.inf)


def available_memory() -> int:
    """Bytes: the least of the machine's, the container's, what `ulimit -v` leaves, and `memory_limit`."""
    limits = [psutil.virtual_memory().total, _asked.get()]
    limits += [one[0] for one in _group_limits("memory", ["memory.max"], ["memory.limit_in_bytes"])]
    if (addresses := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        limits.append(_addresses_left(addresses))
    return int(min(limits))


def memory_budget() -> int:
    """What the fits that run side by side may take together."""
    return int(available_memory() * 0.8)


def has_room_for(size: int) -> bool:
    """Beside all that this process holds now."""
    return psutil.Process().memory_info().rss + size <= memory_budget()


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = _group_limits("cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    return min([cores, *(math.ceil(quota / period) for quota, period in quotas)])


@contextmanager
def memory_limit(size: str | int | None) -> Iterator[None]:
    """Within it, no more than `size` is available: a number of bytes, or text such as 8GB."""
    token = _asked.set(_asked.get() if size is None else _as_bytes(size))
    try:
        yield
    finally:
        _asked.reset(token)


@contextmanager
def naming_lack_of_memory(purpose: str) -> Iterator[None]:
    """Decompressors and thread pools report a failed allocation as an error of their own, which reads like damage."""
    try:
        yield
    except Exception as error:
        cause = error.__context__ if isinstance(error, RatinglabError) else error
        if isinstance(cause, MemoryError) or _FAILED_ALLOCATION.search(str(cause)):
            raise RatinglabError(f"There is not enough memory {purpose}.") from None
        raise


def spell_bytes(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def _as_bytes(size: str | int) -> int:
    with suppress(ValidationError):
        if (parsed := TypeAdapter(ByteSize).validate_python(size)) >= 10**6:
            return int(parsed)
    raise RatinglabError(f"--memory takes a size with its unit, such as 8GB or 500MB, not {size!r}.")


@cache
def _addresses_left(limit: int) -> int:
    """Measured once, so that a plan does not depend on what else is running when it is made."""
    return max(limit - psutil.Process().memory_info().vms, 0)


def _group_limits(controller: str, files_of_v2: list[str], files_of_v1: list[str]) -> Iterator[list[int]]:
    """The numbers in these files, for each control group that sets a limit: the process's own, and those above it."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        root, files = (_GROUPS / controller, files_of_v1) if controllers else (_GROUPS, files_of_v2)
        own = Path(group.lstrip("/"))
        for folder in (own, *own.parents):
            with suppress(OSError, ValueError):  # no limit is a missing file, "max" or -1
                numbers = [int(word) for name in files for word in (root / folder / name).read_text().split()]
                if min(numbers) > 0:
                    yield numbers
