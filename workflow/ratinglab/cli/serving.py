"""recommend, apply, train, update, score and similar: the commands that put an arm to work."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from ratinglab import tasks
from ratinglab.api.recommender import load_trained
from ratinglab.cli import streams
from ratinglab.cli.commands import NamedArm, spelled_ids
from ratinglab.csv_files import neutralised
from ratinglab.data.dataset import Dataset
from ratinglab.data.durations import spell_moment
from ratinglab.data.readers.items import table_for_update
from ratinglab.data.readers.later import read_for_lists
from ratinglab.data.scale import DeclaredScale
from ratinglab.errors import RatinglabError
from ratinglab.models.base import Context
from ratinglab.recommender import storage
from ratinglab.recommender.histories import parsed_log
from ratinglab.recommender.ids import item_filter
from ratinglab.recommender.lists import NO_ITEM, Filter
from ratinglab.recommender.ranker import Ranked, Reasons
from ratinglab.recommender.trained import Trained
from ratinglab.recommender.updating import updated
from ratinglab.schema import as_plain
from ratinglab.study import checks, serving
from ratinglab.study.recipe import RecipeFile
from ratinglab.study.score import reading_of, score_of

_LISTS = ("user", "rank", "item", "score")
_REASONS_SHOWN = 3


@dataclass(frozen=True)
class OwnNames:
    """A user's own components, as file.py:name."""

    transform: str | None = None
    model: str | None = None
    signals: list[str] | None = None

    def load(self, path: Path) -> Trained:
        return load_trained(path, self.transform, self.model, self.signals, streams.warn)


@dataclass(frozen=True)
class ListRequest:
    top: int
    out: Path | None
    spreadsheet: bool
    only: Path | None = None
    without: Path | None = None
    now: str | None = None
    explain: bool = False
    items: Path | None = None

    def needs_recommender(self) -> bool:
        return bool(self.only or self.without or self.now or self.explain or self.items)

    def spare(self, *inputs: Path) -> None:
        for source in filter(None, (*inputs, self.only, self.without, self.items)):
            streams.refuse_overwriting(source, self.out)

    def allowed(self, trained: Trained) -> Filter | None:
        return item_filter(self.only, self.without, trained.ids, trained.form.fields)


def recommend(file: Path, reading: dict[str, Any], choice: NamedArm, request: ListRequest) -> None:
    choice.arm(DeclaredScale())
    request.spare(file)
    dataset = streams.read(file, reading)
    arm, history = choice.arm(dataset.declared), dataset.without_test_file().history()
    context = Context(dataset.item_ids, choice.seed, threads=serving.threads_for(dataset))
    training = tasks.training_of(arm.rule(), history, context, arm.model.ranks_only())
    final = serving.FinalArm(arm.rule(), arm.model, history, training, context)
    _write_lists(final.recommend(request.top, None, streams.warn), dataset.user_ids, dataset.item_ids, request)


def recommend_by_recipe(path: Path, file: Path, reading: dict[str, Any], own: OwnNames, request: ListRequest) -> None:
    request.spare(file, path)
    recipe = RecipeFile.load(path)
    model, applied = (
        serving.model_of(recipe, own.model),
        _read_for(recipe, file, reading, own, request.now, request.items),
    )
    ranked = applied.recommend(model, own.signals, request.top, request.only, request.without, streams.warn)
    _write_lists(ranked, applied.dataset.user_ids, applied.dataset.item_ids, request)


def recommend_by_trained(path: Path, file: Path, reading: dict[str, Any], own: OwnNames, request: ListRequest) -> None:
    request.spare(file, path)
    trained = own.load(path)
    read = partial(_read_as_trained, trained, file, reading)
    dataset = read_for_lists(read, trained.recipe["reading"], reading, streams.warn)
    log = parsed_log(
        dataset.without_test_file(), trained.form, trained.history_ids, trained.moment(request.now), streams.warn
    )
    ranked = trained.recommend_all(log, request.top, request.allowed(trained))
    _write_lists(ranked, dataset.user_ids, list(map(str, trained.ids.typed)), request)


def train(
    path: Path,
    file: Path,
    reading: dict[str, Any],
    own: OwnNames,
    now: str | None,
    out: Path,
    accept_changes: bool,
    items: Path | None,
) -> None:
    for source in filter(None, (file, path, items)):
        streams.refuse_overwriting(source, out)
    recipe = RecipeFile.load(path)
    model, applied = serving.model_of(recipe, own.model), _read_for(recipe, file, reading, own, now, items)
    old = checks.Replaced.at(out, streams.warn)
    accepted = applied.check(old, accept_changes)
    storage.save(applied.trained(model, own.signals, streams.warn), out)
    assert applied.recipe.profile
    bad_rows = sum(applied.dataset.readings[0][cause] for cause in ("bad_rows", "timeless"))
    verdict = f"Accepted these changes: {' '.join(accepted)}" if accepted else "The checks passed."
    lines = checks.summary(model.name, applied.recipe.profile, recipe, old)
    lines.append(f"{'Replaced' if old else 'Wrote'} {out}, with {bad_rows:,} bad row(s) set aside. {verdict}")
    streams.tell("\n".join(lines))


