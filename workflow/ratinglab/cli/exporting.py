"""ratinglab export: a split, with its training data transformed, for another toolkit."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from ratinglab.cli import streams
from ratinglab.cli.export_formats import Format, Part
from ratinglab.cli.export_record import ExportRecord
from ratinglab.data import splits
from ratinglab.data.dataset import Dataset, opens_pair
from ratinglab.data.ratings import Bools, Floats, Ratings, at_least
from ratinglab.data.scale import Scale
from ratinglab.errors import RatinglabError
from ratinglab.evaluation.arm import with_threshold
from ratinglab.evaluation.make_arm import check_threshold
from ratinglab.files import atomic
from ratinglab.transforms import TRANSFORMS, Training, apply_transform

_READS_ROWS_AS_LIKES = {"lenskit": "LensKit's implicit models and ranking metrics", "recbole": "RecBole's models"}


@dataclass(frozen=True)
class Request:
    transform: str
    threshold: float | None
    split: str
    seed: int
    repeat: int
    likes_only: bool = False

    def labels(self, dataset: Dataset) -> splits.Labels:
        return splits.split(dataset, self.split, splits.Draw(self.seed, self.repeat))

    def training(self, ratings: Ratings, scale: Scale) -> Training:
        check_threshold(self.transform, self.threshold)
        scale = with_threshold(scale, self.threshold)
        return apply_transform(self.transform, ratings, scale, self.seed, self.repeat, as_likes=self.likes_only)


@dataclass(frozen=True)
class _Rows:
    """One part of the split."""

    ratings: Ratings
    events: Bools  # those of the dataset that the ratings were made from
    likes: Bools  # of a held-out part: the ratings that a list should find


def export(file: Path, reading: dict[str, Any], toolkit: str, out: Path, request: Request) -> None:
    if out.exists() and not out.is_dir():
        raise RatinglabError(f"{out} is a file. Give --out the name of a folder.")
    dataset = streams.read(file, reading)
    form, record = Format(toolkit, out, dataset), ExportRecord(out)
    form.check_ids()
    rows = _parts(dataset, request)
    files = _files(form, rows, request.likes_only)
    for target in files:
        streams.refuse_overwriting(file, target)
    _refuse_foreign_files(form, record, files, request)
    with ExitStack() as stack:  # a full disk leaves the earlier export whole
        replacements = {}
        for target, part in files.items():
            replacements[target] = stack.enter_context(atomic(target))
            form.write(replacements[target], part)
        record.save(replacements)
    print(*files, sep="\n")
    if toolkit in _READS_ROWS_AS_LIKES and not request.likes_only:
        _warn_of_other_rows(form, rows)


def _parts(dataset: Dataset, request: Request) -> dict[str, _Rows]:
    """Only what a model trains on is transformed. Each history is such a part as it was before."""
    labels = request.labels(dataset)
    scale = dataset.declared.completed_by(dataset.ratings(labels <= splits.VALIDATION))
    parts, histories = {}, {}
    for (training_name, held_name, history_name), past, future in (
        (("train", "test", "history"), labels <= splits.VALIDATION, labels == splits.TEST),
        (("fit", "validation", "fit-history"), labels == splits.FIT, labels == splits.VALIDATION),
    ):
        history, held = dataset.ratings(past), dataset.ratings(future)
        training = request.training(history, scale)
        parts[training_name] = _Rows(training.ratings, past, training.likes())
        parts[held_name] = _Rows(held, future, _relevant_and_new(held, history, scale))
        histories[history_name] = _Rows(history, past, np.ones(len(history), dtype=np.bool_))
    return parts | histories


def _relevant_and_new(held: Ratings, history: Ratings, scale: Scale) -> Bools:
    new = ~np.isin(held.pairs(), history.pairs())
    return new if scale.counts or scale.like is None else new & at_least(held.values, scale.like)


def _files(form: Format, parts: dict[str, _Rows], likes_only: bool) -> dict[Path, Part]:
    files = {}
    for name, rows in parts.items():
        if likes_only and name != "validation" and not rows.likes.any():
            raise RatinglabError(f"--likes-only leaves no {name} rows. Is the threshold, --like, too high?")
        if path := form.path(name):
            ratings = rows.ratings.select(rows.likes) if likes_only else rows.ratings
            # Surprise's files have no header, so a fourth column would mislead a program that expects three.
            with_times = form.toolkit != "surprise" or name.endswith("history")
            files[path] = Part(ratings, _latest_times(form.dataset, rows.events, ratings) if with_times else None)
    return files


def _latest_times(dataset: Dataset, events: Bools, ratings: Ratings) -> Floats | None:
    """For each rating, the time of its pair's last event among `events`."""
    if dataset.times is None:
        return None
    if not len(ratings):
        return np.empty(0)
    pairs = dataset.events.pairs()[events]
    starts = np.flatnonzero(opens_pair(pairs))
    return np.maximum.reduceat(dataset.times[events], starts)[np.searchsorted(pairs[starts], ratings.pairs())]


def _warn_of_other_rows(form: Format, parts: dict[str, _Rows]) -> None:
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


def _refuse_foreign_files(form: Format, record: ExportRecord, files: dict[Path, Part], request: Request) -> None:
    foreign = [
        path
        for path, part in files.items()
        if os.path.lexists(path) and not record.lists(path) and not form.holds(path, part)
    ]
    if not foreign:
        return
    for name, ratings in _unrecorded_exports(form, request):
        foreign = [path for path in foreign if not (path == form.path(name) and form.holds(path, Part(ratings)))]
        if not foreign:
            return
    raise RatinglabError(
        f"Nothing was written, because `export` has no record of writing {', '.join(map(str, foreign))} in the "
        "present state. Move or delete what is in the way, or choose another --out."
    )


def _unrecorded_exports(form: Format, asked: Request) -> Iterator[tuple[str, Ratings]]:
    """What the first release, which left no record, may have written. What we can make again is safe to replace."""
    dataset, test_file = form.dataset, form.path("test")
    if not (test_file and test_file.is_file()):
        return
    for split, seed, repeat in product(splits.SPLITS, {asked.seed, 0}, {asked.repeat, 0}):
        request = replace(asked, split=split, seed=seed, repeat=repeat, likes_only=False)
        try:
            labels = request.labels(dataset)
        except RatinglabError:  # this data does not allow the split
            continue
        train, test = splits.train_and_test(dataset, labels)
        if not form.holds(test_file, Part(test)):
            continue
        fit, validation = splits.fit_and_validation(dataset, labels)
        yield from (("test", test), ("validation", validation))
        for transform, threshold in product(TRANSFORMS, {asked.threshold, None}):
            earlier = replace(request, transform=transform, threshold=threshold)
            with suppress(RatinglabError):  # nor every transform
                for name, ratings in (("train", train), ("fit", fit)):
                    yield name, earlier.training(ratings, dataset.declared.completed_by(ratings)).ratings
