"""Digests of the package's own code, which change with what it does and not with its comments."""

import ast
import hashlib
from functools import cache
from pathlib import Path

_PACKAGE_PARENT = Path(__file__).parents[1]


def code_digest(*modules: str) -> str:
    """A digest of the syntax trees of `modules` and of all package modules that they import."""
    found: set[str] = set()
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in found:
            found.add(module)
            waiting += _parse(module)[1]
    return hashlib.sha256("".join(_parse(module)[0] for module in sorted(found)).encode()).hexdigest()[:16]


def _source(module: str) -> Path:
    return _PACKAGE_PARENT.joinpath(*module.split(".")).with_suffix(".py")


@cache
def _parse(module: str) -> tuple[str, list[str]]:
    """A module's code without docstrings, and the package modules that it imports."""
    tree = ast.parse(_source(module).read_bytes())
    names: list[str] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            del node.body[0]
        elif isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [str(node.module), *(f"{node.module}.{alias.name}" for alias in node.names)]
    return ast.dump(tree), [name for name in names if name.startswith("ratinglab.") and _source(name).is_file()]


def file_digest(path: str) -> str:
    """A digest of a file of the package that is not Python."""
    return hashlib.sha256((_PACKAGE_PARENT / "ratinglab" / path).read_bytes()).hexdigest()[:16]


def package_stamp() -> str:
    """Changes whenever Numba may see a reason to compile again: a module was edited, touched or moved."""
    modules = sorted((_PACKAGE_PARENT / "ratinglab").rglob("*.py"))
    return hashlib.sha256(str([(path, path.stat().st_mtime_ns) for path in modules]).encode()).hexdigest()[:16]
