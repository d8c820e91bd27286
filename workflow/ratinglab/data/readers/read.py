"""The way in: a dataset from files or tables, with ids coded, events sorted and repeated pairs accounted for."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ratinglab.data.dataset import PLAIN_INTEGER, Dataset, are_plain_integers
from ratinglab.data.log import AMOUNT, HELD_OUT, KIND, REVERSAL, opens_pair
from ratinglab.data.options import ReadOptions
from ratinglab.data.profile import Profile
from ratinglab.data.ratings import Bools, Ints, Ratings
from ratinglab.data.readers import plausible
from ratinglab.data.readers.columns import GAIN, WEIGHTS, further_columns, is_named, without_gain
from ratinglab.data.readers.containers import is_path
from ratinglab.data.readers.events import Events, all_one_kind, plain_ids, read_events, values_by_kind
from ratinglab.data.readers.format import Format
from ratinglab.data.readers.items import read_item_table, with_items
from ratinglab.data.readers.layout import BY_POSITION
from ratinglab.data.readers.roles import Clues, MissingColumn, Reading
from ratinglab.data.readers.rows import Coded, request_for
from ratinglab.data.readers.tables import TypedTable, as_arrow, in_memory, is_list, texts, whole
from ratinglab.data.scale import DeclaredScale
from ratinglab.errors import RatinglabError


def read_dataset(
    source: Any, options: ReadOptions, test: Any = None, earlier: Format | None = None, items: Any = None
) -> Dataset:
    """`source`, `test` and `items` are each a path or a table.

    Without `test`, a `test_member` is looked for in `source`. `earlier` is the format of the data that this follows. It
    settles what this data leaves open. A column for the gain that the events lack is looked for among the `items`.
    """
    if items is None:
        return _read_events(source, options, test, earlier)
    columns, lacking = options.columns or [], None
    try:
        dataset = _read_events(source, options, test, earlier)
    except MissingColumn as error:
        if without_gain(columns) == columns:
            raise
        without = options.model_copy(update={"columns": without_gain(columns) or None})
        dataset, lacking = _read_events(source, without, test, earlier), error
    table = read_item_table(items, dataset.format, options.encoding)
    dataset = with_items(dataset, table)
    dataset.readings[0]["warnings"] += table.warnings
    if lacking is None:
        return dataset
    name = next(entry for entry in columns if entry not in without_gain(columns)).partition("=")[2]
    if (numbers := table.numbers(name)) is None:
        raise MissingColumn(f"{lacking} The table of items has none either.")
    gains = dict(zip(table.ids, numbers.tolist(), strict=True))
    by_item = np.array([gains.get(item, np.nan) for item in dataset.item_ids])
    return replace(dataset, columns=dataset.columns | {GAIN: by_item[dataset.events.items]})


def _read_events(source: Any, options: ReadOptions, test: Any, earlier: Format | None) -> Dataset:
    sources = [(source, options)]
    if test is not None or options.test_member:
        test_options = options.model_copy(update={"member": options.test_member or options.member})
        sources.append((source if test is None else test, test_options))
    is_later, earlier = earlier is not None, earlier or Format()
    time = replace(earlier.time, pattern=options.date_format or earlier.time.pattern)
    names = [Path(one).name if is_path(one) else "the DataFrame" for one, _ in sources]
    readings = [
        Reading(name, clues=Clues(earlier, is_later, time=time, decimal=options.decimal or earlier.decimal))
        for name in names
    ]
    try:
        files = [read_events(*one, reading) for one, reading in zip(sources, readings, strict=True)]
        if test is None and options.test_member:
            _refuse_same_member(readings, options.test_member)
        plausible.check_options(readings, options)
        return _assemble(files, options)
    except RatinglabError as error:
        warnings = [f"Warning: {reading.file}: {warning}" for reading in readings for warning in reading.warnings]
        error.args = ("\n".join([str(error), *dict.fromkeys(warnings)]),)
        raise


def _refuse_same_member(readings: list[Reading], test_member: str) -> None:
    main, test = readings
    if main.format == test.format and (not main.members or set(main.members) & set(test.members)):
        raise RatinglabError(
            f"{main.file} has no test ratings {test_member!r} apart from its training ratings. "
            "In an archive, folder or workbook, name the two with --member and --test-member."
        )


def _assemble(files: list[Events], options: ReadOptions) -> Dataset:
    """One dataset from a main file and, if there is a second, its test file.

    `files` is emptied, so that each column's memory is freed as soon as it has been sorted.
    """
    readings = [rows.reading for rows in files]
    if len({reading.signal for reading in readings}) > 1:
        raise RatinglabError("One file holds ratings and the other counts. Give --signal or --columns.")
    if len({tuple(reading.columns.values()) for reading in readings}) > 1 and options.layout == "wide":
        _refuse_unlike_matrices(readings)
    why_no_times = next((rows.why_no_times for rows in files if rows.why_no_times), "")
    with ThreadPoolExecutor(2) as pool:
        sides = ([rows.users for rows in files], [rows.items for rows in files])
        (users, user_ids), (items, item_ids) = pool.map(_sorted_codes, sides)
    values, main_rows = _joined([rows.values for rows in files]), len(files[0].values)
    shared = [role for role in files[0].columns if all(role in rows.columns for rows in files)]
    columns = {role: _joined([rows.columns[role] for rows in files]) for role in shared}
    log_columns, kinds = _kinds_and_amounts(files)
    columns |= log_columns
    files.clear()
    del sides, log_columns

    readings[0].warnings += [*plausible.suspect_ids("user", user_ids), *plausible.suspect_ids("item", item_ids)]
    pairs = users.astype(np.int64)
    pairs *= len(item_ids)
    pairs += items
    del users
    order = _sort(pairs, len(user_ids) * len(item_ids))
    offsets, has_repeats = (
        np.searchsorted(pairs, np.arange(len(user_ids) + 1) * len(item_ids)),
        not opens_pair(pairs).all(),
    )
    del pairs
    plausible.check_users(np.diff(offsets), user_ids, readings[0])
    values = values.take(order)  # one at a time, so that each is freed before the next is copied
    items = items.take(order)
    for role in columns:
        columns[role] = columns[role].take(order)
    columns |= {HELD_OUT: order >= main_rows} if len(readings) > 1 else {}
    del order
    declared = DeclaredScale(options.scale, options.like, counts=readings[0].signal == "counts")
    events = Ratings(offsets, items, values, len(item_ids))
    dataset = Dataset(
        events=events,
        user_ids=user_ids,
        item_ids=item_ids,
        columns=columns,
        declared=declared,
        why_no_times=why_no_times,
        kinds=kinds,
        kind_values=values_by_kind(kinds, options, readings[0]),
    )
    if has_repeats:
        dataset = _account_for_repeats(dataset, options, readings[0])
    dataset = replace(dataset, readings=[reading.account(options) for reading in readings])
    dataset.readings[0]["profile"] = asdict(Profile.of(dataset))
    return dataset


def _kinds_and_amounts(files: list[Events]) -> tuple[dict[str, Any], list[str]]:
    """Those columns, and the names of the kinds. Without kinds, the values are the amounts."""
    if not any(rows.kinds for rows in files):
        return {}, []
    codes, names = _shared_codes([rows.kinds or all_one_kind(len(rows.values)) for rows in files])
    if all(rows.amounts is None for rows in files):
        return {KIND: codes}, names
    amounts = [np.ones(len(rows.values)) if rows.amounts is None else rows.amounts for rows in files]
    return {KIND: codes, AMOUNT: _joined(amounts)}, names


def _shared_codes(files: list[Coded]) -> tuple[Ints, list[str]]:
    """One code for all spellings that differ only in case, in an order that the rows' order does not change."""
    spellings = [kinds.spellings.to_pylist() for kinds in files]
    names = {name.casefold(): name for name in sorted(set().union(*spellings), reverse=True)}
    names |= {REVERSAL: REVERSAL} if REVERSAL in names else {}
    code_of = {folded: code for code, folded in enumerate(sorted(names))}
    codes = [
        np.array([code_of[name.casefold()] for name in own], dtype=np.int16)[kinds.codes]
        for own, kinds in zip(spellings, files, strict=True)
    ]
    return np.concatenate(codes), [names[folded] for folded in code_of]


