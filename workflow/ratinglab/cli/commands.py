"""inspect, transform, evaluate and recommend."""

import json
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ratinglab import tasks
from ratinglab.cli import streams
from ratinglab.data.dataset import Dataset
from ratinglab.data.describe import describe
from ratinglab.data.scale import DeclaredScale
from ratinglab.data.target import Target
from ratinglab.errors import RatinglabError
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.lookup import find_transform
from ratinglab.evaluation.ranking import NO_ITEM
from ratinglab.models.base import Context
from ratinglab.report.csv_files import neutralised
from ratinglab.report.summary_text import distribution_lines, sample_lines, summary_lines
from ratinglab.study import applying
from ratinglab.study.final_arm import FinalArm
from ratinglab.study.recipe import RecipeFile


@dataclass(frozen=True)
class NamedArm:
    """An arm, as the command line spells it."""

    model: str
    transform: str
    settings: list[str]
    threshold: float | None
    seed: int

    def arm(self, declared: DeclaredScale) -> Arm:
        return tasks.make_arm(self.model, self.transform, parsed_settings(self.settings), declared, self.threshold)


def parsed_settings(words: list[str]) -> dict[str, Any]:
    settings = {}
    for word in words:
        key, equals, text = word.partition("=")
        if not equals:
            raise RatinglabError(f"--set takes KEY=VALUE, such as features=20, not {word!r}.")
        try:
            settings[key] = json.loads(text, parse_constant=str)
        except ValueError:  # a word
            settings[key] = text
    return settings


def inspect(file: Path, reading: dict[str, Any], as_json: bool) -> None:
    summary = describe(streams.read(file, reading))
    print(
        json.dumps(summary, indent=2)
        if as_json
        else streams.aligned([*summary_lines(summary), *distribution_lines(summary), *sample_lines(summary)])
    )


def transform(
    file: Path,
    reading: dict[str, Any],
    name: str,
    threshold: float | None,
    seed: int,
    out: Path | None,
    spreadsheet: bool,
) -> None:
    streams.refuse_overwriting(file, out)
    rule, dataset = find_transform(name, threshold), streams.read(file, reading)
    ratings = tasks.transformed(dataset, rule, seed, streams.warn).ratings
    streams.write_rows(out, ("user", "item", "rating"), streams.rating_rows(ratings, *_ids(dataset, spreadsheet)))


def evaluate(
    train: Path,
    test: Path,
    reading: dict[str, Any],
    choice: NamedArm,
    protocol: str,
    top: list[int],
    candidates: str,
    target: Target,
    as_json: bool,
) -> None:
    choice.arm(DeclaredScale())  # a mistyped name is reported before a large file is read
    dataset = streams.read(train, reading, test)
    arm = choice.arm(dataset.declared)
    overall = tasks.evaluate_on_test_file(dataset, arm, protocol, top, candidates, target, choice.seed, streams.warn)
    result: dict[str, Any] = {"model": arm.model.name, "transform": arm.transform.name, "protocol": protocol}
    if not as_json:
        shown = {
            metric: f"{value:,}" if isinstance(value, int) else f"{value:.6f}" for metric, value in overall.items()
        }
        print(streams.aligned((result | shown).items(), width=26))
        return
    by_length: dict[str, dict[str, float | None]] = defaultdict(lambda: dict.fromkeys(map(str, top)))
    for metric, value in overall.items():
        if "@" in metric:
            by_length[metric.partition("@")[0]][metric.partition("@")[2]] = value
    result |= {"settings": arm.model.settings, "rmse": None, "mae": None}
    result |= {metric: value for metric, value in overall.items() if "@" not in metric}
    print(
        json.dumps(
            result | {metric: by_length[metric] for metric in ("precision", "recall", "ndcg", *by_length)}, indent=2
        )
    )


def recommend(
    file: Path, reading: dict[str, Any], choice: NamedArm, top: int, out: Path | None, spreadsheet: bool
) -> None:
    choice.arm(DeclaredScale())
    streams.refuse_overwriting(file, out)
    dataset = streams.read(file, reading)
    arm, history = choice.arm(dataset.declared), dataset.without_test_file().history()
    context = Context(dataset.item_ids, choice.seed, threads=tasks.threads_for(dataset))
    training = tasks.training_of(arm.rule(), history, context, arm.model.ranks_only())
    lists = tasks.recommend(FinalArm(arm.rule(), arm.model, history, training, context), top, streams.warn)
    _write_lists(lists, dataset, out, spreadsheet)


def recommend_by_recipe(
    path: Path,
    file: Path,
    reading: dict[str, Any],
    transform: str | None,
    model: str | None,
    top: int,
    out: Path | None,
    spreadsheet: bool,
) -> None:
    chosen = applying.model_of(RecipeFile.load(path), model)
    applied = _applied(path, file, reading, transform, out)
    lists = tasks.recommend(applied.with_model(chosen), top, streams.warn)
    _write_lists(lists, applied.dataset, out, spreadsheet)


def apply(
    path: Path, file: Path, reading: dict[str, Any], transform: str | None, out: Path | None, spreadsheet: bool
) -> None:
    applied = _applied(path, file, reading, transform, out)
    # Through text, so that a float32 is spelled with the digits that it has.
    weights = applied.history.ratings.with_values(applied.weight_of_each_pair().astype(str))
    streams.write_rows(
        out, ("user", "item", "weight"), streams.rating_rows(weights, *_ids(applied.dataset, spreadsheet))
    )


def _applied(
    path: Path, file: Path, reading: dict[str, Any], transform: str | None, out: Path | None
) -> applying.Applied:
    recipe = RecipeFile.load(path)
    rule = applying.rule_of(recipe, transform)
    for source in (file, path):
        streams.refuse_overwriting(source, out)
    dataset = streams.read(file, applying.reading_options(recipe, reading))
    applied = applying.Applied(recipe, rule, dataset, tasks.threads_for(dataset))
    for warning in applied.warnings():
        streams.warn(warning)
    return applied


def _write_lists(lists: tasks.Recommendations, dataset: Dataset, out: Path | None, spreadsheet: bool) -> None:
    user_ids, item_ids = _ids(dataset, spreadsheet)
    rows = (
        (name, rank, item_ids[item], f"{score:.7g}")
        for name, own_items, own_scores in zip(user_ids, lists.items, lists.scores, strict=True)
        for rank, (item, score) in enumerate(zip(own_items, own_scores, strict=True), 1)
        if item != NO_ITEM
    )
    streams.write_rows(out, ("user", "rank", "item", "score"), rows)


def _ids(dataset: Dataset, spreadsheet: bool) -> tuple[list[str], list[str]]:
    spell = neutralised if spreadsheet else str
    return list(map(spell, dataset.user_ids)), list(map(spell, dataset.item_ids))
