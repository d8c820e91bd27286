"""From a column for each role to events: ids, values, kinds and times, with errors that name the line."""

from dataclasses import dataclass, replace
from typing import Any, Literal
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ratinglab.data.log import ONE_KIND, REVERSAL, TIME
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Bools, Floats
from ratinglab.data.readers import outliers, plausible
from ratinglab.data.readers.columns import COUNTS, MORE_COUNTS, Column, further_columns, is_named
from ratinglab.data.readers.format import (
    LARGEST_VALUE,
    NUMBER,
    SPREADSHEET_ERRORS,
    WHOLE_ID,
    Cell,
    Format,
    among,
    as_number,
    as_text,
    is_grouped,
    looks_missing,
    signed,
)
from ratinglab.data.readers.plausible import leave_out
from ratinglab.data.readers.roles import Reading
from ratinglab.data.readers.rows import BadSpelling, Coded, Places, read_columns
from ratinglab.data.readers.tables import is_text
from ratinglab.data.readers.times import NoTimes, read_times, spelled
from ratinglab.errors import RatinglabError, advice

NO_KIND = "(empty)"
NO_ID = ("(not set)", "(none)", "null", "NULL", "None", "undefined", "\\N", "NA", "N/A", "nan", "NaN", "<NA>")
TOTALS = ("Total", "TOTAL", "total", "Totals", "Grand Total", "Sum", "Average", "Mean", "All")

_SAMPLE_ROWS = 5
_MOST_KINDS = 10_000
_MOST_LISTED = 12
_OPINIONS = dict.fromkeys(["up", "yes", "y", "true", "like", "liked", "positive"], 1) | dict.fromkeys(
    ["down", "no", "n", "false", "dislike", "disliked", "negative"], 0
)


@dataclass(frozen=True)
class Events:
    """One file's events, in the file's order."""

    users: Coded
    items: Coded
    values: Floats
    columns: dict[str, Floats]  # the times, and any further columns
    why_no_times: str
    reading: Reading
    kinds: Coded | None = None  # of a log with a column of kinds, or with reversals
    amounts: Floats | None = None  # their sizes, in a log with a column of amounts or counts

    def select(self, keep: Bools) -> "Events":
        return replace(
            self,
            users=self.users.select(keep),
            items=self.items.select(keep),
            values=self.values[keep],
            columns={role: column[keep] for role, column in self.columns.items()},
            kinds=self.kinds and self.kinds.select(keep),
            amounts=None if self.amounts is None else self.amounts[keep],
        )


def read_events(source: Any, options: ReadOptions, reading: Reading) -> Events:
    fields, places = read_columns(source, options, reading)
    users, items = (replace(fields[role], spellings=plain_ids(fields[role].spellings)) for role in ("user", "item"))
    kinds, ratings = fields.get("event"), fields.get("rating")
    numbers = ratings or fields.get("amount")
    no_data = _rows_without_ids({"user": users, "item": items}, ratings, places, options, reading)
    if no_data is not None:
        users, items = users.blanked(no_data), items.blanked(no_data)
        kinds, numbers = (one and one.blanked(no_data) for one in (kinds, numbers))
    keep = ~(users.is_empty() & items.is_empty())  # blank rows are passed over
    if kinds is not None:
        keep = _rows_with_kinds(kinds, keep | ~kinds.is_empty(), places, options, reading)
    if numbers is None:
        values = np.ones(places.rows)
    else:
        if reading.order_assumed:
            plausible.check_order(users, items, numbers, options, reading)
        values = _values(numbers, places, options, reading)
        keep = _rated_rows(numbers, values, keep if kinds else keep | ~numbers.is_empty(), places, options, reading)
    keep = _rows_with_ids({"user": users, "item": items}, keep, places, reading)
    if not keep.any():
        cause = "row lacks a user or an item" if reading.skipped == places.rows else "rating is empty or unrated"
        raise RatinglabError(f"{reading.file} has no rows left: every {cause}.")
    columns, why_no_times = {}, ""
    try:
        columns[TIME], keep = read_times(fields.pop("time", None), keep, places, options, reading)
    except NoTimes as reason:
        why_no_times = str(reason)
    if not options.keep_outliers:
        keep = outliers.without_crawlers(users, columns.get(TIME), keep, reading)
        if TIME in columns:
            keep = outliers.without_late_rows(columns[TIME], users, keep, places, reading)
        if reading.signal == "counts" and numbers is not None:
            values = outliers.with_usual_amounts(values, keep, places, reading)
    np.clip(values, -LARGEST_VALUE, LARGEST_VALUE, out=values)
    for column in further_columns():
        if column.role in fields:
            columns[column.role] = _further(column, fields[column.role].blanked(~keep), places, options, reading)
    plausible.check_items(items, places, options, reading)
    events = Events(users, items, values, columns, why_no_times, reading)
    if reading.signal == "counts":
        events = _as_log(events, kinds, numbers is not None, keep, places, options)
    if not keep.all():
        events = events.select(keep)
    elif events.kinds:
        events = replace(events, kinds=events.kinds.select(keep))  # without the kinds that only reversals had
    reading.sample = [_sample_row(events, row) for row in range(min(len(events.values), _SAMPLE_ROWS))]
    return events


