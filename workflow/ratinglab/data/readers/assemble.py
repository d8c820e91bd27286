"""From rows to a dataset: ids coded in sorted order, events sorted, and repeated pairs accounted for."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from ratinglab.data.dataset import Dataset, are_plain_integers, opens_pair
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Bools, Ints, Ratings
from ratinglab.data.readers.rows import Coded, Rows
from ratinglab.data.scale import DeclaredScale
from ratinglab.errors import RatinglabError


def assemble(files: list[Rows], options: ReadOptions) -> Dataset:
    """One dataset from a main file and, if there is a second, its test file."""
    reading = files[0].reading
    if any(rows.reading.signal != reading.signal for rows in files):
        raise RatinglabError("One file holds ratings and the other counts. Give --signal or --columns.")
    users, user_ids = _sorted_codes([rows.users for rows in files])
    items, item_ids = _sorted_codes([rows.items for rows in files])
    order = _pair_order(users, items, len(user_ids), len(item_ids))
    offsets = np.concatenate([[0], np.cumsum(np.bincount(users, minlength=len(user_ids)))])
    del users
    events = Ratings(offsets, items[order], _joined([rows.values for rows in files])[order], len(item_ids))
    del items
    why_no_times = next((rows.why_no_times for rows in files if rows.times is None), "")
    dataset = Dataset(
        events,
        user_ids,
        item_ids,
        DeclaredScale(options.scale, options.like, counts=reading.signal == "counts"),
        duplicates=None,
        times=None if why_no_times else _joined([rows.times for rows in files])[order],
        why_no_times=why_no_times,
        held_out=order >= len(files[0].values) if len(files) > 1 else None,
        readings=[],
    )
    del order
    if not opens_pair(events.pairs()).all():
        dataset = _account_for_repeats(dataset, options, reading.warnings)
    return replace(dataset, readings=[asdict(rows.reading) for rows in files])


def _joined(arrays: list[Any]) -> Any:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)  # one file is not copied


def _sorted_codes(columns: list[Coded]) -> tuple[Ints, list[str]]:
    distinct = list({spelling for column in columns for spelling in column.spellings})
    ids = sorted(distinct, key=int) if are_plain_integers(distinct) else sorted(distinct)
    code_of = {spelling: code for code, spelling in enumerate(ids)}
    recoded = [np.array([code_of[text] for text in column.spellings], np.int32)[column.codes] for column in columns]
    return _joined(recoded), ids


def _pair_order(users: Ints, items: Ints, n_users: int, n_items: int) -> Ints:
    """The rows by user, then item, then line."""
    keys = users.astype(np.int64)
    keys *= n_items
    keys += items
    row_bits = len(keys).bit_length()
    if (n_users * n_items).bit_length() + row_bits > 63:
        return np.argsort(keys, kind="stable")
    # Sorting keys that carry their row number is several times as fast as an argsort.
    keys <<= row_bits
    keys |= np.arange(len(keys), dtype=np.uint32)
    keys.sort()
    keys &= (1 << row_bits) - 1
    return keys


def _account_for_repeats(dataset: Dataset, options: ReadOptions, warnings: list[str]) -> Dataset:
    counts = dataset.declared.counts
    policy = options.duplicates or ("sum" if counts else "latest")
    if policy == "sum" and not counts:
        raise RatinglabError("--duplicates sum would leave the rating scale. It is for --signal counts.")
    if policy not in ("first", "last"):
        dataset = _by_time_within_pairs(dataset)
    repeats = ~opens_pair(_pairs_by_file(dataset))
    if in_both := np.count_nonzero(~opens_pair(dataset.events.pairs()) & ~repeats):
        warnings.append(f"{in_both:,} user and item pair(s) are in both the training and the test file.")
    if policy in ("latest", "mean", "max") and not counts:
        copies = repeats & _as_previous(dataset.events.values) & _as_previous(dataset.times)
        if copies.any():
            warnings.append(f"Merged {np.count_nonzero(copies):,} duplicate row(s) that are exact copies.")
            dataset, repeats = dataset.select(~copies), repeats[~copies]
    if policy == "latest":
        _refuse_undecided(dataset, repeats)
    if repeats.any():
        warnings.append(
            f"{np.count_nonzero(repeats):,} duplicate row(s) repeat a user and item: took the {policy} value."
        )
    return replace(dataset, duplicates=policy)


def _pairs_by_file(dataset: Dataset) -> Ints:
    return dataset.events.pairs() * 2 + (0 if dataset.held_out is None else dataset.held_out)


def _as_previous(values: Any) -> Bools:
    return np.True_ if values is None else ~opens_pair(values)  # type: ignore[return-value]


def _by_time_within_pairs(dataset: Dataset) -> Dataset:
    events, times = dataset.events, dataset.times
    order = np.lexsort([events.values, *([] if times is None else [times]), _pairs_by_file(dataset)])
    return replace(
        dataset, events=events.with_values(events.values[order]), times=None if times is None else times[order]
    )


def _refuse_undecided(dataset: Dataset, repeats: Bools) -> None:
    """The latest rating wins, so two that differ must not both be the latest."""
    is_last = np.append(~repeats[1:], True)
    undecided = repeats & is_last & _as_previous(dataset.times) & ~_as_previous(dataset.events.values)
    if undecided.any():
        events, row = dataset.events, int(undecided.argmax())
        user, item = dataset.user_ids[events.users()[row]], dataset.item_ids[events.items[row]]
        raise RatinglabError(
            f"{np.count_nonzero(undecided):,} pair(s) have different ratings, such as user {user!r} and item "
            f"{item!r} ({events.values[row - 1]:g} and {events.values[row]:g}), and none is the latest: "
            f"{dataset.why_no_times or 'their times are equal.'} Choose --duplicates first, last, mean or max."
        )