def _refuse_unlike_matrices(readings: list[Reading]) -> None:
    """Ids by position mean the same in two files only if both have them, and as many."""
    for role in ("user", "item"):
        first, second = (reading.columns[role] for reading in readings)
        if first != second and (first.startswith(BY_POSITION) or second.startswith(BY_POSITION)):
            raise RatinglabError(f"The two matrices do not line up: the {role}s are {first!r} and {second!r}.")


def _joined(arrays: list[Any]) -> Any:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)  # one file is not copied


def _sorted_codes(columns: list[Coded]) -> tuple[Ints, list[str]]:
    """Ids in numeric order if all are plain integers, else in the order of their characters."""
    ids = pc.unique(pa.chunked_array([column.spellings for column in columns]))
    numeric = pc.all(pc.match_substring_regex(ids, f"^({PLAIN_INTEGER})$")).as_py()
    ids = ids.take(pc.sort_indices(ids.cast(pa.decimal128(38)) if numeric else ids))
    codes = [np.from_dlpack(pc.index_in(column.spellings, ids)).take(column.codes) for column in columns]
    return _joined(codes), ids.to_pylist()


def _sort(keys: Ints, bound: int) -> Ints:
    """Sort keys below `bound` in place, and return where each came from. Equal keys keep their order."""
    row_bits = len(keys).bit_length()
    if bound.bit_length() + row_bits > 63 or row_bits > 32:
        order = np.argsort(keys, kind="stable")
        keys.sort()
        return order
    # Sorting keys that carry their row number is several times as fast as an argsort.
    keys <<= row_bits
    keys |= np.arange(len(keys), dtype=np.uint32)
    keys.sort()
    order = keys & ((1 << row_bits) - 1)
    keys >>= row_bits
    return order


