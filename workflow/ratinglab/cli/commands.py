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
from ratinglab.errors import RatinglabError
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.make_arm import make_arm
from ratinglab.evaluation.ranking import NO_ITEM
from ratinglab.report.csv_files import neutralised
from ratinglab.report.summary_text import distribution_lines, sample_lines, summary_lines


@dataclass(frozen=True)
class Choice:
    """An arm, as the command line spells it."""

    model: str
    transform: str
    settings: list[str]
    threshold: float | None
    seed: int

    def arm(self, counts: bool = False) -> Arm:
        for setting in self.settings:
            if "=" not in setting:
                raise RatinglabError(f"--set takes KEY=VALUE, such as features=20, not {setting!r}.")
        settings = dict(setting.split("=", 1) for setting in self.settings)
        return make_arm(self.model, self.transform, settings, counts=counts, threshold=self.threshold)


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
    dataset = streams.read(file, reading).without_test_file()
    ratings = tasks.transformed(dataset, dataset.ratings(), name, threshold, seed)
    streams.write_rows(out, ("user", "item", "rating"), streams.rating_rows(ratings, *_ids(dataset, spreadsheet)))


def evaluate(
    train: Path,
    test: Path,
    reading: dict[str, Any],
    choice: Choice,
    protocol: str,
    top: list[int],
    candidates: str,
    as_json: bool,
) -> None:
    choice.arm()  # a mistyped name is reported before a large file is read
    dataset = streams.read(train, reading, test)
    arm = choice.arm(dataset.declared.counts)
    overall = tasks.evaluate_on_test_file(dataset, arm, protocol, top, candidates, choice.seed)
    result: dict[str, Any] = {"model": arm.model, "transform": arm.transform, "protocol": protocol}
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
    result |= {"settings": arm.settings, "rmse": None, "mae": None}
    result |= {metric: value for metric, value in overall.items() if "@" not in metric}
    print(
        json.dumps(
            result | {metric: by_length[metric] for metric in ("precision", "recall", "ndcg", *by_length)}, indent=2
        )
    )


def recommend(
    file: Path, reading: dict[str, Any], choice: Choice, top: int, out: Path | None, spreadsheet: bool
) -> None:
    choice.arm()
    streams.refuse_overwriting(file, out)
    dataset = streams.read(file, reading).without_test_file()
    items, scores, fallbacks = tasks.recommend(dataset, choice.arm(dataset.declared.counts), top, choice.seed)
    if fallbacks:
        streams.tell(
            f"Warning: {fallbacks:,} user(s) could not be ranked for, and get the most rated items, scored by count."
        )
    user_ids, item_ids = _ids(dataset, spreadsheet)
    rows = (
        (name, rank, item_ids[item], f"{score:.7g}")
        for name, own_items, own_scores in zip(user_ids, items, scores, strict=True)
        for rank, (item, score) in enumerate(zip(own_items, own_scores, strict=True), 1)
        if item != NO_ITEM
    )
    streams.write_rows(out, ("user", "rank", "item", "score"), rows)


def _ids(dataset: Dataset, spreadsheet: bool) -> tuple[list[str], list[str]]:
    spell = neutralised if spreadsheet else str
    return list(map(spell, dataset.user_ids)), list(map(spell, dataset.item_ids))
