"""ratinglab export: a split, with its training data transformed, for another toolkit."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import product, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet
from pydantic import TypeAdapter, ValidationError

from ratinglab import tasks
from ratinglab.cli import streams
from ratinglab.data.dataset import Dataset
from ratinglab.data.derive import k_core
from ratinglab.data.folds import Fold, Holdout
from ratinglab.data.log import History
from ratinglab.data.ratings import Bools, Floats, Ratings
from ratinglab.data.target import EVERY_KIND, Target
from ratinglab.errors import RatinglabError
from ratinglab.evaluation.lookup import find_transform
from ratinglab.files import atomic, refuse_write_protected, write_json
from ratinglab.models.base import Context
from ratinglab.recommender.queries import Weighing, queries_are_training_rows
from ratinglab.study import serving
from ratinglab.study.recipe import RecipeFile
from ratinglab.study.spec import HoldoutOptions
from ratinglab.transforms.base import Transform
from ratinglab.transforms.weights import Reads, model_input

_RECBOLE_PARTS = {"fit": "train", "validation": "valid"}  # it validates while it trains
_READS_ROWS_AS_LIKES = {"lenskit": "LensKit's implicit models and ranking metrics", "recbole": "RecBole's models"}


@dataclass(frozen=True)
class ExportedRows:
    ratings: Ratings
    times: Floats | None = None


@dataclass(frozen=True)
class Format:
    toolkit: str
    folder: Path
    dataset: Dataset

    def path(self, part: str) -> Path | None:
        """None for a part that the toolkit has no use for."""
        if self.toolkit != "recbole":
            return self.folder / f"{part}.{'parquet' if self.toolkit == 'lenskit' else 'tsv'}"
        if part == "train":
            return None
        return self.folder / f"{self.folder.resolve().name}.{_RECBOLE_PARTS.get(part, part)}.inter"

    def check_ids(self) -> None:
        if self.toolkit == "lenskit":
            return
        for name in (*self.dataset.user_ids, *self.dataset.item_ids):
            if set(name) & set("\t\r\n") or (self.toolkit == "recbole" and name.startswith('"')):
                raise RatinglabError(f"The id {name!r} cannot be written in this format, which has no quoting.")

    def write(self, path: Path, part: ExportedRows) -> None:
        if self.toolkit == "lenskit":
            pyarrow.parquet.write_table(self._table(part), path)
        else:
            with path.open("wb") as file:
                file.writelines(self._lines(part))

    def holds(self, path: Path, part: ExportedRows) -> bool:
        """Whether writing `part` would give the content that is there."""
        if not path.is_file():
            return False
        if self.toolkit == "lenskit":  # the bytes depend on Arrow's version
            try:
                return pyarrow.parquet.read_table(path).equals(self._table(part))
            except (pa.ArrowException, OSError):
                return False
        with path.open("rb") as file:
            return all(theirs == ours for theirs, ours in zip_longest(file, self._lines(part)))

    def _table(self, part: ExportedRows) -> pa.Table:
        columns = {
            "user_id": pa.array(self.dataset.user_ids).take(part.ratings.users()),
            "item_id": pa.array(self.dataset.item_ids).take(part.ratings.items),
            "rating": part.ratings.values,
        }
        if part.times is not None and self.dataset.times is not None:
            whole_seconds = not np.any(self.dataset.times % 1)  # of the dataset, so that all parts have one type
            columns["timestamp"] = part.times.astype(np.int64) if whole_seconds else part.times
        return pa.table(columns)

    def _lines(self, part: ExportedRows) -> Iterator[bytes]:
        header = ["user_id:token", "item_id:token", "rating:float"]
        rows: Iterator[tuple[str, ...]]
        rows = streams.rating_rows(part.ratings, self.dataset.user_ids, self.dataset.item_ids)
        if part.times is not None:
            header.append("timestamp:float")
            rows = ((*row, streams.spell_number(float(time))) for row, time in zip(rows, part.times, strict=True))
        if self.toolkit == "recbole":
            yield ("\t".join(header) + "\n").encode()
        for row in rows:
            yield ("\t".join(row) + "\n").encode()


class ExportRecord:
    def __init__(self, folder: Path) -> None:
        self.path = folder / ".ratinglab-export.json"
        self.checksums: dict[str, list[str]] = {}
        refuse_write_protected(self.path)
        if self.path.exists():
            try:
                self.checksums = TypeAdapter(dict[str, list[str]]).validate_json(self.path.read_bytes())
            except ValidationError:
                raise RatinglabError(f"{self.path} is damaged. Delete it, or choose another --out.") from None

    def lists(self, target: Path) -> bool:
        return target.is_file() and _checksum(target) in self.checksums.get(target.name, [])

    def save(self, replacements: dict[Path, Path]) -> None:
        """Before any target is replaced. Both versions are listed, so a run that is killed midway can be repeated."""
        for target, replacement in replacements.items():
            self.checksums[target.name] = sorted({_checksum(path) for path in (target, replacement) if path.exists()})
        write_json(self.path, self.checksums)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class TestedFold:
    recipe: RecipeFile  # with this fold's settings
    rule: Transform
    dataset: Dataset
    fold: Fold
    target: Target

    @classmethod
    def of(
        cls, recipe: RecipeFile, dataset: Dataset, repeat: int | None, transform: str | None, split: str | None
    ) -> "TestedFold":
        """By default the last, from which the recipe has its numbers."""
        if recipe.split is None or not recipe.folds:
            raise RatinglabError("This recipe does not say how it was tested. Run `compare` again for one that does.")
        count = len(recipe.folds)
        if (index := count - 1 if repeat is None else repeat) >= count:
            raise RatinglabError(f"The recipe was tested on {count} folds, so --repeat is at most {count - 1}.")
        splitter, tested = serving.splitter_of(recipe.split, split), recipe.folds[index]
        if splitter.uses_test_file and dataset.held_out is None:
            raise RatinglabError("The recipe was tested on a test file. Name it again with --test.")
        dataset = k_core(dataset, recipe.split.core) if recipe.split.core else dataset
        target = replace(recipe.wanted(), kinds=tuple(recipe.target or [EVERY_KIND]))
        whole = splitter.split(dataset, recipe.seed, recipe.split.repeats, target)
        if [len(dataset.ratings(fold.train)) for fold in whole.folds] != [one.training_rows for one in recipe.folds]:
            raise RatinglabError(
                "This is not the data that the recipe was tested on: its folds have other sizes. Give the file that "
                "`compare` read. For the weights of later data, use `apply`."
            )
        settings = {
            "transform": recipe.transform.model_copy(update={"settings": tested.of_transform}),
            "model": recipe.model.model_copy(update={"settings": tested.of_model}),
        }
        own = recipe.model_copy(update=settings | {"repeat": index})
        return cls(own, serving.rule_of(own, transform), dataset, whole.folds[index], whole.target)

    def weighed(self, history: History) -> tuple[Ratings, Bools]:
        """What the model read, and which of those rows are likes."""
        training, reads = self.rule.training(history, self._context().rng("transform")), Reads(self.recipe.reads)
        rows = model_input(training, reads)
        return _as_spelled(rows), training.likes() if reads is Reads.RATINGS else rows.values > 0

    def query(self) -> Ratings:
        """The weights with which the model was asked for the test's lists."""
        holdout, context = Holdout.of(self.dataset, self.fold, self.target), self._context()
        if queries_are_training_rows(self.rule, self.recipe.serve):
            return self.weighed(holdout.past)[0]
        training = self.rule.training(holdout.past, context.rng("transform"))
        weighing = Weighing.of(self.rule, Reads(self.recipe.reads), holdout.past, training)
        return _as_spelled(weighing.query(holdout.history, context.rng("query")))

    def in_words(self) -> str:
        recipe = self.recipe
        settings = "".join(f", {key}={value}" for key, value in recipe.model.settings.items())
        live = " It holds one moment of each case, and the study averaged up to eight, so scores differ a little."
        return (
            f"This is --repeat {recipe.repeat} of the {len(recipe.folds)} folds that were tested, counted from 0. "
            f"Its model was {recipe.model.name}{settings}.{live if recipe.serve == 'live' else ''}"
        )

    def _context(self) -> Context:
        return Context(self.dataset.item_ids, self.recipe.seed, self.fold.index)