def _account_for_repeats(dataset: Dataset, options: ReadOptions, reading: Reading) -> Dataset:
    counts, warnings = dataset.declared.counts, reading.warnings
    policy = options.duplicates or ("sum" if counts else "latest")
    if policy == "sum" and not counts:
        raise RatinglabError("Adding up duplicates would leave the rating scale. For counts, give `--signal counts`.")
    if policy not in ("first", "last"):
        dataset = _by_time_within_pairs(dataset, ties_by_line=policy == "latest" and dataset.times is not None)
    is_settled = counts or options.signal or options.scale or options.duplicates
    may_be_log = not is_settled and is_named(reading.columns["rating"], WEIGHTS)
    as_log = " If each row is an event with a weight, keep them all with `--signal counts`." if may_be_log else ""
    repeats = ~opens_pair(_pairs_by_file(dataset))
    if in_both := np.count_nonzero(~opens_pair(dataset.events.pairs()) & ~repeats):
        usual = " In a log that is usual, as when a purchase follows a view." if counts else ""
        warnings.append(f"{in_both:,} user and item pair(s) are in both the training and the test file.{usual}")
    if policy in ("latest", "mean", "max") and not counts:
        copies = repeats & _as_previous(dataset.events.values) & _as_previous(dataset.times)
        if copies.any():
            warnings.append(f"Merged {np.count_nonzero(copies):,} duplicate row(s) that are exact copies.")
            dataset, repeats = dataset.select(~copies), repeats[~copies]
    if policy == "latest":
        _check_latest(dataset, repeats, warnings, as_log)
    is_log = counts and (dataset.kinds or dataset.times is not None or "rating" not in reading.columns)
    if repeats.any() and not (is_log and policy == "sum"):  # in a log, a pair is expected to have several events
        warnings.append(
            f"{np.count_nonzero(repeats):,} duplicate row(s) repeat a user and item: took the {policy} value." + as_log
        )
    return replace(dataset, duplicates=policy)


def _pairs_by_file(dataset: Dataset) -> Ints:
    return dataset.events.pairs() * 2 + (0 if dataset.held_out is None else dataset.held_out)


def _as_previous(values: Any) -> Bools:
    return np.True_ if values is None else ~opens_pair(values)  # type: ignore[return-value]


def _by_time_within_pairs(dataset: Dataset, ties_by_line: bool) -> Dataset:
    events, times = dataset.events, dataset.times
    further = [dataset.columns.get(column.role) for column in further_columns()]
    ties = () if ties_by_line else (*further, dataset.columns.get(AMOUNT), dataset.columns.get(KIND), events.values)
    order = events.order_within_users(
        *(key for key in (*ties, times, dataset.held_out, events.items) if key is not None)
    )
    columns = {name: column[order] for name, column in dataset.columns.items()}
    return replace(dataset, events=events.with_values(events.values[order]), columns=columns)


