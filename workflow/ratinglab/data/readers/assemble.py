"""From rows to a dataset: ids coded in sorted order, events sorted, and repeated pairs accounted for."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ratinglab.data.dataset import PLAIN_INTEGER, Dataset
from ratinglab.data.log import AMOUNT, HELD_OUT, KIND, TIME, opens_pair
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Bools, Ints, Ratings
from ratinglab.data.readers import kinds as event_kinds
from ratinglab.data.readers.coded import Coded
from ratinglab.data.readers.layout import Reading
from ratinglab.data.readers.names import WEIGHTS, is_named
from ratinglab.data.readers.rows import Rows
from ratinglab.data.readers.wide import BY_POSITION
from ratinglab.data.scale import DeclaredScale
from ratinglab.errors import RatinglabError


def assemble(files: list[Rows], options: ReadOptions) -> Dataset:
    """One dataset from a main file and, if there is a second, its test file.

    `files` is emptied, so that each column's memory is freed as soon as it has been sorted.
    """
    readings = [rows.reading for rows in files]
    if len({reading.signal for reading in readings}) > 1:
        raise RatinglabError("One file holds ratings and the other counts. Give --signal or --columns.")
    if len({tuple(reading.columns.values()) for reading in readings}) > 1 and options.layout == "wide":
        _refuse_unlike_matrices(readings)
    why_no_times = next((rows.why_no_times for rows in files if rows.times is None), "")
    with ThreadPoolExecutor(2) as pool:
        sides = ([rows.users for rows in files], [rows.items for rows in files])
        (users, user_ids), (items, item_ids) = pool.map(_sorted_codes, sides)
    values, main_rows = _joined([rows.values for rows in files]), len(files[0].values)
    columns = {} if why_no_times else {TIME: _joined([rows.times for rows in files])}
    log_columns, kinds = _kinds_and_amounts(files)
    columns |= log_columns
    needs_target = readings[0].clues.asks_for_target and event_kinds.are_several(files[0].kinds) and not options.values
    files.clear()
    del sides, log_columns

    readings[0].warnings += [*_suspect_ids("user", user_ids), *_suspect_ids("item", item_ids)]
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
    with ThreadPoolExecutor(2) as pool:
        values, items, *others = pool.map(partial(np.take, indices=order), (values, items, *columns.values()))
    columns = dict(zip(columns, others, strict=True)) | ({HELD_OUT: order >= main_rows} if len(readings) > 1 else {})
    del others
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
        kind_values=event_kinds.values_by_kind(kinds, options, readings[0]),
        needs_target=needs_target,
    )
    if has_repeats:
        dataset = _account_for_repeats(dataset, options, readings[0])
    return replace(dataset, readings=[reading.account() for reading in readings])


def _kinds_and_amounts(files: list[Rows]) -> tuple[dict[str, Any], list[str]]:
    """Those columns, and the names of the kinds. Without kinds, the values are the amounts."""
    if not any(rows.kinds for rows in files):
        return {}, []
    codes, names = event_kinds.shared_codes(
        [rows.kinds or event_kinds.all_one_kind(len(rows.values)) for rows in files]
    )
    if all(rows.amounts is None for rows in files):
        return {KIND: codes}, names
    amounts = [np.ones(len(rows.values)) if rows.amounts is None else rows.amounts for rows in files]
    return {KIND: codes, AMOUNT: _joined(amounts)}, names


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


def _suspect_ids(role: str, ids: list[str]) -> Iterator[str]:
    """Ids are never merged or mended, but the marks of a spreadsheet or a typist are pointed out."""
    folded = pc.utf8_normalize(pc.utf8_lower(pa.array(ids, pa.string())), "NFKC")
    if twins := len(ids) - pc.count_distinct(pc.replace_substring_regex(folded, r"\.0$", "")).as_py():
        yield f"{twins:,} {role} id(s) differ from another only in case, Unicode form or a final .0, and stay apart."
    if rounded := folded.filter(pc.match_substring_regex(folded, r"^\d\.\d+e\+\d+$")):
        yield f"{len(rounded):,} {role} id(s), such as {rounded[0]}, look like long numbers that were rounded."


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
    ties = () if ties_by_line else (dataset.columns.get(AMOUNT), dataset.columns.get(KIND), events.values)
    keys = (*ties, times, _pairs_by_file(dataset))
    order = np.lexsort([key for key in keys if key is not None])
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
