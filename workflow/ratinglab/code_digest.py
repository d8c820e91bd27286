"""Digests of code, which change with what it does and not with its comments.

It is the same in every process of one Python version. No digest can cover all that code may read, so `is_closed` says
whether this one does.
"""

import ast
import dis
import hashlib
import inspect
import os
import re
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, cached_property
from importlib.util import resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from ratinglab.errors import RatinglabError
from ratinglab.files import cache_folder, read_json, write_json

_PACKAGE_PARENT = Path(__file__).parents[1]
_THIS_CODE = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()
# Packages that compute from their arguments alone, but for the names below.
_CALCULATING = {"numpy", "scipy", "pandas", "implicit", "ratinglab", "builtins", "math", "statistics", "operator"}
_REACHING_OUT = re.compile(
    r"open\w*|input|eval|exec|query|getattr|attrgetter|methodcaller|globals|locals|vars|hash|id|now|today|random|sample"
    r"|\w*load\w*|read(_\w+)?|\w*from(file|txt|regex)|memmap|io|os|sys|datasets|\w*(File|Store|Source)|\w*options?"
    r"|__(?!init__|name__|class__|newobj__)\w+__"
)
_OF_EVERY_CLASS = re.compile(r"__\w+__|_abc_impl|model_(config|fields|computed_fields)")


@cache
def code_digest(*sources: str) -> str:
    """A digest of the syntax trees of modules, or of `module:name`, and of all package modules that they import."""
    return _digest(_PACKAGE_PARENT, sources, "ratinglab.", _parse_own)


def source_digest(module: ModuleType, name: str) -> str:
    """The same for a user's code. It follows imports within its package, or else among the modules beside it."""
    path = Path(getattr(module, "__file__", None) or sys.executable)
    if path.suffix != ".py" or (is_installed(path) and not module.__package__):
        return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    if not module.__package__:
        return _digest(path.parent, (f"{path.stem}:{name}",), "", _parse)
    root = path.parents[module.__name__.count(".") + (path.stem == "__init__")]
    return _digest(root, (f"{module.__name__}:{name}",), module.__name__.partition(".")[0] + ".", _parse)


def is_installed(file: Path) -> bool:
    return any(file.is_relative_to(sysconfig.get_path(place)) for place in ("stdlib", "purelib", "platlib"))


def _digest(root: Path, sources: tuple[str, ...], prefix: str, parse: Callable[..., tuple[str, list[str]]]) -> str:
    trees: dict[str, str] = {}
    waiting = list(sources)
    while waiting:
        source = waiting.pop()
        if source not in trees:
            trees[source], imported = parse(root, *source.split(":"))
            waiting += [name for name in imported if name.startswith(prefix)]
    return hashlib.sha256("".join(trees[source] for source in sorted(trees)).encode()).hexdigest()[:16]


def _file(root: Path, module: str) -> Path | None:
    path = f"{root}/{module.replace('.', '/')}"
    places = (f"{root}/{module}.py", f"{path}.py", f"{path}/__init__.py")  # the first is a script such as rule.v2.py
    return next(map(Path, filter(os.path.isfile, places)), None)


def _parse(root: Path, module: str, name: str = "") -> tuple[str, list[str]]:
    """A digest of a module's code without docstrings, and the modules under `root` that it imports.

    Parsing the package takes seconds, and every start needs it, so each result is cached under its source's hash.
    """
    path = _file(root, module)
    assert path is not None, module
    source, package = path.read_bytes(), module if path.stem == "__init__" else module.rpartition(".")[0]
    key = hashlib.sha256(source + repr((name, package, sys.version, _THIS_CODE)).encode()).hexdigest()[:32]
    cached = cache_folder() / "digests" / key
    try:
        digest, names = read_json(cached)
    except (OSError, ValueError):
        digest, names = _syntax(source, package, name)
        with suppress(RatinglabError):  # the cache may be read-only
            write_json(cached, [digest, names])
    return digest, [name for name in names if _file(root, name)]


def _syntax(source: bytes, package: str, name: str) -> tuple[str, list[str]]:
    tree = ast.parse(source)
    if name:
        _drop_unused_definitions(tree, name)
    names: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            names += [parent, *(f"{parent}.{alias.name}" for alias in node.names)]
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest(), names


_parse_own = cache(_parse)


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


def file_digest(path: str) -> str:
    """A digest of a file of the package that is not Python."""
    return hashlib.sha256((_PACKAGE_PARENT / "ratinglab" / path).read_bytes()).hexdigest()[:16]


def package_stamp() -> str:
    """Changes whenever Numba may see a reason to compile again: a module was edited, touched or moved."""
    modules = sorted((_PACKAGE_PARENT / "ratinglab").rglob("*.py"))
    return hashlib.sha256(str([(path, path.stat().st_mtime_ns) for path in modules]).encode()).hexdigest()[:16]


_CALCULATING |= {"functools", "itertools", "collections", "heapq", "copy", "copyreg", "typing"}


class ObjectDigest:
    def __init__(self, given: Any) -> None:
        self.is_closed = True  # it reaches no file, environment, clock, chance or module but calculating libraries
        self.packages: set[str] = set()  # the installed ones that it names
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
                self.is_closed, parts = False, []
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
            return self._named(value.__name__)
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
        if hasattr(value, "__wrapped__"):  # a library's decorator, which may hold state, as a cache does
            self.is_closed &= _is_installed(value.__wrapped__.__module__)
            return [value.__wrapped__]
        if isinstance(value, FunctionType):
            self.is_closed &= not value.__closure__
            return self._named(value.__module__, value.__name__)
        state = value.__reduce_ex__(4)  # as pickle takes it apart
        if isinstance(state, str):
            return self._named(getattr(value, "__module__", type(value).__module__), state)
        return [list(part) if isinstance(part, Iterator) else part for part in state]

    def _function(self, function: FunctionType) -> list[Any]:
        steps = list(_instructions(function.__code__))
        names = list(dict.fromkeys(step.argval for step in steps if step.opcode in dis.hasname))
        self.is_closed &= not any(map(_REACHING_OUT.fullmatch, names))
        for step in steps:
            if step.opname == "IMPORT_NAME":
                self._named(step.argval)
        of_module = (step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
        values = [function.__globals__.get(name) for name in dict.fromkeys(of_module)]
        values += [cell.cell_contents for cell in function.__closure__ or ()]
        own = (one for one in values if isinstance(one, ModuleType) and not _is_installed(one.__name__))
        attributes = [vars(module).get(name) for module in own for name in names]
        return [function.__code__, function.__defaults__, function.__kwdefaults__, vars(function), values, attributes]

    def _class(self, kind: type) -> list[Any]:
        is_the_modules = getattr(sys.modules.get(kind.__module__), kind.__name__, None) is kind
        if _is_installed(kind.__module__) and (is_the_modules or kind.__module__ != "builtins"):
            return self._named(kind.__module__, kind.__name__)
        own = {key: one for key, one in vars(kind).items() if not _OF_EVERY_CLASS.fullmatch(key) or _is_users(one)}
        fields = getattr(kind, "model_fields", {})
        return [own, {key: (one.default, one.default_factory) for key, one in fields.items()}, kind.__bases__]

    def _named(self, module: str, name: str = "") -> list[Any]:
        package, words = module.partition(".")[0].lstrip("_"), (*module.split("."), name)
        self.packages.add(package)
        self.is_closed &= package in _CALCULATING and not any(map(_REACHING_OUT.fullmatch, words))
        return [package, name] if name else [module]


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
