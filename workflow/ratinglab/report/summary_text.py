"""How a file was read and what is in it, as labelled lines for the terminal and the page."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

Line = tuple[str, str]


def reading_lines(reading: dict[str, Any]) -> Iterator[Line]:
    separator = f", separated by {reading['separator']!r}" if reading["separator"] else ""
    yield "File", f"{reading['file']} ({reading['format']}{separator}{'' if reading['header'] else ', no header'})"
    roles = {"rating": "count"} if reading["signal"] == "counts" else {}
    yield "Columns", ", ".join(f"{roles.get(role, role)} = {name}" for role, name in reading["columns"].items())
    # Results that earlier releases stored lack the keys below.
    if len(members := reading.get("members", [])) > 1:
        yield "Parts", f"{len(members):,} files, from {members[0]} to {members[-1]}"
    elif members and members != [reading["file"]]:
        yield "Member", members[0]
    if ignored := reading.get("ignored"):
        yield "Ignored", ", ".join(ignored[:12]) + (f" and {len(ignored) - 12:,} more" if len(ignored) > 12 else "")
    if reading.get("unrated"):
        yield "Unrated", f"{reading['unrated']:,} row(s) left out"


def sample_lines(summary: dict[str, Any]) -> Iterator[Line]:
    """The first rows of the main file, as they were read."""
    reading = summary["readings"][0]
    kind = "count" if reading["signal"] == "counts" else "rating"
    for k, row in enumerate(reading.get("sample", [])):
        time = f", time {row['time']}" if row["time"] else ""
        yield "" if k else "Sample", f"user {row['user']!r}, item {row['item']!r}, {kind} {row['value']:.10g}{time}"


def summary_lines(summary: dict[str, Any]) -> Iterator[Line]:
    scale = summary["scale"]
    for reading in summary["readings"]:
        yield from reading_lines(reading)
    rows = "counts" if scale["counts"] else "ratings"
    yield "Size", f"{summary['ratings']:,} {rows}, {summary['users']:,} users, {summary['items']:,} items"
    a_user, an_item = (summary["ratings"] / summary[side] for side in ("users", "items"))
    yield "Sparsity", f"{1 - summary['density']:.2%} empty; {a_user:.1f} {rows} a user, {an_item:.1f} an item"
    like = "" if scale["like"] is None else f"; a like is {scale['like']:g} or more"
    origin = "declared" if scale["declared"] else "as found"
    yield "Scale", f"{scale['low']:g} to {scale['high']:g} ({origin}); mean {summary['mean']:.3f}{like}"


def distribution_lines(summary: dict[str, Any]) -> Iterator[Line]:
    for label, totals, most in (("Votes", summary["votes"], 14), ("Ranges", summary["ranges"], 8)):
        shown = [f"{name}: {total:,}" for name, total in islice(totals.items(), most)]
        yield label, "; ".join(shown + [f"and {len(totals) - most:,} more"] * (len(totals) > most))
