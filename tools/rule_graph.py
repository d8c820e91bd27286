"""Draws docs/rule-graph.svg from `snakemake --rulegraph`. It needs Graphviz's `dot`."""

import html
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).parents[1]
PICTURE = ROOT / "docs" / "rule-graph.svg"
_STYLE = 'node [shape=box, style="rounded,filled", fillcolor="#eef3f8", fontname=sans, fontsize=11, height=0.3]'
Edges = set[tuple[str, str]]


def edges_of_workflow() -> Edges:
    """Of the papers' own datasets, which are downloaded. An edge that a longer path implies is left out."""
    with TemporaryDirectory() as folder:
        options = ["--directory", folder, "--configfile", str(ROOT / "config" / "papers.yaml")]
        command = [sys.executable, "-m", "snakemake", "--rulegraph", *options]
        graph = subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', graph))
    before: dict[str, set[str]] = {name: set() for name in names.values() if name != "all"}
    for first, second in re.findall(r"(\d+) -> (\d+)", graph):
        before.get(names[second], set()).add(names[first])
    ancestors: dict[str, set[str]] = {}
    for rule in TopologicalSorter(before).static_order():
        ancestors[rule] = before[rule].union(*(ancestors[one] for one in before[rule]))
    return {
        (first, rule)
        for rule, firsts in before.items()
        for first in firsts
        if not any(first in ancestors[other] for other in firsts)
    }


def edges_of_picture() -> Edges:
    return set(re.findall(r"<title>(\w+)->(\w+)</title>", html.unescape(PICTURE.read_text(encoding="utf-8"))))


if __name__ == "__main__":
    lines = ["ranksep=0.25", _STYLE, *(f"{first} -> {second}" for first, second in sorted(edges_of_workflow()))]
    subprocess.run(["dot", "-Tsvg", "-o", PICTURE], input=f"digraph {{{'; '.join(lines)}}}", text=True, check=True)
