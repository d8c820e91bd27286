"""Digests of a user's code. A recipe stores one, to tell whether the code has changed since it was tested.

They are the same in every process of one Python version. They cannot cover what the code reads, such as a file.
"""

import ast
import dis
import hashlib
import inspect
import re
import sys
import sysconfig
from collections.abc import Iterator
from functools import cached_property
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ratinglab.code_digest import module_file, without_docstrings

_OF_EVERY_CLASS = re.compile(r"__\w+__|_abc_impl|model_(config|fields|computed_fields)")


def source_digest(module: ModuleType, name: str) -> str:
    """Of a name in a file. It follows imports within its package, or else among the modules beside it."""
    path = Path(getattr(module, "__file__", None) or sys.executable)
    if path.suffix != ".py" or (is_installed(path) and not module.__package__):
        return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    if not module.__package__:
        return _digest(path.parent, (f"{path.stem}:{name}",), "")
    root = path.parents[module.__name__.count(".") + (path.stem == "__init__")]
    return _digest(root, (f"{module.__name__}:{name}",), module.__name__.partition(".")[0] + ".")


def is_installed(file: Path) -> bool:
    return any(file.is_relative_to(sysconfig.get_path(place)) for place in ("stdlib", "purelib", "platlib"))


def _digest(root: Path, sources: tuple[str, ...], prefix: str) -> str:
    trees: dict[str, str] = {}
    waiting = list(sources)
    while waiting:
        source = waiting.pop()
        if source not in trees:
            trees[source], imported = _parse(root, *source.split(":"))
            waiting += [name for name in imported if name.startswith(prefix) and module_file(root, name)]
    return hashlib.sha256("".join(trees[source] for source in sorted(trees)).encode()).hexdigest()[:16]


def _parse(root: Path, module: str, name: str = "") -> tuple[str, list[str]]:
    """A digest of a module's code, and the names that it imports."""
    path = module_file(root, module)
    assert path is not None, module
    tree, package = ast.parse(path.read_bytes()), module if path.stem == "__init__" else module.rpartition(".")[0]
    if name:
        _drop_unused_definitions(tree, name)
    names: list[str] = []
    for node in ast.walk(without_docstrings(tree)):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            names += [parent, *(f"{parent}.{alias.name}" for alias in node.names)]
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest(), names


def _drop_unused_definitions(tree: ast.Module, name: str) -> None:
    """Components that share a file then do not rerun each other's cells. A decorator may act, so its target stays."""
    unused = {
        node: node.name
        for node in tree.body
        if isinstance(node, ast.ClassDef | ast.FunctionDef) and not node.decorator_list and node.name != name
    }
    waiting = [node for node in tree.body if node not in unused]
    while waiting:
        named = {node.id for node in ast.walk(waiting.pop()) if isinstance(node, ast.Name)}
        waiting += [node for node in unused if unused[node] in named]
        unused = {node: key for node, key in unused.items() if key not in named}
    tree.body = [node for node in tree.body if node not in unused]


class ObjectDigest:
    """Of a live function, class or object: its code, and every value and function that the code names."""

    def __init__(self, given: Any) -> None:
        self._known: dict[int, tuple[Any, bytes]] = {}  # with the value, so that its id is not used again
        self.text = self._of(given).hex()[:16]

    def _of(self, value: Any) -> bytes:
        if value is None or value is ... or type(value) in (str, int, float, complex, bool):
            return hashlib.sha256(ascii(value).encode()).digest()
        if type(value) is bytes:
            return hashlib.sha256(b"bytes" + value).digest()
        if id(value) not in self._known:
            self._known[id(value)] = value, b"itself"
            try:
                parts = list(map(self._of, self._parts(value)))
            except Exception:  # such as a connection, whose state cannot be listed
                parts = []
            parts = sorted(parts) if type(value) in (set, frozenset) else parts
            self._known[id(value)] = value, hashlib.sha256(type(value).__name__.encode() + b"".join(parts)).digest()
        return self._known[id(value)][1]

    def _parts(self, value: Any) -> list[Any]:
        if type(value) in (list, tuple, set, frozenset):
            return list(value)
        if type(value) is dict:
            return list(value.items())
        if type(value) is np.ndarray and not value.dtype.hasobject:
            return [str(value.dtype), value.shape, value.tobytes()]
        if isinstance(value, CodeType):
            parameters = value.co_varnames[: value.co_argcount + value.co_kwonlyargcount]
            return [value.co_code, value.co_exceptiontable, value.co_consts, value.co_names, parameters]
        if isinstance(value, ModuleType):
            return _named(value.__name__)
        if inspect.ismethod(value):
            return [value.__func__, value.__self__]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, property | cached_property):
            return [value.fget if isinstance(value, property) else value.func]
        if _is_users(value):
            return self._function(value)
        if isinstance(value, type):
            return self._class(value)
        if hasattr(value, "__wrapped__"):  # a library's decorator
            return [value.__wrapped__]
        if isinstance(value, FunctionType):
            return _named(value.__module__, value.__name__)
        state = value.__reduce_ex__(4)  # as pickle takes it apart
        if isinstance(state, str):
            return _named(getattr(value, "__module__", type(value).__module__), state)
        return [list(part) if isinstance(part, Iterator) else part for part in state]

    def _function(self, function: FunctionType) -> list[Any]:
        steps = list(_instructions(function.__code__))
        names = list(dict.fromkeys(step.argval for step in steps if step.opcode in dis.hasname))
        of_module = (step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
        values = [function.__globals__.get(name) for name in dict.fromkeys(of_module)]
        values += [cell.cell_contents for cell in function.__closure__ or ()]
        own = (one for one in values if isinstance(one, ModuleType) and not _is_installed(one.__name__))
        attributes = [vars(module).get(name) for module in own for name in names]
        return [function.__code__, function.__defaults__, function.__kwdefaults__, vars(function), values, attributes]

    def _class(self, kind: type) -> list[Any]:
        is_the_modules = getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind
        if _is_installed(kind.__module__) and (is_the_modules or kind.__module__ != "builtins"):
            return _named(kind.__module__, kind.__name__)
        own = {key: one for key, one in vars(kind).items() if not _OF_EVERY_CLASS.fullmatch(key) or _is_users(one)}
        fields = getattr(kind, "model_fields", {})
        return [own, {key: (one.default, one.default_factory) for key, one in fields.items()}, kind.__bases__]


def _named(module: str, name: str = "") -> list[Any]:
    return [module.partition(".")[0].lstrip("_"), name] if name else [module]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _is_users(value: Any) -> bool:
    """Whether it is a function that the user wrote."""
    return isinstance(value, FunctionType) and not _is_installed(value.__globals__.get("__name__"))


def _is_installed(module: str | None) -> bool:
    if str(module).partition(".")[0] in (*sys.builtin_module_names, "ratinglab"):
        return True
    file = getattr(sys.modules.get(str(module)), "__file__", None)
    return module != "__main__" and file is not None and is_installed(Path(file))
