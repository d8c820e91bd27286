"""recommend, apply, train and similar: the commands that put an arm to work."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ratinglab import tasks
from ratinglab.cli import streams
from ratinglab.cli.commands import NamedArm, spelled_ids
from ratinglab.csv_files import neutralised
from ratinglab.data.dataset import Dataset
from ratinglab.data.scale import DeclaredScale
from ratinglab.evaluation.ranking import NO_ITEM
from ratinglab.models.base import Context
from ratinglab.recommender.asking import Asking
from ratinglab.recommender.id_lists import named_items
from ratinglab.recommender.lister import Allowed
from ratinglab.recommender.moments import seconds
from ratinglab.recommender.reasons import Reasons
from ratinglab.recommender.trained import Trained
from ratinglab.recommender.whole_log import lists_of
from ratinglab.study import applying, shipping
from ratinglab.study.final_arm import FinalArm
from ratinglab.study.loading import load_trained
from ratinglab.study.recipe import RecipeFile

_LISTS = ("user", "rank", "item", "score")
_REASONS_SHOWN = 3


@dataclass(frozen=True)
class OwnNames:
    """A user's own components, as file.py:name."""

    transform: str | None = None
    model: str | None = None


@dataclass(frozen=True)
class ListRequest:
    top: int
    out: Path | None
    spreadsheet: bool
    only: Path | None = None
    without: Path | None = None
    now: str | None = None
    explain: bool = False

    def needs_recommender(self) -> bool:
        return bool(self.only or self.without or self.now or self.explain)

    def moment(self) -> float | None:
        return None if self.now is None else seconds(self.now)

    def spare(self, *inputs: Path) -> None:
        for source in filter(None, (*inputs, self.only, self.without)):
            streams.refuse_overwriting(source, self.out)

    def allowed(self, trained: Trained) -> Allowed:
        chosen = []
        for option, path in (("--only", self.only), ("--without", self.without)):
            ids = named_items(path, option, trained)
            chosen.append(codes := None if ids is None else trained.ids.codes_of(ids))
            if codes is not None and len(codes) and codes.min() == len(trained.ids):
                streams.warn(
                    f"{path} names none of the model's items, which have ids such as {trained.ids.texts[0]!r}."
                )
        return Allowed(*chosen)


def recommend(file: Path, reading: dict[str, Any], choice: NamedArm, request: ListRequest) -> None:
    choice.arm(DeclaredScale())
    request.spare(file)
    dataset = streams.read(file, reading)
    arm, history = choice.arm(dataset.declared), dataset.without_test_file().history()
    context = Context(dataset.item_ids, choice.seed, threads=tasks.threads_for(dataset))
    training = tasks.training_of(arm.rule(), history, context, arm.model.ranks_only())
    _write_own_lists(FinalArm(arm.rule(), arm.model, history, training, context), dataset, request)


def recommend_by_recipe(path: Path, file: Path, reading: dict[str, Any], own: OwnNames, request: ListRequest) -> None:
    request.spare(file, path)
    model = applying.model_of(RecipeFile.load(path), own.model)
    applied = _applied(path, file, reading, own, request.moment())
    if request.needs_recommender():
        _write_lists(shipping.trained(applied, model, streams.warn), applied.dataset, request)
    else:
        _write_own_lists(applied.with_model(model), applied.dataset, request)


def recommend_by_trained(path: Path, file: Path, reading: dict[str, Any], own: OwnNames, request: ListRequest) -> None:
    request.spare(file, path)
    trained = load_trained(path, own.transform, own.model, streams.warn)
    dataset, _ = streams.read_later(file, trained.recipe["reading"], trained.form.scale.counts, reading)
    _write_lists(trained, dataset, request)


def train(path: Path, file: Path, reading: dict[str, Any], own: OwnNames, now: str | None, out: Path) -> None:
    for source in (file, path):
        streams.refuse_overwriting(source, out)
    model = applying.model_of(RecipeFile.load(path), own.model)
    applied = _applied(path, file, reading, own, None if now is None else seconds(now))
    shipping.trained(applied, model, streams.warn).save(out)
    log = applied.history.log
    streams.tell(
        f"Trained {model.name} on {len(log.events):,} events of {(log.events.item_counts() > 0).sum():,} items."
    )


