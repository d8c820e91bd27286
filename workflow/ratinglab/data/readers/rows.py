"""From chunks to columns of ids and numbers, with errors that name the line."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Bools, Floats
from ratinglab.data.readers import kinds as event_kinds
from ratinglab.data.readers import missing_ids, plausible
from ratinglab.data.readers.chunks import Chunk, past_limit
from ratinglab.data.readers.coded import Coded, Column
from ratinglab.data.readers.layout import Reading
from ratinglab.data.readers.names import COUNTS, MORE_COUNTS, ROLES, SPREADSHEET_ERRORS, is_named, looks_missing
from ratinglab.data.readers.numbers import BadSpelling, among, parse_values, plain_amount
from ratinglab.data.readers.places import Places
from ratinglab.data.readers.time_column import read_times, spelled
from ratinglab.errors import RatinglabError

_SAMPLE_ROWS = 5


@dataclass(frozen=True)
class Rows:
    """One file's rows, in the file's order."""

    users: Coded
    items: Coded
    values: Floats
    times: Floats | None
    why_no_times: str
    reading: Reading
    kinds: Coded | None = None  # of a log with a column of kinds, or with reversals
    amounts: Floats | None = None  # their sizes, in a log with a column of amounts or counts

    def select(self, keep: Bools) -> "Rows":
        return replace(
            self,
            users=self.users.select(keep),
            items=self.items.select(keep),
            values=self.values[keep],
            times=None if self.times is None else self.times[keep],
            kinds=self.kinds and self.kinds.select(keep),
            amounts=None if self.amounts is None else self.amounts[keep],
        )


def collect(chunks: Iterable[Chunk], options: ReadOptions, reading: Reading) -> Rows:
    fields, places = _gathered(chunks, options, reading)
    users, items, kinds, numbers = fields["user"], fields["item"], fields["event"], fields["rating"] or fields["amount"]
    no_data = missing_ids.rows_to_leave_out({"user": users, "item": items}, fields["rating"], places, options, reading)
    if no_data is not None:
        users, items, kinds, numbers = (one and one.blanked(no_data) for one in (users, items, kinds, numbers))
    keep = ~(users.is_empty() & items.is_empty())  # blank rows are passed over
    if kinds is not None:
        keep = event_kinds.rows_to_keep(kinds, keep | ~kinds.is_empty(), places, options, reading)
    if numbers is None:
        values = np.ones(places.rows)
    else:
        if reading.order_assumed:
            plausible.check_order(users, items, numbers, options, reading)
        values = _values(numbers, places, options, reading)
        keep = _rated_rows(numbers, values, keep if kinds else keep | ~numbers.is_empty(), places, options, reading)
    missing_ids.refuse_empty({"user": users, "item": items}, keep, places, reading)
    if not keep.any():
        cause = "row lacks a user or an item" if reading.skipped == places.rows else "rating is empty or unrated"
        raise RatinglabError(f"{reading.file} has no rows left: every {cause}.")
    times, why_no_times = read_times(fields.pop("time"), keep, places, options, reading)
    if reading.clues.item_is_guessed:
        plausible.check_guessed_item(items, reading)
    rows = Rows(users, items, values, times, why_no_times, reading)
    if reading.signal == "counts":
        rows = _as_log(rows, kinds, numbers is not None, keep, places, options)
    if not keep.all():
        rows = rows.select(keep)
    elif rows.kinds:
        rows = replace(rows, kinds=rows.kinds.select(keep))  # without the kinds that only reversals had
    reading.sample = [_sample_row(rows, row) for row in range(min(len(rows.values), _SAMPLE_ROWS))]
    return rows


def _gathered(chunks: Iterable[Chunk], options: ReadOptions, reading: Reading) -> tuple[dict[str, Any], Places]:
    """Each role's column, or None for a role that the file does not have."""
    columns, places, empty_cells = {role: Column() for role in ROLES}, Places(), 0
    for chunk in chunks:
        empty_cells += chunk.left_out_as_empty
        if not len(chunk):
            continue
        places.add(chunk)
        if places.rows > options.max_rows:
            raise past_limit(f"The number of rows in {reading.file}", "max-rows", options.max_rows)
        for role, piece in chunk.fields.items():
            columns[role].add(piece)
    if empty_cells:
        reading.warn(
            f"--where left out {empty_cells:,} row(s) whose cell is empty. If a value is written only on the first of "
            "the lines that share it, fill it down before you choose by it."
        )
    if not places.rows:
        which = f"in which {' and '.join(options.where)}" if options.where else "of data"
        raise RatinglabError(f"{reading.file} has no rows {which}.")
    with ThreadPoolExecutor(2) as pool:
        return dict(zip(ROLES, pool.map(Column.take, columns.values()), strict=True)), places


