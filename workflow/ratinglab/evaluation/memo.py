"""Work that the cells of one process share."""

from collections.abc import Callable, Hashable
from threading import Lock
from typing import Any, TypeVar

Value = TypeVar("Value")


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