def _check_latest(dataset: Dataset, repeats: Bools, warnings: list[str], as_log: str) -> None:
    """Of two ratings at one time, the later line wins. With no times at all, the user must choose."""
    is_last = np.append(~repeats[1:], True)
    tied = repeats & is_last & _as_previous(dataset.times) & ~_as_previous(dataset.events.values)
    if not tied.any():
        return
    events, row = dataset.events, int(tied.argmax())
    user, item = dataset.user_ids[events.users()[row]], dataset.item_ids[events.items[row]]
    pairs = (
        f"{np.count_nonzero(tied):,} pair(s) have different ratings, such as user {user!r} and item {item!r} "
        f"({events.values[row - 1]:g} and {events.values[row]:g})"
    )
    if dataset.times is None:
        raise RatinglabError(
            f"{pairs}, and none is the latest: {dataset.why_no_times} Choose `--duplicates last` for the later line, "
            "`--duplicates first`, `--duplicates mean` or `--duplicates max`." + as_log
        )
    warnings.append(f"{pairs}, at the same time: the later line counts as the latest.")


def rereadable(source: Any, options: ReadOptions) -> Any:
    """The source in a form that can be read again. An Arrow stream gives its rows only once."""
    return source if is_path(source) else in_memory(source, request_for(options))


def ids_as_given(dataset: Dataset, source: Any, options: ReadOptions) -> tuple[Any, Any]:
    """pandas Indexes of the id for each user code and each item code, with the types that they came with.

    A file's ids are text. One that only a test file or a table of items has is text too, unless all are integers.
    """
    import pandas as pd  # slow to import, and only the Python API needs it

    if is_path(source):
        return pd.Index(dataset.user_ids), pd.Index(dataset.item_ids)
    given = rereadable(source, options)
    table = TypedTable(given, request_for(options), "")
    names = [name.strip() for name in table.names]

    def typed(ids: list[str], name: str) -> Any:
        if name in names:
            distinct = _distinct(table.columns[names.index(name)])
            spellings = texts(as_arrow(distinct, name))
        else:  # a matrix's header
            distinct, spellings = pd.Series(list(getattr(given, "column_names", given.columns))), pa.array(names)
        places = pc.index_in(pa.array(ids, pa.string()), plain_ids(pc.utf8_trim_whitespace(spellings)))
        if isinstance(distinct, pa.Array):
            is_plain = pa.types.is_primitive(distinct.type) and not distinct.null_count
            distinct = distinct.to_pandas() if is_plain else pd.Series(distinct.to_pylist(), dtype=object)
        if places.null_count:
            pairs, values = zip(ids, places.to_pylist(), strict=True), distinct.tolist()
            are_numbers = all(type(one) is int for one in values) and are_plain_integers(ids)
            return pd.Index(
                [values[at] if at is not None else int(text) if are_numbers else text for text, at in pairs]
            )
        return pd.Index(distinct.iloc[np.array(places)].infer_objects(), tupleize_cols=False).rename(None)

    columns = dataset.format.columns
    return typed(dataset.user_ids, columns["user"]), typed(dataset.item_ids, columns["item"])


def _distinct(column: Any) -> Any:
    """Of an Arrow or a pandas column, or of the elements of its lists."""
    if not isinstance(column, pa.Array | pa.ChunkedArray):
        has_lists = column.dtype == object and not {list, np.ndarray}.isdisjoint(map(type, column.to_numpy()))
        return (column.explode() if has_lists else column).drop_duplicates()
    column = pc.list_flatten(column) if is_list(column) else column
    try:
        return column.unique()  # all of its rows may be more text than one array holds
    except pa.ArrowNotImplementedError:
        return whole(column)


def codes_in_given_order(dataset: Dataset, source: Any, options: ReadOptions) -> tuple[Ints, Ints]:
    """The user code and the item code of each row of the dataset's source, which is read again.

    A pair that is repeated comes as often. Rows that reading leaves out, such as unrated ones, do not come.
    """
    form = dataset.format
    rows = read_events(source, options, Reading(dataset.readings[0]["file"], clues=Clues(form, True, time=form.time)))
    users, items = (
        np.array(pc.index_in(coded.spellings, pa.array(ids, pa.string())))[coded.codes]
        for coded, ids in ((rows.users, dataset.user_ids), (rows.items, dataset.item_ids))
    )
    return users, items
