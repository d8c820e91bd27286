"""Settling what a row's value is, and naming the columns that are ignored although they may matter."""

from collections import defaultdict

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.columns import Preview
from ratinglab.data.readers.layout import Reading
from ratinglab.data.readers.names import COUNTS, EVENT_KINDS, MORE_COUNTS, is_id, is_word, plain, role_of
from ratinglab.data.readers.times import look_like_times
from ratinglab.errors import RatinglabError, advice

_MOST_KINDS = 8  # a column with more words than this holds no kinds of event


def settle(
    table: Preview, positions: dict[str, int], wanted: dict[int, list[str]], options: ReadOptions, reading: Reading
) -> tuple[dict[str, int], str]:
    """The positions, with the value's if one is found, and whether the values are ratings or counts."""
    spare = [at for at in range(table.width) if at not in positions.values() and at not in wanted]
    spare = [at for at in spare if not table.names or table.names[at]]
    if "rating" not in positions and (options.signal != "counts" or options.values):
        kinds = [at for at in spare if _holds_events(table, at, options)]
        if len(kinds) == 1:
            positions, spare = positions | {"rating": kinds[0]}, [at for at in spare if at != kinds[0]]
    if "rating" not in positions:
        _without_values(table, positions, spare, options, reading)
        return positions, "counts"
    for at in spare:
        _warn_of_mixed_rows(table, positions, at, reading)
    name = plain(table.label(positions["rating"]))
    return positions, options.signal or (
        "counts" if name in f"{COUNTS} {MORE_COUNTS} {EVENT_KINDS}".split() else "ratings"
    )


def _holds_events(table: Preview, at: int, options: ReadOptions) -> bool:
    words = {cell.casefold() for cell in table.cells(at) if is_word(cell)}
    return bool(words & options.values.keys() or (words and plain(table.label(at)) in EVENT_KINDS.split()))


def _may_hold_values(table: Preview, at: int) -> bool:
    cells, name = table.cells(at), table.label(at)
    if not cells or is_id(name) or role_of(name) in ("user", "item") or look_like_times(cells):
        return False
    words = set(filter(is_word, cells))
    return not words or 1 < len(words) <= min(_MOST_KINDS, len(cells) // 2)


def _without_values(
    table: Preview, positions: dict[str, int], spare: list[int], options: ReadOptions, reading: Reading
) -> None:
    given = [f"{role}={table.handle(at)}" for role, at in positions.items() if options.columns or not table.names]
    likely = {
        table.label(at): ("--columns", ",".join([*given, f"rating={table.handle(at)}"]))
        for at in spare
        if _may_hold_values(table, at)
    }
    if options.signal == "ratings" or options.scale or (spare and table.names and options.signal is None):
        remedies = [
            f"If {name!r} holds ratings, give {advice(*words)}; if counts, {advice(*words, '--signal', 'counts')}."
            for name, words in list(likely.items())[:4]
        ]
        if not likely:
            remedies = ["If there is one, give `--columns rating=NAME`. For a log of events, give `--signal counts`."]
        else:
            remedies.append("If it is a log in which each row is one event, set --signal to counts and name no column.")
        raise RatinglabError(
            f"{reading.file}: found no rating column among {table.names[:30] or 'its columns'}. {' '.join(remedies)}"
        )
    reading.warn("No rating or count column: each row counts as one event.")
    for name, words in list(likely.items())[:4]:
        reading.warn(f"Ignored {name!r}. If it holds each row's count, give {advice(*words, '--signal', 'counts')}.")


def _warn_of_mixed_rows(table: Preview, positions: dict[str, int], at: int, reading: Reading) -> None:
    """A pair has one row for its purchase and another for its hours: such values must not be merged unasked."""
    kinds = list(dict.fromkeys(table.cells(at)))
    if not 1 < len(kinds) <= _MOST_KINDS or not all(map(is_word, kinds)) or look_like_times(kinds):
        return
    by_pair = defaultdict(set)
    for row in table.rows:
        by_pair[row[positions["user"]], row[positions["item"]]].add(row[at])
    if any(len(own) > 1 for own in by_pair.values()):
        choices = " or ".join(advice("--where", f"{table.handle(at)}={kind}") for kind in kinds)
        reading.warn(
            f"A user and item have rows of several kinds in {table.label(at)!r}, and their values are merged. "
            f"To keep one kind, give {choices}."
        )