def plain_ids(ids: pa.Array) -> pa.Array:
    """`plain_id` for a column. Beside ids such as 35.1, an id such as 35.0 stays as it is."""
    if not pc.any(pc.match_substring(ids, ".0")).as_py():
        return ids
    if pc.any(pc.match_substring_regex(ids, r"^-?\d+\.\d*[1-9]\d*$")).as_py():
        return ids
    return pc.replace_substring_regex(ids, WHOLE_ID, r"\1")


def _rows_without_ids(
    sides: dict[str, Coded], ratings: Coded | None, places: Places, options: ReadOptions, reading: Reading
) -> Bools | None:
    """Those that `skip_empty` or `unrated` name, or None if there are none."""
    marked = [rows for role, ids in sides.items() for rows in _marks(role, ids, ratings, places, options, reading)]
    if options.skip_empty:
        empty = {role: ids.is_empty() for role, ids in sides.items()}
        if (either := empty["user"] | empty["item"]).any():
            reading.skipped = int(np.count_nonzero(either))
            which = " and ".join(
                f"{np.count_nonzero(rows):,} with no {role}" for role, rows in empty.items() if rows.any()
            )
            reading.warn(f"Left out {reading.skipped:,} of {places.rows:,} rows: {which}.")
            marked.append(either)
    return np.logical_or.reduce(marked) if marked else None


def _marks(
    role: str, ids: Coded, ratings: Coded | None, places: Places, options: ReadOptions, reading: Reading
) -> list[Bools]:
    """The rows of each error, total or placeholder that is called unrated. Others are pointed out."""
    marked = []
    suspects = pc.is_in(ids.spellings, pa.array([*SPREADSHEET_ERRORS, *TOTALS, *NO_ID]))
    for index in pc.indices_nonzero(suspects).to_pylist():
        name, rows = ids.spellings[index].as_py(), ids.codes == index
        # Without --skip-empty, `--unrated NA` speaks of ratings, and a user may be called NA.
        if among([name], options.unrated, None)[0] and (name not in NO_ID or options.skip_empty):
            marked.append(rows)
        elif name in TOTALS:
            if rows[-1]:
                reading.warn(f"The last {role} is {name!r}. If it sums up the others, give {leave_out([name])}.")
        elif name in NO_ID:
            if np.count_nonzero(rows) > 1:
                reading.warn(
                    f"{np.count_nonzero(rows):,} rows have the {role} {name!r}, and count as one {role}. If it means "
                    f"that there is none, give {leave_out([name], '--skip-empty')}."
                )
        elif (rated := rows if ratings is None else rows & ~ratings.is_empty()).any():
            raise RatinglabError(
                f"{places.of_first(rated)}: the {role} is {name!r}, a spreadsheet's error and no id. "
                f"Mend the {rated.sum():,} such row(s), or leave them out with {leave_out([name])}."
            )
    return marked


def _rows_with_ids(sides: dict[str, Coded], keep: Bools, places: Places, reading: Reading) -> Bools:
    for role, ids in sides.items():
        if (empty := ids.is_empty() & keep).any() and reading.may_set_aside(empty):
            reading.set_aside(empty, f"with no {role}, first {places.of_first(empty)}.")
            keep = keep & ~empty
        elif empty.any():
            fuller = reading.clues.fuller_ids.get(role)
            raise RatinglabError(
                f"{places.of_first(empty)}: the {role} is empty, as in {np.count_nonzero(empty):,} of {places.rows:,} "
                f"rows. {f'For a fuller column, give {fuller}. ' if fuller else ''}"
                "To leave such rows out, give `--skip-empty`."
            )
    return keep


