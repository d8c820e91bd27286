"""How a file was read and what is in it, as labelled lines for the terminal and the page."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from ratinglab.data.log import ONE_KIND

Line = tuple[str, str]
_MOST_KINDS = 40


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
    if reading.get("skipped"):
        yield "Skipped", f"{reading['skipped']:,} row(s) with no user or no item"


def sample_lines(summary: dict[str, Any]) -> Iterator[Line]:
    """The first rows of the main file, as they were read."""
    reading = summary["readings"][0]
    kind = "amount" if "amount" in reading["columns"] else "count" if reading["signal"] == "counts" else "rating"
    for k, row in enumerate(reading.get("sample", [])):
        time = f", time {row['time']}" if row["time"] else ""
        what = [f"{kind} {row['value']:.10g}"] if "event" not in row else []
        what += [f"event {row['event']!r}"] if row.get("event", ONE_KIND) != ONE_KIND else []
        what += [f"amount {row['amount']:.10g}"] if "amount" in row else []
        yield "" if k else "Sample", ", ".join([f"user {row['user']!r}", f"item {row['item']!r}", *what]) + time


def summary_lines(summary: dict[str, Any]) -> Iterator[Line]:
    scale = summary["scale"]
    for reading in summary["readings"]:
        yield from reading_lines(reading)
    rows = "pairs" if is_log(summary) else "counts" if scale["counts"] else "ratings"
    events = f"{sum(summary['events'].values()):,} events of " if is_log(summary) else ""
    yield "Size", f"{events}{summary['ratings']:,} {rows}, {summary['users']:,} users, {summary['items']:,} items"
    if is_log(summary) and list(summary["events"]) != [ONE_KIND]:
        yield "Events", _listed(summary["events"], _MOST_KINDS)
    a_user, an_item = (summary["ratings"] / summary[side] for side in ("users", "items"))
    yield "Sparsity", f"{1 - summary['density']:.2%} empty; {a_user:.1f} {rows} a user, {an_item:.1f} an item"
    like = "" if scale["like"] is None else f"; a like is {scale['like']:g} or more"
    origin = "declared" if scale["declared"] else "as found"
    label = "Pair sums" if is_log(summary) else "Scale"
    yield label, f"{scale['low']:g} to {scale['high']:g} ({origin}); mean {summary['mean']:.3f}{like}"


def distribution_lines(summary: dict[str, Any]) -> Iterator[Line]:
    if not is_log(summary):
        yield "Votes", _listed(summary["votes"], 14)
        yield "Ranges", _listed(summary["ranges"], 8)


def is_log(summary: dict[str, Any]) -> bool:
    """It has kinds, or more than one event for some pair. Other counts are a table with a row for each pair."""
    events = summary.get("events") if summary["scale"]["counts"] else None
    return bool(events) and events != {ONE_KIND: summary["ratings"]}


def _listed(totals: dict[str, int], most: int) -> str:
    shown = [f"{name if name.isprintable() else repr(name)}: {total:,}" for name, total in islice(totals.items(), most)]
    return "; ".join(shown + [f"and {len(totals) - most:,} more"] * (len(totals) > most))
