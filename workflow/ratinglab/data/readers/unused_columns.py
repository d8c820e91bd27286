"""Naming the columns that are ignored although they may matter."""

from collections import defaultdict

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.layout import Reading
from ratinglab.data.readers.names import EVENT_KINDS, LIKELY_KINDS, MOST_KINDS, is_id, is_named, is_word, role_of
from ratinglab.data.readers.roles import Preview, Roles
from ratinglab.data.readers.times import look_like_times
from ratinglab.errors import RatinglabError, advice

_MOST_NAMED = 4


def point_out(roles: Roles, wanted: dict[int, list[str]], options: ReadOptions, reading: Reading) -> None:
    table, positions = roles.table, roles.positions
    spare = [at for at in roles.spare() if at not in wanted]
    if "time" not in {*positions, *roles.absent}:
        _name_times(roles, spare, reading)
    if not {*positions, *roles.absent} & {"rating", "event", "amount"}:
        _without_values(roles, spare, options, reading)
    elif "event" not in {*positions, *roles.absent}:
        for at in spare:
            _warn_of_mixed_rows(roles, at, options, reading)
        is_likely = "rating" in positions and is_named(table.label(positions["rating"]), LIKELY_KINDS)
        if is_likely and not options.signal and "rating" not in roles.given:
            reading.warn(
                f"Read {table.label(positions['rating'])!r} as ratings, of which a pair keeps one. If it holds kinds "
                f"of event, give {roles.advice(event=positions['rating'])}."
            )


def _name_times(roles: Roles, spare: list[int], reading: Reading) -> None:
    table = roles.table
    likely = [at for at in spare if not is_id(table.label(at)) and look_like_times(table.cells(at), surely=True)]
    if likely := likely[:_MOST_NAMED]:
        reading.clues.time_advice = " or ".join(roles.advice(time=at) for at in likely)
        names = " and ".join(repr(table.label(at)) for at in likely)
        reading.warn(
            f"Ignored the times in {names}. If they say when a row happened, give {reading.clues.time_advice}."
        )


def _may_hold_values(table: Preview, at: int) -> bool:
    cells, name = table.cells(at), table.label(at)
    if not cells or is_id(name) or role_of(name) in ("user", "item") or look_like_times(cells):
        return False
    words = set(filter(is_word, cells))
    return not words or 1 < len(words) <= min(MOST_KINDS, len(cells) // 2)


def _without_values(roles: Roles, spare: list[int], options: ReadOptions, reading: Reading) -> None:
    table = roles.table
    likely = [at for at in spare if _may_hold_values(table, at)][:_MOST_NAMED]

    def as_log(at: int) -> tuple[str, str]:
        if any(map(is_word, table.cells(at))):
            return "kinds of event", roles.advice(*["--signal", "counts"] * (options.signal == "ratings"), event=at)
        return "counts", roles.advice("--signal", "counts", rating=at)

    if options.signal == "ratings" or options.scale or (spare and table.names and options.signal is None):
        remedies = [
            f"If {table.label(at)!r} holds ratings, give {roles.advice(rating=at)}; if {', '.join(as_log(at))}."
            for at in likely
        ]
        if not likely:
            remedies = ["If there is one, give `--columns rating=NAME`. For a log of events, give `--signal counts`."]
        else:
            remedies.append("If it is a log in which each row is one event, set --signal to counts and name no column.")
        raise RatinglabError(
            f"{reading.file}: found no rating column among {table.names[:30] or 'its columns'}. {' '.join(remedies)}"
        )
    reading.warn("No rating or count column: each row counts as one event.")
    for at in likely:
        reading.warn(f"Ignored {table.label(at)!r}. If it holds {', give '.join(as_log(at))}.")


def _warn_of_mixed_rows(roles: Roles, at: int, options: ReadOptions, reading: Reading) -> None:
    """A pair has one row for its purchase and another for its hours: such values must not be merged unasked."""
    table, positions = roles.table, roles.positions
    kinds = list(dict.fromkeys(table.cells(at)))
    if not 1 < len(kinds) <= MOST_KINDS or not all(map(is_word, kinds)) or look_like_times(kinds):
        return
    by_pair = defaultdict(set)
    for row in table.rows:
        by_pair[row[positions["user"]], row[positions["item"]]].add(row[at])
    name, as_log = table.label(at), roles.advice(event=at, rating=None)
    # A cell that is often empty describes something else, such as an order on its first line.
    if len(table.cells(at)) == len(table.rows) and any(len(own) > 1 for own in by_pair.values()):
        choices = " or ".join(advice("--where", f"{table.handle(at)}={kind}") for kind in kinds)
        every = f" To read every row as an event of its kind, give {as_log}." if options.signal != "ratings" else ""
        reading.warn(
            f"A user and item have rows of several kinds in {name!r}, and their values are merged. "
            f"To keep one kind, give {choices}.{every}"
        )
    elif is_named(name, EVENT_KINDS) and options.signal != "ratings" and "rating" not in roles.given:
        reading.warn(f"Ignored the kinds of event in {name!r}. To read the rows as a log of them, give {as_log}.")