def update(
    path: Path,
    file: Path | None,
    items: Path | None,
    reading: dict[str, Any],
    own: OwnNames,
    now: str | None,
    out: Path,
) -> None:
    """`out` may be the model itself, which is replaced only once the new one is whole."""
    if not file and not items:
        raise RatinglabError("Give a FILE of the latest events, a table of --items, or both.")
    for source in filter(None, (file, items)):
        streams.refuse_overwriting(source, out)
    old, log = own.load(path), None
    if file:
        log = read_for_lists(
            partial(_read_as_trained, old, file, reading), old.recipe["reading"], reading, streams.warn
        )
    table = table_for_update(items, old.form.fields, old.recipe["reading"] | reading, streams.warn)
    storage.save(new := updated(old, log, table, old.moment(now), streams.warn), out)
    pairs, more = len(new.journal.pairs) - len(old.journal.pairs), new.catalogue.known.sum() - old.catalogue.known.sum()
    until = "" if new.seen_until is None else f" Its counters run to {spell_moment(new.seen_until, with_clock=True)}."
    streams.tell(f"Wrote {out}, with {more:,} new item(s) and {pairs:,} more pair(s) of a user and an item.{until}")


def score(path: Path, file: Path, reading: dict[str, Any], own: OwnNames, as_json: bool) -> None:
    trained = own.load(path)
    result = score_of(trained, _read_as_trained(trained, file, reading, reading_of(trained)), streams.warn)
    print(json.dumps(as_plain(result), indent=2) if as_json else "\n".join(result.lines()))


def similar(path: Path, items: Sequence[str], is_basket: bool, own: OwnNames, request: ListRequest) -> None:
    request.spare(path)
    trained = own.load(path)
    allowed, spell = request.allowed(trained), neutralised if request.spreadsheet else str
    rows = [
        (spell(" ".join(basket)), rank, spell(str(near.item)), f"{near.score:.7g}")
        for basket in ([items] if is_basket else [[item] for item in items])
        for rank, near in enumerate(trained.similar(basket, request.top, allowed), 1)
    ]
    streams.write_rows(request.out, ("item", "rank", "similar", "score"), rows)


def apply(
    path: Path,
    file: Path,
    reading: dict[str, Any],
    own: OwnNames,
    out: Path | None,
    spreadsheet: bool,
    keep_zeros: bool,
) -> None:
    for source in (file, path):
        streams.refuse_overwriting(source, out)
    applied = _read_for(recipe := RecipeFile.load(path), file, reading, own)
    (pairs, columns), ids = applied.weights_by_pair(keep_zeros), spelled_ids(applied.dataset, spreadsheet)
    # Through text, so that a float32 is spelled with the digits that it has.
    each = (streams.rating_rows(pairs.with_values(one.astype(str)), *ids) for one in columns.values())
    rows = ((*first, *(other[2] for other in others)) for first, *others in zip(*each, strict=True))
    streams.write_rows(out, ("user", "item", *columns), rows)
    if zeros := len(applied.history.ratings) - len(pairs):
        streams.tell(
            f"Left out {zeros:,} pairs that the rule drops. To hide them from lists, get them with --keep-zeros."
        )
    if recipe.reads != "ratings" and (dislikes := int((columns["weight"] < 0).sum())):
        streams.tell(
            f"{dislikes:,} weights are negative. They are dislikes, for a model that reads signs, as ALS does."
        )
    if "query" in columns:
        streams.tell("Train on the column weight, and ask for a user's list with their column query.")
    if note := serving.without_blend(applied.recipe, applied.transform):
        streams.warn(note)


def _read_as_trained(trained: Trained, file: Path, reading: dict[str, Any], before: dict[str, Any]) -> Dataset:
    return streams.read_later(file, before, trained.form.fields, trained.form.scale.counts, reading)[0]


def _read_for(
    recipe: RecipeFile,
    file: Path,
    reading: dict[str, Any],
    own: OwnNames,
    now: str | None = None,
    items: Path | None = None,
) -> serving.Applied:
    read = partial(streams.read_later, file, given=reading, items=items)
    return serving.Applied.of(recipe, own.transform, read, now, streams.warn)


def _write_lists(ranked: Ranked, user_ids: list[str], item_ids: list[str], request: ListRequest) -> None:
    spell = neutralised if request.spreadsheet else str
    names = list(map(spell, item_ids))
    rows: Iterable[tuple[Any, ...]] = (
        (user, rank, names[item], f"{score:.7g}")
        for user, items, scores in zip(map(spell, user_ids), ranked.lists.items, ranked.lists.scores, strict=True)
        for rank, (item, score) in enumerate(zip(items.tolist(), scores.tolist(), strict=True), 1)
        if item != NO_ITEM
    )
    if request.explain:
        rows = ((*row, _spelled(because)) for row, because in zip(rows, ranked.reasons(item_ids), strict=True))
    streams.write_rows(request.out, (*_LISTS, "because") if request.explain else _LISTS, rows)


def _spelled(because: Reasons) -> str:
    most = {str(cause): float(f"{adds:.4g}") for cause, adds in islice(because.items(), _REASONS_SHOWN)}
    return json.dumps(most, ensure_ascii=False)
