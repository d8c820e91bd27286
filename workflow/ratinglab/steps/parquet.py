"""The files that pass from rule to rule, which anyone can open. They are Parquet, with the users' own ids.

A file holds all the folds of a split, numbered from 0 in the column `fold`. What only ratinglab needs is in its
metadata. Folds are written and read one at a time, so a large dataset needs the memory of one.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ratinglab.data.dataset import Dataset
from ratinglab.data.folds import Holdout, Split
from ratinglab.data.log import AMOUNT, HELD_OUT, KIND
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.data.scale import Scale
from ratinglab.errors import RatinglabError
from ratinglab.evaluation.protocols import Evaluator, Predictions
from ratinglab.evaluation.ranking import NO_ITEM, Lists
from ratinglab.files import atomic
from ratinglab.transforms.base import Training, Transform

Columns = dict[str, Any]  # NumPy arrays. `user`, `item` and `event` hold codes, which a file spells out
_METADATA = "ratinglab"
_ROWS_IN_GROUP = 2**20
_NO_ROWS = dict.fromkeys(("user", "item"), np.empty(0, dtype=np.int32))


class FoldWriter:
    def __init__(self, path: Path, dataset: Dataset) -> None:
        self._path, self._labels = path, _labels(dataset)
        self._file: Any = None
        self._facts: dict[int, dict[str, Any]] = {}

    def add(self, fold: int, columns: Columns, **facts: Any) -> None:
        """A code below 0 is written as missing."""
        self._facts[fold], count = facts, len(columns["user"])
        for first in range(0, max(count, 1), _ROWS_IN_GROUP):
            rows = {name: column[first : first + _ROWS_IN_GROUP] for name, column in columns.items()}
            for name in rows.keys() & self._labels.keys():
                rows[name] = self._labels[name].take(pa.array(rows[name], mask=rows[name] < 0))
            table = pa.table({"fold": np.full(len(rows["user"]), fold, dtype=np.int32)} | rows)
            self._file = self._file or pq.ParquetWriter(self._path, table.schema, use_dictionary=_few_values(table))
            self._file.write_table(table)

    def close(self) -> None:
        if self._file is None:
            self.add(0, _NO_ROWS)
            self._facts.clear()
        self._file.add_key_value_metadata({_METADATA: json.dumps(self._facts)})
        self._file.close()


@contextmanager
def writing(target: Path, dataset: Dataset) -> Iterator[FoldWriter]:
    with atomic(target) as path:
        yield (writer := FoldWriter(path, dataset))
        writer.close()


class FoldReader:
    def __init__(self, path: Path, dataset: Dataset) -> None:
        self._path, self._labels = path, _labels(dataset)
        try:
            self._file = pq.ParquetFile(path, read_dictionary=["user", "item"])
            facts = json.loads(self._file.metadata.metadata[_METADATA.encode()])
        except (pa.ArrowException, LookupError, TypeError):
            raise self.edited() from None
        self.facts: dict[int, dict[str, Any]] = {int(fold): one for fold, one in facts.items()}

    def columns(self, fold: int, *names: str) -> Columns:
        groups = [self._file.metadata.row_group(number) for number in range(self._file.num_row_groups)]
        own = [k for k, group in enumerate(groups) if group.num_rows and group.column(0).statistics.min == fold]
        count, first = sum(groups[k].num_rows for k in own), 0
        columns = {name: np.empty(0, dtype=np.int32) for name in names}
        for k in own:
            table = self._file.read_row_group(k, names, use_threads=False)
            for name in names:
                part = np.concatenate([self._as_numbers(name, chunk) for chunk in table[name].chunks])
                if not first:
                    columns[name] = np.empty(count, dtype=part.dtype)
                columns[name][first : first + len(part)] = part
            first += len(table)
        pa.default_memory_pool().release_unused()
        return columns

    def edited(self) -> RatinglabError:
        return RatinglabError(f"{self._path} is not as its rule wrote it. Delete it, and run again.")

    def _as_numbers(self, name: str, chunk: Any) -> Any:
        if name not in self._labels:
            return chunk.to_numpy(zero_copy_only=False)
        codes = pc.index_in(chunk.dictionary, self._labels[name])
        if codes.null_count:
            raise self.edited()
        return codes.to_numpy()[chunk.indices.to_numpy()]


def _labels(dataset: Dataset) -> dict[str, Any]:
    labels = {"user": dataset.user_ids, "item": dataset.item_ids, KIND: dataset.kinds}
    return {name: pa.array(texts, pa.string()) for name, texts in labels.items()}


def _few_values(table: Any) -> list[str]:
    """The columns that a dictionary shortens."""
    return [name for name in ("fold", "user", "item", "rating", KIND, "rank") if name in table.column_names]


def write_split(dataset: Dataset, split: Split, train: Path, test: Path) -> None:
    def events(keep: Bools) -> Columns:
        part = dataset.select(keep)
        columns = _pairs(part.events) | {name: column for name, column in part.columns.items() if name != HELD_OUT}
        if dataset.declared.counts:
            columns[AMOUNT] = part.amounts()
            del columns["rating"]
        return columns

    with writing(train, dataset) as training, writing(test, dataset) as testing:
        for number, fold in enumerate(split.folds):
            training.add(number, events(fold.train) | {"validation": fold.validation[fold.train]})
            if fold.window and fold.window.serve == "live":  # each moment divides these events anew
                later = fold.test | (fold.history & ~fold.train)
                testing.add(number, events(later) | {"history": fold.history[later]})
            else:
                testing.add(number, events(fold.test))


def _pairs(rows: Ratings) -> Columns:
    return {"user": rows.users(), "item": rows.items, "rating": rows.values}


def add_training(file: FoldWriter, fold: int, training: Training, rule: Transform) -> None:
    by_row = {"dislike": training.dislikes, "weight": training.weights, "fade": training.fades}
    given = {name: column for name, column in by_row.items() if column is not None}
    # Every fold needs the same columns, and a user's rule may give weights in only some.
    rows, always = len(training.ratings), dict[str, Any]()
    always["dislike"] = np.zeros(rows, dtype=np.bool_)
    if rule.users_source is not None:
        always["weight"] = np.full(rows, np.nan)
    facts = {"scale": asdict(training.scale), "off_scale": training.off_scale, "restores": bool(training.restore)}
    file.add(fold, _pairs(training.ratings) | always | given, given=list(given), **facts)


def read_training(file: FoldReader, fold: int, rule: Transform, evaluator: Evaluator) -> Training:
    past, facts = evaluator.holdout.past, file.facts[fold]
    columns = file.columns(fold, "user", "item", "rating", *facts["given"])
    offsets = np.searchsorted(columns["user"], np.arange(past.ratings.n_users + 1, dtype=np.int32))
    rows = Ratings(offsets, columns["item"], columns["rating"].astype(np.float64, copy=False), past.ratings.n_items)
    is_unchanged = all(np.array_equal(one, vars(past.ratings)[name]) for name, one in vars(rows).items())
    training = Training(
        past.ratings if is_unchanged else rows,  # so that a large dataset is not held twice
        Scale(**facts["scale"]),
        dislikes=columns.get("dislike"),
        weights=columns.get("weight"),
        fades=columns.get("fade"),
        off_scale=facts["off_scale"],
        item_factors=rule.item_factors(past),
    )
    if facts["restores"]:  # a function, which no file can hold
        return replace(training, restore=rule.training(past, evaluator.context.rng("transform")).restore)
    return training


def add_factors(file: FoldWriter, fold: int, users: Floats, items: Floats) -> None:
    """A row for each user and then each item that the model knows."""
    known_users, known_items = (np.flatnonzero(~np.isnan(side[:, 0])) for side in (users, items))
    columns = {
        "user": np.concatenate([known_users, np.full(len(known_items), -1)]),
        "item": np.concatenate([np.full(len(known_users), -1), known_items]),
    }
    factors = np.concatenate([users[known_users], items[known_items]]).T
    file.add(fold, columns | {f"factor_{k}": np.ascontiguousarray(one) for k, one in enumerate(factors)})


def _moments(holdout: Holdout, moments: Ints) -> Columns:
    """In a live window a user has several, which their times tell apart. Tested steps are numbered from 0."""
    columns = {"user": holdout.owners[moments]}
    if holdout.by_step:
        sizes = [history.ratings.n_users for history in holdout.histories]
        return columns | {"moment": np.repeat(np.arange(len(sizes)), sizes)[moments]}
    is_live = holdout.window is not None and holdout.window.serve == "live"
    return columns | {"moment": holdout.times[moments]} if is_live and holdout.times is not None else columns


def add_predictions(file: FoldWriter, fold: int, made: Predictions, test: Ratings, training: Training) -> None:
    rows, columns = _pairs(test) | _moments(made.holdout, test.users()), {"prediction": made.scores}
    if training.restore:  # the rule changed the scale, so the model's own scores are no ratings
        columns = {"prediction": training.restore(rows["user"], made.scores.astype(np.float64)), "score": made.scores}
    file.add(fold, rows | columns, floor=made.floor, scores=list(columns)[-1])


def add_lists(file: FoldWriter, fold: int, lists: Lists, evaluator: Evaluator) -> None:
    places, ranks = np.nonzero(lists.items != NO_ITEM)
    listed = {"item": lists.items[places, ranks], "score": lists.scores[places, ranks]}
    file.add(fold, _moments(evaluator.holdout, evaluator.truth.moments[places]) | {"rank": ranks + 1} | listed)


def read_predictions(predictions: FoldReader, lists: FoldReader, fold: int, evaluator: Evaluator) -> Predictions:
    facts, truth = predictions.facts[fold], evaluator.truth
    [scores] = predictions.columns(fold, facts["scores"]).values()
    if len(scores) != len(evaluator.test):
        raise predictions.edited()
    moments, listed = _moments(evaluator.holdout, truth.moments), Lists.empty(len(truth.moments), truth.length)
    rows = lists.columns(fold, *moments, "rank", "item", "score")
    known, asked = (one["user"] + 1j * one.get("moment", 0) for one in (moments, rows))  # sorts by user, then time
    order, fits = np.argsort(known), rows["rank"] <= truth.length
    places = order[np.searchsorted(known[order], asked[fits])], rows["rank"][fits] - 1
    listed.items[places], listed.scores[places] = rows["item"][fits], rows["score"][fits]
    return Predictions(evaluator.holdout, listed, scores, facts["floor"])