def _as_spelled(rows: Ratings) -> Ratings:
    """In float64, with only the digits that a float32 has."""
    return rows.with_values(rows.values.astype(str))


@dataclass(frozen=True)
class ExportRequest:
    transform: str
    threshold: float | None
    split: str
    seed: int
    repeat: int
    likes_only: bool = False
    holdout: HoldoutOptions = field(default_factory=HoldoutOptions)

    def fold(self, dataset: Dataset) -> tuple[Fold, Target]:
        return tasks.fold_of(dataset, self.split, self.holdout, self.seed, self.repeat)

    def weighed(self, history: History) -> tuple[Ratings, Bools]:
        transform, context = find_transform(self.transform, self.threshold), Context([], self.seed, self.repeat)
        training = tasks.training_of(transform, history, context, as_likes=self.likes_only)
        return training.ratings, training.likes()


@dataclass(frozen=True)
class _SplitPart:
    """One part of the split."""

    ratings: Ratings
    events: Bools  # those of the dataset that the ratings were made from
    likes: Bools  # of a held-out part: the ratings that a list should find


def export(
    file: Path, reading: dict[str, Any], test: Path | None, toolkit: str, out: Path, request: ExportRequest
) -> None:
    _refuse_file(out)
    dataset = streams.read(file, reading, test)
    form = Format(toolkit, out, dataset)
    form.check_ids()
    _write(form, _parts(dataset, *request.fold(dataset), request.weighed), [file, test], request.likes_only)


@dataclass(frozen=True)
class RecipeRequest:
    recipe: Path
    repeat: int | None
    transform: str | None  # of the user's own, as is `split`
    split: str | None
    likes_only: bool