def _values(coded: Coded, places: Places, options: ReadOptions, reading: Reading) -> Floats:
    """Ratings, counts or signed amounts. NaN where a row has none."""
    is_amount, cells = "amount" in reading.columns, coded.cells()
    if is_amount:
        cells = _plain_amounts(cells, options, reading)
    if "event" in reading.columns:  # `values` are for the kinds
        options = options.model_copy(update={"values": {}})
    elif options.values:
        reading.clues.values_met |= {as_text(cell).casefold() for cell in cells}
    try:
        numbers = _parse_numbers(cells, coded, places, options, reading)
        _check_range(numbers, cells, options, reading)
    except BadSpelling as bad:
        what = "amount" if is_amount else "count" if reading.signal == "counts" else "rating"
        raise RatinglabError(places.explain(bad, coded, what)) from None
    values = numbers.take(coded.codes)
    plausible.check_values(numbers, coded.tally(), lambda value: places.of_first(values == value), options, reading)
    if is_amount and "" not in options.unrated:
        values[np.array([cell == "" for cell in cells])[coded.codes]] = 1
    return values


def _plain_amounts(cells: list[Cell], options: ReadOptions, reading: Reading) -> list[Cell]:
    """A view has no quantity, and R or a database writes NA or NULL there. Such a row is an event all the same."""
    pairs = list(zip(cells, among(cells, options.unrated, options.decimal), strict=True))
    marks = {cell for cell, unrated in pairs if isinstance(cell, str) and looks_missing(cell) and not unrated}
    if marks := marks - set(SPREADSHEET_ERRORS):
        reading.warn(f"Took the amount {' and '.join(map(repr, sorted(marks)))} as empty, which counts as 1.")
    return [cell if unrated else "" if cell in marks else signed(cell) for cell, unrated in pairs]


def _parse_numbers(cells: list[Cell], coded: Coded, places: Places, options: ReadOptions, reading: Reading) -> Floats:
    """The number for each distinct cell, or NaN for one that is empty or unrated."""
    unrated = among(cells, options.unrated, options.decimal)
    cells = ["" if left_out else cell for cell, left_out in zip(cells, unrated, strict=True)]
    if is_text(coded.spellings):
        reading.clues.decimal = options.decimal or _decimal_mark(list(map(str, cells)), reading.signal == "counts")
    numbers, words = np.full(len(cells), np.nan), []
    for index, cell in enumerate(cells):
        number = options.values.get(as_text(cell).casefold()) if options.values else None
        number = as_number(cell, options.decimal) if number is None else number
        if number is not None:
            numbers[index] = number + 0.0  # turns -0 into 0
        elif cell != "":
            words.append(index)
    if words and reading.may_set_aside(rows := np.isin(coded.codes, words)):
        reading.set_aside(rows, f"whose value is no finite number, first {places.of_first(rows)}.")
    elif words:
        commonest_first = [as_text(cells[k]) for k in np.array(words)[np.argsort(-coded.tally()[words], kind="stable")]]
        remedy = _for_words(commonest_first, not np.isnan(numbers).all(), options, "event" not in reading.columns)
        raise BadSpelling(words[0], f"is not a finite number. {remedy}")
    return numbers


def _decimal_mark(spellings: list[str], counts: bool) -> Literal[".", ","]:
    """1,234 may be a thousand or one and a bit, unless another value, such as 3,5, settles it."""
    for mark in ",." if counts else ",":
        marked = [k for k, spelling in enumerate(spellings) if mark in spelling]
        if marked and all(is_grouped(spellings[k], mark) for k in marked):
            other = "." if mark == "," else ","
            remedy = f"Give `--decimal {other}` if it marks thousands, or `--decimal {mark}` if it marks decimals"
            raise BadSpelling(marked[0], f"has a mark that could mean two things. {remedy}")
    return "," if any("," in spelling and NUMBER.fullmatch(spelling) for spelling in spellings) else "."


