"""Passing Ctrl-C on to worker threads. Python raises it in the main thread alone."""

from contextvars import ContextVar
from threading import Event

_stop: ContextVar[Event | None] = ContextVar("stop", default=None)


def stop_when(event: Event) -> None:
    """For this thread: once `event` is set, `stop_if_interrupted` raises."""
    _stop.set(event)


def stop_if_interrupted() -> None:
    if (event := _stop.get()) and event.is_set():
        raise KeyboardInterrupt
