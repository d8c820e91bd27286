"""Settling whether rows are ratings or events, and which columns hold their value, kind and amount."""

import re
from dataclasses import replace

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers import unused_columns
from ratinglab.data.readers.layout import Reading
from ratinglab.data.readers.names import (
    AMOUNTS,
    COUNTS,
    EVENT_KINDS,
    LIKELY_KINDS,
    MORE_COUNTS,
    MOST_KINDS,
    QUANTITIES,
    is_named,
    is_word,
)
from ratinglab.data.readers.roles import Preview, Roles
from ratinglab.errors import RatinglabError


def settle(roles: Roles, wanted: dict[int, list[str]], options: ReadOptions, reading: Reading) -> str:
    """Completes `roles`, and says whether the values are ratings or counts."""
    table, positions = roles.table, roles.positions
    reading.clues.asks_for_target = _asks_for_target(roles, wanted, options)
    reading.clues.amount_is_named = "amount" in positions
    is_log = "event" in positions or "amount" in positions
    if is_log and options.signal == "ratings":
        raise RatinglabError("--columns names an event or an amount, which ratings do not have. Leave out --signal.")
    if not is_log and "rating" not in positions:
        weighed = [at for at in roles.spare() if at not in wanted and _is_weighed(table, at, options)]
        if len(weighed) == 1 and (options.signal == "ratings" or not _is_log_by_name(roles, weighed[0], options)):
            positions["rating"] = weighed[0]
    if options.signal != "ratings":
        _find_log_columns(roles, options, reading)
    unused_columns.point_out(roles, wanted, options, reading)
    return "counts" if "rating" not in positions or _holds_counts(roles, options) else "ratings"


def _asks_for_target(roles: Roles, wanted: dict[int, list[str]], options: ReadOptions) -> bool:
    """Several kinds need a target, unless the command was complete without one before kinds were read."""
    if options.skip_empty or roles.named_with_equals() & {"event", "amount"} or roles.guessed & {"user", "item"}:
        return True
    if "rating" in roles.positions:
        return _holds_kinds(roles.table, roles.positions["rating"], options)
    others = [*roles.spare(), *(roles.positions[role] for role in roles.guessed | roles.given.keys() & {"event"})]
    return options.signal is None and bool(roles.table.names) and any(at not in wanted for at in others)


def _is_log_by_name(roles: Roles, kinds: int, options: ReadOptions) -> bool:
    by_name = is_named(roles.table.label(kinds), EVENT_KINDS)
    return by_name or options.signal == "counts" or _amount_column(roles) is not None


def _holds_counts(roles: Roles, options: ReadOptions) -> bool:
    name = roles.table.label(roles.positions["rating"])
    return options.signal == "counts" or (not options.signal and is_named(name, COUNTS, MORE_COUNTS, EVENT_KINDS))


def _find_log_columns(roles: Roles, options: ReadOptions, reading: Reading) -> None:
    table, positions = roles.table, roles.positions
    value, is_log = positions.get("rating"), "event" in positions or "amount" in positions
    if value is not None and not is_log and _holds_counts(roles, options) and _holds_kinds(table, value, options):
        positions["event"], reading.clues.kinds_may_be_weights = positions.pop("rating"), True
        return
    if value is not None and "rating" in roles.given:
        if "amount" in positions or (is_log and not _holds_counts(roles, options)):
            raise RatinglabError(
                "--columns names a rating, and also an event or an amount. A row is one or the other: "
                f"for a log, give {roles.advice(amount=positions.get('amount', value), rating=None)}."
            )
    elif value is not None and not is_named(table.label(value), COUNTS, MORE_COUNTS):
        weighed = [at for at in roles.spare() if _is_weighed(table, at, options)]
        if is_log or (
            not _is_weighed(table, value, options) and any(is_named(table.label(at), EVENT_KINDS) for at in weighed)
        ):
            del positions["rating"]
    if "rating" in positions and not _holds_counts(roles, options):
        return
    if "event" not in {*positions, *roles.absent} and (kinds := _kind_column(roles, options, reading)) is not None:
        positions["event"] = kinds
        reading.clues.kinds_may_be_weights = any(map(is_word, table.cells(kinds)))
    if "amount" in roles.absent:
        if "rating" not in roles.given:
            positions.pop("rating", None)
    elif "rating" in positions:
        is_quantity = "rating" not in roles.given and is_named(table.label(positions["rating"]), QUANTITIES)
        if is_quantity or "event" in positions:
            positions["amount"] = positions.pop("rating")
    elif (
        options.find_amount
        and "amount" not in positions
        and not roles.is_complete
        and (amount := _amount_column(roles)) is not None
    ):
        positions["amount"] = amount
        if is_named(table.label(amount), "amount") and options.if_no_effect != "pass":
            _warn_of_prices(roles, amount, reading)