def _for_words(words: list[str], has_numbers: bool, options: ReadOptions, maps_words: bool) -> str:
    if len(words) > _MOST_LISTED:
        return f"Its column holds {len(words):,} such words. If it is the wrong one, choose another with --columns"
    if missing := [word for word in words if looks_missing(word)]:
        return f"If it marks a row with no value, leave those out with {leave_out(missing)}"
    if not maps_words:
        return f"Mend such rows, or leave them out with {leave_out(words)}"
    folded = list(dict.fromkeys(word.casefold() for word in words))
    numbers: dict[str, object] = {word: f"{number:g}" for word, number in options.values.items()}
    numbers |= {word: _OPINIONS.get(word, "NUMBER") if not has_numbers else "NUMBER" for word in folded}
    as_map = advice("--values", ",".join(f"{word}={number}" for word, number in numbers.items()))
    if has_numbers:
        return f"Leave out such rows with {leave_out(words)}, or give a number to each word, as in {as_map}"
    return f"Words need a map, as in {as_map}"


def _check_range(numbers: Floats, cells: list[Cell], options: ReadOptions, reading: Reading) -> None:
    def refuse(bad: Bools, reason: str, more: str = "") -> None:
        if bad.any():
            remedy = leave_out([as_text(cells[k]) for k in np.flatnonzero(bad)])
            raise BadSpelling(int(bad.argmax()), f"{reason}. To leave out such rows, give {remedy}{more}")

    low, high = options.scale or (-np.inf, np.inf)
    refuse((numbers < low) | (numbers > high), f"is outside the scale, {low:g} to {high:g}")
    name, roles = reading.columns.get("rating"), reading.clues.roles
    if reading.signal == "counts" and name and not is_named(name, COUNTS, MORE_COUNTS):
        as_amount = roles and roles.advice(amount=roles.positions["rating"], rating=None)
        more = f". If they are returns or refunds, give {as_amount}" if as_amount else ""
        refuse(numbers < 0, "is negative, which a count cannot be", more)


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


def _further(column: Column, coded: Coded, places: Places, options: ReadOptions, reading: Reading) -> Floats:
    cells, numbers = coded.cells(), []
    try:
        spellings = [cell for cell in cells if isinstance(cell, str)]
        if (mark := options.decimal or _decimal_mark(spellings, counts=False)) == ",":
            reading.clues.decimal = mark
    except BadSpelling as bad:
        raise RatinglabError(places.explain(bad, coded, column.role)) from None
    form = Format(time=reading.clues.time, decimal=mark)
    for index, cell in enumerate(cells):
        try:
            numbers.append(column.value(form, cell))
        except RatinglabError as error:
            raise RatinglabError(f"{places.of_first(coded.codes == index)}: the {column.role} {error}") from None
    return np.array(numbers, dtype=np.float64)[coded.codes]


def _rows_with_kinds(kinds: Coded, keep: Bools, places: Places, options: ReadOptions, reading: Reading) -> Bools:
    """Without the kinds that are called unrated, and without the empty ones if each kind must have a weight."""
    unrated = among(kinds.spellings.to_pylist(), options.unrated, options.decimal)[kinds.codes] & keep
    reading.unrated += int(np.count_nonzero(unrated))
    keep = keep & ~unrated
    if options.values and NO_KIND not in options.values and (empty := kinds.is_empty() & keep).any():
        reading.warn(f"Left out {empty.sum():,} row(s) with no kind of event, first {places.of_first(empty)}.")
        keep = keep & ~empty
    if options.values and reading.clues.is_later:
        names = (normalize("NFC", name) or NO_KIND for name in kinds.spellings.to_pylist())
        unweighed = np.array([_weight(name, options, reading) is None for name in names])[kinds.codes] & keep
        if unweighed.any() and reading.may_set_aside(unweighed):
            reading.set_aside(unweighed, f"of a kind that has no weight, first {places.of_first(unweighed)}.")
            keep = keep & ~unweighed
    return keep