def export_tested(
    file: Path, reading: dict[str, Any], test: Path | None, toolkit: str, out: Path, request: RecipeRequest
) -> None:
    _refuse_file(out)
    recipe = RecipeFile.load(request.recipe)
    declared = recipe.split.declared if recipe.split else {}
    dataset = streams.read(file, recipe.reading | declared | {"if_no_effect": "pass"} | reading, test, recipe.fields)
    tested = TestedFold.of(recipe, dataset, request.repeat, request.transform, request.split)
    form = Format(toolkit, out, tested.dataset)
    form.check_ids()
    parts, query = _parts(tested.dataset, tested.fold, tested.target, tested.weighed), tested.query()
    parts["query"] = _SplitPart(query, tested.fold.history, query.values > 0)
    _write(form, parts, [file, test, request.recipe], request.likes_only)
    streams.tell(tested.in_words())
    for warning in (serving.without_blend(recipe, tested.rule), serving.change_of(tested.rule, recipe.transform)):
        if warning:
            streams.warn(warning)


def _refuse_file(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise RatinglabError(f"{out} is a file. Give --out the name of a folder.")


def _write(form: Format, rows: dict[str, _SplitPart], inputs: list[Path | None], likes_only: bool) -> None:
    record, files = ExportRecord(form.folder), _files(form, rows, likes_only)
    for source, target in product(filter(None, inputs), files):
        streams.refuse_overwriting(source, target)
    _refuse_foreign_files(form, record, files)
    with ExitStack() as stack:  # a full disk leaves the earlier export whole
        replacements = {}
        for target, part in files.items():
            replacements[target] = stack.enter_context(atomic(target))
            form.write(replacements[target], part)
        record.save(replacements)
    print(*files, sep="\n")
    if form.toolkit in _READS_ROWS_AS_LIKES and not likes_only:
        _warn_of_other_rows(form, rows)


def _parts(
    dataset: Dataset, fold: Fold, target: Target, weighed: Callable[[History], tuple[Ratings, Bools]]
) -> dict[str, _SplitPart]:
    """Only what a model trains on is transformed. Each history is all that is known when lists are made."""
    scale = dataset.history(fold.train).scale
    parts, histories = {}, {}
    for (training_name, held_name, history_name), past, known, future, start in (
        (("train", "test", "history"), fold.train, fold.history, fold.test, fold.window.start if fold.window else None),
        (("fit", "validation", "fit-history"), fold.fit, fold.fit, fold.validation, None),
    ):
        history, held = dataset.history(known, scale), dataset.history(future, scale)
        rows, likes = weighed(dataset.history(past, scale, start))
        is_relevant = target.pairs(held) & ~held.ratings.is_among(target.hidden(history))
        parts[training_name] = _SplitPart(rows, past, likes)
        parts[held_name] = _SplitPart(held.ratings, future, is_relevant)
        histories[history_name] = _SplitPart(history.ratings, known, np.ones(len(history.ratings), dtype=np.bool_))
    return parts | histories


def _files(form: Format, parts: dict[str, _SplitPart], likes_only: bool) -> dict[Path, ExportedRows]:
    files = {}
    for name, rows in parts.items():
        if likes_only and name != "validation" and not rows.likes.any():
            raise RatinglabError(f"--likes-only leaves no {name} rows. Is the threshold, --like, too high?")
        if path := form.path(name):
            ratings = rows.ratings.select(rows.likes) if likes_only else rows.ratings
            # Surprise's files have no header, so a fourth column would mislead a program that expects three.
            with_times = form.toolkit != "surprise" or name.endswith("history")
            files[path] = ExportedRows(
                ratings, _latest_times(form.dataset, rows.events, ratings) if with_times else None
            )
    return files


def _latest_times(dataset: Dataset, events: Bools, ratings: Ratings) -> Floats | None:
    """For each rating, the time of its pair's last event among `events`."""
    times = dataset.latest_times(events)
    return None if times is None else times[np.searchsorted(dataset.ratings(events).pairs(), ratings.pairs())]


def _warn_of_other_rows(form: Format, parts: dict[str, _SplitPart]) -> None:
    counts = [
        f"{np.count_nonzero(~rows.likes):,} of {len(rows.likes):,} in {path.name}"
        for name, rows in parts.items()
        if (path := form.path(name)) and not rows.likes.all()
    ]
    if counts:
        streams.tell(
            f"Warning: {_READS_ROWS_AS_LIKES[form.toolkit]} read every row as a like, but some rows are not new likes: "
            f"{', '.join(counts)}. Unless you predict ratings, add --likes-only."
        )


def _refuse_foreign_files(form: Format, record: ExportRecord, files: dict[Path, ExportedRows]) -> None:
    foreign = [
        path
        for path, part in files.items()
        if os.path.lexists(path) and not record.lists(path) and not form.holds(path, part)
    ]
    if foreign:
        raise RatinglabError(
            f"Nothing was written, because `export` has no record of writing {', '.join(map(str, foreign))} in the "
            "present state. Move or delete what is in the way, or choose another --out."
        )
