"""Digests of code, which change with what it does and not with its comments."""

import ast
import hashlib
import os
import sys
import sysconfig
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType

from ratinglab.errors import RatinglabError
from ratinglab.files import cache_folder, read_json, write_json

_PACKAGE_PARENT = Path(__file__).parents[1]
_THIS_CODE = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()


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
