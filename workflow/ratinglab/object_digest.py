"""A digest of a live function, class or object, for a user's component in a notebook or an imported module."""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any
from uuid import uuid4

from ratinglab.code_digest import is_installed


def object_digest(given: Any) -> str:
    """It changes with the code, and with every value and function of the user's that the code names."""
    digest = hashlib.sha256()
    try:
        for part in _parts(given, {}):
            digest.update(part if isinstance(part, bytes) else part.encode())
    except Exception:  # what cannot be compared is never taken for the same
        return uuid4().hex[:16]
    return digest.hexdigest()[:16]


def _parts(value: Any, seen: dict[int, Any]) -> Iterator[bytes | str]:
    if isinstance(value, str | bytes | int | float | None):
        yield repr(value)
        return
    if id(value) in seen:
        return
    seen[id(value)] = value  # held, so that its id is not used again
    members = _members(value)
    if members is None:
        yield _whole(value)
    for member in members or ():
        yield from _parts(member, seen)


def _members(value: Any) -> list[Any] | None:
    if isinstance(value, CodeType):
        return [value.co_code, *value.co_consts, *value.co_names]
    if isinstance(value, partial):
        return [value.func, *value.args, value.keywords]
    if inspect.ismethod(value):
        return [value.__func__, value.__self__]
    if isinstance(value, dict):
        return [part for pair in value.items() for part in pair]
    if isinstance(value, list | tuple):
        return [len(value), *value]
    if isinstance(value, set | frozenset):
        return sorted(map(repr, value))
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, ModuleType) or _is_installed(value):
        return [value.__wrapped__] if hasattr(value, "__wrapped__") else None
    if inspect.isfunction(value):
        named = [value.__globals__.get(name) for name in _names(value.__code__)]
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, *named, *enclosed]
    if inspect.isclass(value):
        own = [one for key, one in vars(value).items() if not key.startswith(("_abc", "__", "model_")) or callable(one)]
        defaults = [field.default for field in getattr(value, "model_fields", {}).values()]
        return [*own, *defaults, *value.__bases__]
    return [type(value), vars(value)] if hasattr(value, "__dict__") else None


def _names(code: CodeType) -> list[str]:
    return [
        *code.co_names,
        *(name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names(inner)),
    ]


def _is_installed(value: Any) -> bool:
    name = value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", type(value).__module__)
    if str(name).partition(".")[0] in (*sys.builtin_module_names, "ratinglab"):
        return True
    file = getattr(sys.modules.get(str(name)), "__file__", None)
    return file is not None and is_installed(Path(file))


def _whole(value: Any) -> bytes:
    if isinstance(value, ModuleType):
        if _is_installed(value) or not getattr(value, "__file__", None):
            return f"{value.__name__} {getattr(value, '__version__', '')}".encode()
        return Path(str(value.__file__)).read_bytes()
    if inspect.isroutine(value) or inspect.isclass(value):
        return str(getattr(value, "__qualname__", "")).encode()
    return pickle.dumps(value)
