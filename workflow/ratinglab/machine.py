"""The memory and the cores that this process may really use, which in a container are fewer than the machine has."""

import math
import os
import re
import resource
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache, cached_property
from pathlib import Path

import psutil
from pydantic import ByteSize, TypeAdapter, ValidationError

from ratinglab.errors import RatinglabError, advice

_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_FAILED_ALLOCATION = re.compile(
    r"Allocation error|allocate memory|alloc of size|bad_alloc|[Oo]ut of memory"
    r"|(start new|launch worker) thread|Error -4 "
)
_PLANNED_SHARE = 0.8
_STILL_TO_LOAD = 150_000_000  # once the data is read: compiled kernels, their libraries, and the report's figures


class _Limit:
    """What --memory allows the whole process."""

    def __init__(self, size: int) -> None:
        self.size, self.for_data = size, 0
        self.refuse_below(_resident() + _STILL_TO_LOAD)

    @cached_property
    def left(self) -> int:
        """Measured once, when a plan first asks: the data is read by then, and no fit has started."""
        self.refuse_below(held := _resident() + _STILL_TO_LOAD + self.for_data)
        return self.size - held

    def refuse_below(self, needed: int) -> None:
        if self.size < needed:
            enough = advice("--memory", f"{math.ceil(1.5 * needed / 1e8) * 100}MB")
            raise RatinglabError(
                f"This process needs at least {spell_bytes(needed)} of memory with its libraries and data, and may "
                f"take only {spell_bytes(self.size)}. Allow more, such as {enough}."
            )


_limit: ContextVar[_Limit | None] = ContextVar("memory", default=None)


def available_memory() -> int:
    """Bytes for fits. Under `memory_limit`, a process that has outgrown its plan stops here, before its next fit."""
    if (limit := _limit.get()) is None:
        return total_memory()
    limit.refuse_below(_resident())
    return min(total_memory(), limit.left)


def reserve_for_data(size: int) -> None:
    """Before a plan is made: the bytes of a study's own copies of the data, which `memory_limit` must cover too."""
    if limit := _limit.get():
        limit.for_data = size


def total_memory() -> int:
    """Bytes: the least of the machine's, the container's, what `ulimit -v` leaves, and `memory_limit`."""
    limits = [psutil.virtual_memory().total, limit.size if (limit := _limit.get()) else math.inf]
    limits += [one[0] for one in _group_limits("memory", ["memory.max"], ["memory.limit_in_bytes"])]
    if (addresses := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        limits.append(_addresses_left(addresses))
    return int(min(limits))


def memory_budget() -> int:
    """What the fits that run side by side may take together."""
    return int(available_memory() * _PLANNED_SHARE)


def has_room_for(size: int) -> bool:
    """Beside all that this process holds now."""
    return _resident() + size <= _PLANNED_SHARE * total_memory()


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = _group_limits("cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
    return min([cores, *(math.ceil(quota / period) for quota, period in quotas)])


@contextmanager
def memory_limit(size: str | int | None) -> Iterator[None]:
    """Within it, the whole process may take `size`: a number of bytes, or text such as 8GB."""
    token = _limit.set(_limit.get() if size is None else _Limit(_as_bytes(size)))
    try:
        yield
    finally:
        _limit.reset(token)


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


def _resident() -> int:
    return int(psutil.Process().memory_info().rss)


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
