"""What the terminal shows of a study: the data, the plan and the progress."""

import sys
import textwrap
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, TextIO

from tqdm import tqdm

from ratinglab.data.durations import DAY, in_words, spell_moment
from ratinglab.data.folds import SERVED, Window
from ratinglab.data.log import ONE_KIND
from ratinglab.data.splitters.windows import most_validation_windows
from ratinglab.files import cache_folder
from ratinglab.machine import spell_bytes, total_memory
from ratinglab.models.base import Size
from ratinglab.study.cell import Cell
from ratinglab.study.sizing import Sizing, cell_bytes, cell_seconds, search_seconds, slowness

SCREEN_WIDTH = 100

_LINES = 5
_BAR = "{desc} {percentage:3.0f}% |{bar:30}| {elapsed}"
Line = tuple[str, str]
_MOST_KINDS = 40
_TRAINED_ON = 0.65  # the share of the ratings in a fit, on average
_BESIDE_THE_FITS = 1.5  # weighing events, and trials on more than one validation window
_BYTES_BESIDE_THE_FITS = 10**9  # the libraries, the file and the report
_SECONDS_TO_REPORT, _SECONDS_TO_READ_A_ROW = 8, 3e-6  # on one core, while the others wait


def wrapped(lines: Iterable[str]) -> str:
    return "\n".join(textwrap.fill(line, SCREEN_WIDTH, subsequent_indent="  ") for line in lines)


@contextmanager
def progress(label: str, shown: bool = True, stream: TextIO | None = None) -> Iterator[Callable[[float], None]]:
    """Yields a function that takes the share of the work which has just been done."""
    stream = stream or sys.stderr
    if shown and (stream.isatty() or "ipykernel" in sys.modules):
        with tqdm(total=100, desc=label, leave=False, bar_format=_BAR, file=stream, miniters=0) as bar:
            yield lambda share: bar.update(min(100 * share, 100 - bar.n))
        return
    done = 1e-9

    def advance(share: float) -> None:
        nonlocal done
        if shown and int((done + share) * _LINES) > int(done * _LINES):
            print(f"{label}: {done + share:.0%} done", file=stream)
        done += share

    yield advance


def _reading_lines(reading: dict[str, Any]) -> Iterator[Line]:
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


def summary_lines(summary: dict[str, Any], with_scale: bool = True) -> Iterator[Line]:
    scale = summary["scale"]
    for reading in summary["readings"]:
        yield from _reading_lines(reading)
    rows = "pairs" if is_log(summary) else "counts" if scale["counts"] else "ratings"
    events = f"{sum(summary['events'].values()):,} events of " if is_log(summary) else ""
    yield "Size", f"{events}{summary['ratings']:,} {rows}, {summary['users']:,} users, {summary['items']:,} items"
    if times := next((one["profile"]["times"] for one in summary["readings"] if one.get("profile")), None):
        yield "Dates", f"{spell_moment(times[0])} to {spell_moment(times[-1])}"
    if is_log(summary) and list(summary["events"]) != [ONE_KIND]:
        yield "Events", _listed(summary["events"], _MOST_KINDS)
    a_user, an_item = (summary["ratings"] / summary[side] for side in ("users", "items"))
    empty = f"{1 - summary['density']:.2%}".replace("100.00", "over 99.99")
    yield "Sparsity", f"{empty} empty; {a_user:.1f} {rows} a user, {an_item:.1f} an item"
    like = "" if scale["like"] is None else f"; a like is {scale['like']:g} or more"
    origin = "declared" if scale["declared"] else "as found"
    label = "Pair sums" if is_log(summary) else "Scale"
    if with_scale:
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


def announcement(cells: list[Cell], size: Size, sizing: Sizing, cores: int, quick: bool) -> list[tuple[str, str]]:
    primary = [cell.arm for cell in cells if cell.arm.metric == cells[0].arm.metric and cell.arm.search]
    users = f"at most {sizing.scored_users:,} users" if sizing.scored_users else "all users"
    kind = "quick, smaller" if quick else "full"
    memory = spell_bytes(_expected_bytes(cells, size, sizing, cores))
    duration = _in_minutes(*_expected_seconds(cells, size, sizing, cores))
    if not any((cache_folder() / "kernels").rglob("*.nbi")):
        duration = f"{duration.rstrip(',')}, after half a minute to compile, once,"
    expected = f"{duration} on {cores} {'core' if cores == 1 else 'cores'}, and up to {memory} of memory"
    if any("features" in cell.arm.model_space() for cell in cells):
        expected += "; longer if many features score best"
    return [
        (
            "Study",
            f"{kind} comparison by {cells[0].arm.metric.measure().label}; {cells[0].split} split, scoring {users}",
        ),
        *_windows(sizing.windows),
        ("Rules", ", ".join(dict.fromkeys(arm.transform.name for arm in primary))),
        (
            "Models",
            ", ".join(dict.fromkeys(cell.arm.model.name for cell in cells if cell.arm.metric == cells[0].arm.metric)),
        ),
        *(("Limit", limit) for limit in dict.fromkeys(arm.model.limit(size) for arm in primary) if limit),
        ("Expect", expected),
    ]


def _in_minutes(*seconds: float) -> str:
    if max(seconds) < 40:
        return "under a minute"
    least, most = (max(round(one / 60), 1) for one in seconds)
    return f"about {most} min" if least == most else f"{least} to {most} min, by how many arms are dropped,"


def _expected_seconds(cells: list[Cell], size: Size, sizing: Sizing, cores: int) -> tuple[float, float]:
    """If every arm that may be dropped is, and if none is."""
    fitted = Size(round(_TRAINED_ON * size.rows), size.users, size.items)
    work = (fitted, sizing.splitter, sizing.repeats, sizing.scored_users)
    whole = [cell_seconds(cell.arm, *work) for cell in cells]
    shortest = [
        seconds if cell.rival is None else search_seconds(cell.arm, *work)
        for cell, seconds in zip(cells, whole, strict=True)
    ]
    alone, factor = _SECONDS_TO_REPORT + _SECONDS_TO_READ_A_ROW * size.rows, slowness()
    least, most = (factor * (alone + _BESIDE_THE_FITS * max(sum(each) / cores, *each)) for each in (shortest, whole))
    return least, most


def _expected_bytes(cells: list[Cell], size: Size, sizing: Sizing, cores: int) -> int:
    """A search keeps a fit for each of its validation windows, unless memory is short."""
    fits = most_validation_windows(sizing.windows)
    each = sorted(cell_bytes(cell.arm, size, fits) for cell in cells)
    return min(_BYTES_BESIDE_THE_FITS + sum(each[-cores:]), total_memory())


def _windows(windows: list[Window]) -> list[tuple[str, str]]:
    if not windows:
        return []
    with_clock = min(window.end - window.start for window in windows) < DAY
    spans = (
        f"{spell_moment(one.start, with_clock)} to {spell_moment(one.end, with_clock)}: {one.cases:,} cases"
        for one in windows
    )
    served = SERVED[windows[0].serve] + (
        f", renewed every {in_words(windows[0].refresh)}" if windows[0].refresh else ""
    )
    return [("Served", served), *(("" if place else "Windows", span) for place, span in enumerate(spans))]