def similar(path: Path, items: Sequence[str], own: OwnNames, request: ListRequest) -> None:
    request.spare(path)
    trained = load_trained(path, own.transform, own.model, streams.warn)
    asking, allowed, spell = Asking(trained), request.allowed(trained), neutralised if request.spreadsheet else str
    rows = [
        (spell(item), rank, spell(str(near.item)), f"{near.score:.7g}")
        for item in items
        for rank, near in enumerate(asking.similar(item, request.top, allowed), 1)
    ]
    streams.write_rows(request.out, ("item", "rank", "similar", "score"), rows)


def apply(path: Path, file: Path, reading: dict[str, Any], own: OwnNames, out: Path | None, spreadsheet: bool) -> None:
    for source in (file, path):
        streams.refuse_overwriting(source, out)
    applied = _applied(path, file, reading, own)
    columns, ids = applied.weights_of_each_pair(), spelled_ids(applied.dataset, spreadsheet)
    # Through text, so that a float32 is spelled with the digits that it has.
    each = (streams.rating_rows(applied.history.ratings.with_values(one.astype(str)), *ids) for one in columns.values())
    rows = ((*first, *(other[2] for other in others)) for first, *others in zip(*each, strict=True))
    streams.write_rows(out, ("user", "item", *columns), rows)
    if zeros := int((columns["weight"] == 0).sum()):
        streams.tell(
            f"{zeros:,} rows have the weight 0. Drop them before you train: implicit's BPR reads them as likes."
        )
    if "query" in columns:
        streams.tell("Train on the column weight, and ask for a user's list with their column query.")
    if note := applying.without_blend(applied.recipe, applied.transform):
        streams.warn(note)


def _applied(
    path: Path, file: Path, reading: dict[str, Any], own: OwnNames, now: float | None = None
) -> applying.Applied:
    recipe = RecipeFile.load(path)
    rule = applying.rule_of(recipe, own.transform)
    dataset, options = streams.read_later(file, recipe.reading_options(), recipe.scale.counts, reading)
    applied = applying.Applied(
        recipe.read_with(recipe.reading | options), rule, applying.before(dataset, now), tasks.threads_for(dataset)
    )
    for warning in applied.warnings():
        streams.warn(warning)
    return applied


def _write_own_lists(arm: FinalArm, dataset: Dataset, request: ListRequest) -> None:
    """Of the users that the arm is trained on."""
    lists, (user_ids, item_ids) = (
        tasks.recommend(arm, request.top, streams.warn),
        spelled_ids(dataset, request.spreadsheet),
    )
    rows = (
        (name, rank, item_ids[item], f"{score:.7g}")
        for name, own_items, own_scores in zip(user_ids, lists.items, lists.scores, strict=True)
        for rank, (item, score) in enumerate(zip(own_items, own_scores, strict=True), 1)
        if item != NO_ITEM
    )
    streams.write_rows(request.out, _LISTS, rows)


def _write_lists(trained: Trained, dataset: Dataset, request: ListRequest) -> None:
    asking, spell = Asking(trained), neutralised if request.spreadsheet else str
    lists = lists_of(
        trained, dataset.without_test_file(), request.top, request.allowed(trained), request.moment(), streams.warn
    )

    def rows() -> Iterator[Iterable[Any]]:
        for user, (listed, query) in zip(dataset.user_ids, lists, strict=True):
            for rank, one in enumerate(asking.with_ids(listed, query if request.explain else None), 1):
                why = () if one.because is None else (_spelled(one.because),)
                yield spell(user), rank, spell(str(one.item)), f"{one.score:.7g}", *why

    streams.write_rows(request.out, (*_LISTS, "because") if request.explain else _LISTS, map(tuple, rows()))


def _spelled(because: Reasons) -> str:
    most = {str(cause): float(f"{adds:.4g}") for cause, adds in islice(because.items(), _REASONS_SHOWN)}
    return json.dumps(most, ensure_ascii=False)