def _warn_of_prices(roles: Roles, at: int, reading: Reading) -> None:
    if any(re.search(r"[.,]\d?[1-9]0?$", cell) for cell in roles.table.cells(at)):
        without = replace(roles, absent=roles.absent | {"amount"}).advice()
        name = roles.table.label(at)
        reading.warn(f"Each event counts as much as its {name!r}. If that is a price and should not, give {without}.")


def _is_weighed(table: Preview, at: int, options: ReadOptions) -> bool:
    """`values` names some of the column's words."""
    return any(is_word(cell) and cell.casefold() in options.values for cell in table.cells(at))


def _holds_kinds(table: Preview, at: int, options: ReadOptions) -> bool:
    """For a column that was taken as the counts."""
    cells = table.cells(at)
    if sum(is_word(cell) or cell.casefold() in options.values for cell in cells) <= len(cells) / 2:
        return False
    if is_named(table.label(at), COUNTS, MORE_COUNTS):
        return False
    return bool(options.values) or is_named(table.label(at), EVENT_KINDS) or len(set(cells)) <= MOST_KINDS


def _kind_column(roles: Roles, options: ReadOptions, reading: Reading) -> int | None:
    table, has_value = roles.table, "rating" in roles.positions
    if has_value and (roles.is_complete or _is_weighed(table, roles.positions["rating"], options)):
        return roles.hinted_kinds
    spare = roles.spare()
    words = [at for at in spare if any(map(is_word, table.cells(at)))]
    few = [at for at in spare if len(set(table.cells(at))) <= 2 * MOST_KINDS]
    weighed = [at for at in words if _is_weighed(table, at, options)]
    named = [at for at in spare if is_named(table.last_name(at), EVENT_KINDS) and (at in words or at in few)]
    likely = [at for at in words if at in few and is_named(table.label(at), LIKELY_KINDS) and not has_value]
    for found in ([at for at in named if at in weighed], weighed, named, likely):
        varied = [at for at in found if len(set(table.cells(at))) > 1] or found
        if len(varied) == 1:
            return varied[0]
        if varied:
            rivals = " and ".join(repr(table.label(at)) for at in varied)
            choices = " or ".join(roles.advice(event=at) for at in varied)
            doubt = f"The columns {rivals} could each be the kind of event. Give {choices}."
            if reading.clues.asks_for_target or options.values:
                raise RatinglabError(doubt)
            reading.warn(doubt)
            break
    return None


def _amount_column(roles: Roles) -> int | None:
    table = roles.table
    numeric = [at for at in roles.spare() if not any(map(is_word, table.cells(at)))]
    for names in (COUNTS, MORE_COUNTS, AMOUNTS):
        # Nested fields are many, and a `duration` or an `amount` among them is seldom how much of the item.
        found = [at for at in numeric if at < table.flat_width and is_named(table.label(at), names)]
        if found:
            return found[0]
    return next((at for at in numeric if is_named(table.last_name(at), QUANTITIES)), None)
