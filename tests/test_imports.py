"""No module of the package imports itself by way of others, not even inside a function."""

import ast
from graphlib import TopologicalSorter

from project import ROOT


def imported_by(path, modules):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, path
            for alias in node.names:
                yield full if (full := f"{node.module}.{alias.name}") in modules else node.module


def test_there_is_no_import_circle():
    modules = {
        ".".join(path.relative_to(ROOT / "workflow").with_suffix("").parts).removesuffix(".__init__"): path
        for path in (ROOT / "workflow/ratinglab").rglob("*.py")
    }
    graph = {name: set(imported_by(path, modules)) & set(modules) for name, path in modules.items()}
    assert "ratinglab.errors" in graph["ratinglab.files"]
    assert len(list(TopologicalSorter(graph).static_order())) == len(modules)  # a CycleError names the circle
