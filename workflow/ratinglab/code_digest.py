"""Digests of this package's code. One changes with what a function does, and not with comments or its neighbours."""

import ast
import hashlib
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from ratinglab.errors import RatinglabError
from ratinglab.files import cache_folder, read_json, write_json

_PACKAGE = Path(__file__).parent
_THIS_CODE = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()
_ALWAYS = ""  # stands for the statements of a module that define no function or class
_INERT = {"dataclass", "cache", "lru_cache", "contextmanager", "kernel"}  # other decorators may register their target
Index = dict[str, tuple[str, list[str]]]  # for each name in a module: a digest of its code, and the sources it uses

installed_version = cache(version)


@cache
def code_digest(*sources: str) -> str:
    """Of each `module` or `module:name`, and of all that it uses in this package."""
    found: dict[str, str] = {}
    waiting = list(sources)
    while waiting:
        if (source := waiting.pop()) in found:
            continue
        module, has_name, name = source.partition(":")
        index = _index(module)
        if not has_name:
            found[source], used = "", [f"{module}:{each}" for each in index]
        elif name in index:
            found[source], used = index[name]
        else:  # a constant, or a module of a package
            found[source], used = "", [f"{module}.{name}"]
        waiting += [f"{module}:{_ALWAYS}", *used] if index else used
    return hashlib.sha256("".join(found[source] for source in sorted(found)).encode()).hexdigest()[:16]


def files_digest(pattern: str) -> str:
    """Of the bytes of the package's files that match."""
    contents = (path.read_bytes() for path in sorted(_PACKAGE.glob(pattern)))
    return hashlib.sha256(b"".join(contents)).hexdigest()[:16]


def module_file(root: Path, module: str) -> Path | None:
    path = f"{root}/{module.replace('.', '/')}"
    places = (f"{root}/{module}.py", f"{path}.py", f"{path}/__init__.py")  # the first is a script such as rule.v2.py
    return next(map(Path, filter(os.path.isfile, places)), None)


def without_docstrings(tree: ast.Module) -> ast.Module:
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
    return tree


@cache
def _index(module: str) -> Index:
    """Empty for what is no module of ours. Parsing them all takes seconds, so each index is kept in the cache."""
    path = module_file(_PACKAGE.parent, module) if module.startswith("ratinglab.") else None
    if path is None:
        return {}
    source = path.read_bytes()
    key = hashlib.sha256(source + repr((module, sys.version, _THIS_CODE)).encode()).hexdigest()[:32]
    kept = cache_folder() / "digests" / key
    with suppress(OSError, ValueError):
        return read_json(kept)
    index = _make_index(module, without_docstrings(ast.parse(source)))
    with suppress(RatinglabError):  # the cache may be read-only
        write_json(kept, index)
    return index


def _make_index(module: str, tree: ast.Module) -> Index:
    index: Index = {}
    groups: dict[str, list[ast.stmt]] = {_ALWAYS: []}
    for node in tree.body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            index |= {name: (source, [source]) for name, source in _imported(node)}
        elif isinstance(node, ast.ClassDef | ast.FunctionDef) and _is_inert(node):
            groups.setdefault(node.name, []).append(node)
        else:
            groups[_ALWAYS].append(node)
    known = {*index, *groups}
    for name, statements in groups.items():
        nodes = [node for statement in statements for node in ast.walk(statement)]
        used = {f"{module}:{node.id}" for node in nodes if isinstance(node, ast.Name) and node.id in known}
        used |= {source for node in nodes for _, source in _imported(node)}
        index[name] = hashlib.sha256("".join(map(ast.dump, statements)).encode()).hexdigest(), sorted(used)
    return index


def _imported(node: ast.AST) -> Iterator[tuple[str, str]]:
    """The names that a statement imports, each with its source."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        prefix = f"{node.module}:" if isinstance(node, ast.ImportFrom) else ""
        yield from ((alias.asname or alias.name, prefix + alias.name) for alias in node.names)


def _is_inert(node: ast.ClassDef | ast.FunctionDef) -> bool:
    return all(ast.unparse(decorator).partition("(")[0] in _INERT for decorator in node.decorator_list)
