"""Compiling loops with Numba, and running them on several threads."""

import hashlib
import inspect
import os
import sys
import warnings
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import AbstractContextManager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite.binding import get_host_cpu_name
from numba.core.caching import InTreeCacheLocator
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import intrinsic
from threadpoolctl import ThreadpoolController

from ratinglab.files import cache_folder, can_write_in
from ratinglab.threads import stop_if_interrupted

Function = TypeVar("Function", bound=Callable[..., Any])
Task = TypeVar("Task")


class KernelCache(InTreeCacheLocator):  # type: ignore[misc]
    """Finds a kernel by the content of its code, so a new checkout or installation compiles nothing again."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        self._folder = kernel_folder() / _source_digest(function.__module__)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return self._folder.name


def kernel(function: Function) -> Function:
    """Compile a function that releases the GIL. It is cached outside the package, which may be read-only."""
    users_own, numba.config.CACHE_LOCATOR_CLASSES = numba.config.CACHE_LOCATOR_CLASSES, f"{__name__}.KernelCache"
    try:
        return cast(Function, numba.njit(function, cache=_can_cache(cache_folder()), nogil=True, error_model="numpy"))
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = users_own


def kernel_folder() -> Path:
    """One for each kind of processor, since the nodes of a cluster share the cache, and Numba does not lock it."""
    name = numba.config.CPU_NAME or get_host_cpu_name()
    features = get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
    return (
        cache_folder() / "kernels" / hashlib.sha256(f"{name} {features} {numba.__version__}".encode()).hexdigest()[:12]
    )


@cache
def _can_cache(folder: Path) -> bool:
    if can_write_in(folder / "kernels"):
        return True
    warnings.warn(
        f"Cannot write in {folder}, so the kernels are compiled at every start. "
        "Set RATINGLAB_CACHE to a folder that can be written.",
        stacklevel=1,
    )
    return False


@cache
def _source_digest(name: str) -> str:
    """Of a module, and of ours that it draws on."""
    drawn_on = {inspect.getmodule(value) for value in vars(sys.modules[name]).values()} | {sys.modules[name]}
    paths = sorted(
        str(module.__file__) for module in drawn_on if module and module.__name__.startswith(("ratinglab", name))
    )
    return hashlib.sha256(b"".join(Path(path).read_bytes() for path in paths)).hexdigest()[:16]


def _claim_next(_: Any, counter: Any) -> Any:
    """claim_next(counter), in a kernel: counter[0], which goes up by one. No two threads get the same number."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = context.make_array(counter)(context, builder, args[0]).data
        return builder.atomic_rmw("add", address, context.get_constant(numba.int64, 1), "monotonic")

    return numba.int64(counter), emit


claim_next = intrinsic(_claim_next)


def start_numba() -> None:
    """Numba sets itself up at the first call of a kernel. Done here, that is not timed as part of a fit."""
    with global_compiler_lock:  # a kernel that another thread compiles meanwhile would find it half set up
        cpu_target.target_context.refresh()


def run_all(work: Callable[[Task], object], tasks: Iterable[Task], threads: int) -> None:
    """Do `work` on each task. Tasks write to separate places, so the thread count changes no result."""
    waiting = iter(list(tasks))

    def drain() -> None:
        for task in waiting:
            stop_if_interrupted()
            work(task)

    def help_drain() -> None:
        with one_blas_thread():
            drain()

    if threads <= 1:
        drain()
        return
    with one_blas_thread():
        helpers = [_pool(threads).submit(help_drain) for _ in range(threads - 1)]
        try:
            drain()
        finally:
            deque(waiting, maxlen=0)  # after a failure or an interrupt, the helpers take no more
            wait(helpers)
    for helper in helpers:
        helper.result()


def one_blas_thread() -> AbstractContextManager[Any]:
    """BLAS may round differently on several threads, and would compete with ours.

    Some builds keep one limit for the process, and those with OpenMP or MKL one for each thread. So a thread that
    starts workers holds this while they run, and each worker holds it too.
    """
    return _thread_pools(len(sys.modules)).limit(limits=1, user_api="blas")


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """The search for libraries is slow, so it is repeated only after an import, which may have loaded one."""
    return ThreadpoolController()


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads - 1)


os.register_at_fork(after_in_child=_pool.cache_clear)  # a child has none of its parent's threads