def _values(coded: Coded, places: Places, options: ReadOptions, reading: Reading) -> Floats:
    """Ratings, counts or signed amounts. NaN where a row has none."""
    counts, clues, spellings = reading.signal == "counts", reading.clues, coded.spellings.to_pylist()
    is_amount, if_negative = "amount" in reading.columns, None
    if counts and not is_amount and not is_named(reading.columns["rating"], COUNTS, MORE_COUNTS):
        if_negative = clues.amount_advice and f". If they are returns or refunds, give {clues.amount_advice}"
    if is_amount:
        spellings = _plain_amounts(spellings, options, reading)
    maps_words = "event" not in reading.columns  # else `values` are for the kinds
    if not maps_words:
        options = options.model_copy(update={"values": {}})
    elif options.values:
        clues.values_met |= {spelling.casefold() for spelling in spellings}
    if clues.has_typed_numbers:
        options = options.model_copy(update={"decimal": "."})
    try:
        numbers = parse_values(spellings, options, counts, coded.tally, if_negative, maps_words)
    except BadSpelling as bad:
        what = "amount" if is_amount else "count" if counts else "rating"
        raise RatinglabError(places.explain(bad, coded, what)) from None
    values = numbers.take(coded.codes)
    plausible.check_values(numbers, coded.tally(), lambda value: places.of_first(values == value), options, reading)
    if is_amount and "" not in options.unrated:
        values[np.array([not spelling for spelling in spellings])[coded.codes]] = 1
    return values


def _plain_amounts(spellings: list[str], options: ReadOptions, reading: Reading) -> list[str]:
    """A view has no quantity, and R or a database writes NA or NULL there. Such a row is an event all the same."""
    unrated = among(spellings, options.unrated, options.decimal)
    marks = {one for one, left_out in zip(spellings, unrated, strict=True) if looks_missing(one) and not left_out}
    if marks := marks - set(SPREADSHEET_ERRORS):
        reading.warn(f"Took the amount {' and '.join(map(repr, sorted(marks)))} as empty, which counts as 1.")
    return [
        one if left_out else "" if one in marks else plain_amount(one)
        for one, left_out in zip(spellings, unrated, strict=True)
    ]


def _rated_rows(
    numbers: Coded, values: Floats, keep: Bools, places: Places, options: ReadOptions, reading: Reading
) -> Bools:
    """Those of `keep` that have a value. The others are counted."""
    lacking = np.isnan(values) & keep
    if lacking.any():
        empty = numbers.is_empty() & lacking
        reading.unrated += int(np.count_nonzero(lacking & ~empty))
        if empty.any() and "" not in options.unrated:
            reading.warn(f"Left out {empty.sum():,} row(s) with an empty rating, first {places.of_first(empty)}.")
    return keep & ~lacking


def _as_log(
    rows: Rows, named: Coded | None, has_amounts: bool, keep: Bools, places: Places, options: ReadOptions
) -> Rows:
    """From signed amounts as the values, to kinds, sizes, and what each event weighs."""
    signed, reading = rows.values, rows.reading
    kinds = event_kinds.of_events(named, signed, options, reading)
    if kinds is None:
        return replace(rows, amounts=signed if has_amounts else None)
    if (reversals := (signed < 0) & keep).any():
        reading.clues.asks_for_target = True
        plausible.point_out_reversals(signed[reversals], reading)
    sizes = np.abs(signed)
    values = event_kinds.weights(kinds, keep, places, options, reading)[kinds.codes] * sizes + 0.0  # never -0
    return replace(rows, values=values, kinds=kinds, amounts=sizes if has_amounts else None)


def _sample_row(rows: Rows, row: int) -> dict[str, Any]:
    time = None if rows.times is None else spelled(rows.times[row])
    user, item = (ids.spellings[ids.codes[row]].as_py() for ids in (rows.users, rows.items))
    sample = {"user": user, "item": item, "value": float(rows.values[row]), "time": time}
    if rows.kinds:
        sample["event"] = rows.kinds.spellings[rows.kinds.codes[row]].as_py()
        sample |= {} if rows.amounts is None else {"amount": float(rows.amounts[row])}
    return sample