def _as_log(
    events: Events, named: Coded | None, has_amounts: bool, keep: Bools, places: Places, options: ReadOptions
) -> Events:
    """From signed amounts as the values, to kinds, sizes, and what each event weighs."""
    amounts, reading = events.values, events.reading
    kinds = _with_reversals(named, amounts, options, reading)
    if kinds is None:
        return replace(events, amounts=amounts if has_amounts else None)
    if (reversals := (amounts < 0) & keep).any():
        plausible.point_out_reversals(amounts[reversals], reading)
    sizes = np.abs(amounts)
    values = _weights(kinds, keep, places, options, reading)[kinds.codes] * sizes + 0.0  # never -0
    return replace(events, values=values, kinds=kinds, amounts=sizes if has_amounts else None)


def _with_reversals(kinds: Coded | None, amounts: Floats, options: ReadOptions, reading: Reading) -> Coded | None:
    """Each row's kind, with the reversals as one of their own. None if the log has neither kinds nor reversals."""
    if kinds is not None and len(kinds.spellings) > _MOST_KINDS:
        too_many = f"{reading.columns['event']!r} has {len(kinds.spellings):,} different values, so it holds no kinds"
        if options.values or (reading.clues.roles and "event" in reading.clues.roles.given):
            raise RatinglabError(f"{reading.file}: {too_many} of event. Name the right column with --columns.")
        reading.warn(f"{too_many} of event, and is ignored.")
        reading.ignored.append(reading.columns.pop("event"))
        kinds = None
    reversals = amounts < 0
    if kinds is None and not reversals.any() and not options.values.keys() & {ONE_KIND, REVERSAL}:
        return None
    kinds = kinds or all_one_kind(len(amounts))
    names = [normalize("NFC", name) or NO_KIND for name in kinds.spellings.to_pylist()]
    return Coded(np.where(reversals, np.int32(len(names)), kinds.codes), pa.array([*names, REVERSAL]))


def all_one_kind(rows: int) -> Coded:
    return Coded(np.zeros(rows, dtype=np.int32), pa.array([ONE_KIND]))


def _weights(kinds: Coded, keep: Bools, places: Places, options: ReadOptions, reading: Reading) -> Floats:
    """What each spelling weighs for an amount of 1."""
    names, is_met = kinds.spellings.to_pylist(), Coded(kinds.codes[keep], kinds.spellings).tally() > 0
    by_name = [_weight(name, options, reading) for name in names]
    reading.clues.values_met |= {name.casefold() for name, met in zip(names, is_met, strict=True) if met}
    if lacking := [k for k, weight in enumerate(by_name) if weight is None and is_met[k]]:
        words = list({names[k].casefold(): names[k] for k in lacking}.values())[:_MOST_LISTED]
        entries = [f"{word}={number:g}" for word, number in options.values.items()] + [f"{w}=NUMBER" for w in words]
        raise RatinglabError(
            f"{places.of_first((kinds.codes == lacking[0]) & keep)}: --values has no weight for the kind "
            f"{names[lacking[0]]!r}. Give every kind one, which may be 0 or negative, as in "
            f"{advice('--values', ','.join(entries))}; or leave such rows out with {leave_out(words)}. "
            "A log can also be read with no weights at all."
        )
    return np.array([weight or 0.0 for weight in by_name])


def _weight(name: str, options: ReadOptions, reading: Reading) -> float | None:
    folded = name.casefold()
    if folded in options.values:
        return options.values[folded]
    if folded == REVERSAL:
        return 0
    if not options.values or "event" not in reading.columns:
        return 1
    return as_number(name, options.decimal) if reading.clues.kinds_may_be_weights else None


def values_by_kind(names: list[str], options: ReadOptions, reading: Reading) -> dict[str, float]:
    if not options.values or ("event" not in reading.columns and not options.values.keys() & {ONE_KIND, REVERSAL}):
        return {}
    by_name = {name: _weight(name, options, reading) for name in names}
    return {name: float(1 if weight is None else weight) for name, weight in by_name.items()}


def _sample_row(events: Events, row: int) -> dict[str, Any]:
    time = spelled(events.columns[TIME][row]) if TIME in events.columns else None
    user, item = (ids.spellings[ids.codes[row]].as_py() for ids in (events.users, events.items))
    sample = {"user": user, "item": item, "value": float(events.values[row]), "time": time}
    if events.kinds:
        sample["event"] = events.kinds.spellings[events.kinds.codes[row]].as_py()
        sample |= {} if events.amounts is None else {"amount": float(events.amounts[row])}
    return sample
