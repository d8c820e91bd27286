"""What work on several threads needs: Ctrl-C, and values that are made once and shared."""

import functools
from collections.abc import Callable, Hashable
from contextlib import nullcontext
from contextvars import ContextVar
from threading import Event, Lock
from typing import Any, TypeVar

_stop: ContextVar[Event | None] = ContextVar("stop", default=None)
_Value = TypeVar("_Value")
Value = TypeVar("Value")


def stop_when(event: Event) -> None:
    """For this thread: once `event` is set, `stop_if_interrupted` raises."""
    _stop.set(event)


def stop_if_interrupted() -> None:
    if (event := _stop.get()) and event.is_set():
        raise KeyboardInterrupt


class cached_property(functools.cached_property[_Value]):
    """Python 3.11 has one lock for all instances, so a thread waits for another's fit. Later releases have none."""

    def __init__(self, compute: Callable[[Any], _Value]) -> None:
        super().__init__(compute)
        self.lock = nullcontext()


class Memo:
    """Each key's value is made once, even if several threads ask at the same time. It never changes a result."""

    def __init__(self, keeps: bool = True) -> None:
        self._keeps = keeps
        self._values: dict[Hashable, Any] = {}
        self._locks: dict[Hashable, Lock] = {}

    def get(self, key: Callable[[], Hashable], make: Callable[[], Value]) -> Value:
        if not self._keeps:
            return make()
        name = key()
        with self._locks.setdefault(name, Lock()):
            if name not in self._values:
                self._values[name] = make()
        return self._values[name]
