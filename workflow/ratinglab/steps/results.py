"""From cells to tables of metrics, verdicts and claims, and to recipes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ratinglab.csv_files import write_csv
from ratinglab.files import read_json, write_json, write_text
from ratinglab.papers.claims import COLUMNS as CLAIM_COLUMNS
from ratinglab.papers.rows import paper_claims
from ratinglab.schema import as_plain, from_plain
from ratinglab.steps.job import log
from ratinglab.study import tables
from ratinglab.study.comparison import JudgedStudy
from ratinglab.study.contrasts import StudyOutline
from ratinglab.study.judge import judge as decide
from ratinglab.study.recipe import StoredSplit
from ratinglab.study.results import FOLDER_FORMAT, LABELS, CellResult

_STAGES = ("tune", "transform", "fit", "score")


@dataclass(frozen=True)
class Judged:
    """A dataset's studies."""

    dataset: str
    outlines: list[StudyOutline]
    answers: list[tuple[str, str]]  # each study that ends in advice, with each of its splits
    claims: dict[str, str]  # the paper whose claims a study tests
    paper: str | None  # whose own dataset this is
    reading: dict[str, Any]
    splits: dict[str, StoredSplit]


def aggregate(cells: list[Path], metrics: Path) -> None:
    rows = (
        labels | {"protocol": protocol, "repeat": repeat, "metric": metric, "value": value}
        for result in map(CellResult.load, cells)
        for labels in [result.labels()]
        for repeat, facts in enumerate(result.repeats)
        for protocol, overall in facts.overall.items()
        for metric, value in overall.items()
    )
    write_csv(metrics, (*LABELS, "protocol", "repeat", "metric", "value"), rows)
    log.info("Gathered the values of %d cells.", len(cells))


def judge(
    cells: list[Path],
    summary: Path,
    verdicts: Path,
    breakdown: Path,
    tuning: Path,
    trials: Path,
    comparisons: Path,
    claims: Path,
    studies: Judged,
) -> None:
    described, results = read_json(summary), [CellResult.load(path) for path in cells]
    filled = {outline.name: outline.filled(results) for outline in studies.outlines}
    write_csv(verdicts, tables.VERDICT_COLUMNS, (row for one in filled.values() for row in tables.verdict_rows(one)))
    write_csv(
        breakdown, tables.BREAKDOWN_COLUMNS, (row for one in filled.values() for row in tables.breakdown_rows(one))
    )
    write_csv(tuning, tables.CHOICE_COLUMNS, tables.choice_rows(results))
    write_csv(trials, tables.TRIAL_COLUMNS, tables.trial_rows(results))
    decisions = [
        decide(filled[name], studies.dataset, split, described).read_with(studies.reading, studies.splits[split])
        for name, split in studies.answers
    ]
    write_json(comparisons, list(map(as_plain, decisions)))
    rows = [
        row
        for name, paper in studies.claims.items()
        for row in paper_claims(filled[name], paper, studies.dataset, studies.paper == paper, described)
    ]
    write_text(claims, json.dumps(rows))
    log.info("Judged %s: %d verdicts on claims, and %d decisions.", ", ".join(filled), len(rows), len(decisions))


def collect(
    judged: list[Path], cells: list[Path], claims: Path, timings: Path, manifest: Path, made_from: dict[str, Any]
) -> None:
    write_csv(claims, CLAIM_COLUMNS, (row for path in judged for row in read_json(path)))
    write_csv(timings, ("dataset", "cell", *_STAGES), map(_seconds, map(CellResult.load, cells)), sep="\t")
    write_json(manifest, {"format": FOLDER_FORMAT} | made_from)
    log.info("Collected the claims of %d datasets, and the times of %d cells.", len(judged), len(cells))


def _seconds(result: CellResult) -> dict[str, Any]:
    seconds = {stage: sum(repeat.seconds[stage] for repeat in result.repeats) for stage in _STAGES}
    seconds["tune"] += result.info.drop.seconds if result.info.drop else 0
    return result.labels() | {stage: round(value, 3) for stage, value in seconds.items()}


def recipes(comparisons: list[Path], files: list[Path], subjects: list[tuple[str, str | None]]) -> None:
    """`subjects` has each file's dataset, and its model unless it is the advice."""
    by_dataset = {one.dataset: one for one in (from_plain(JudgedStudy, read_json(path)[0]) for path in comparisons)}
    for path, (dataset, model) in zip(files, subjects, strict=True):
        recipe = by_dataset[dataset].recipes_by_model.get(model or "", by_dataset[dataset].recipe)
        recipe.save(path)
        log.info("%s is %s with %s.", path, recipe.transform.name, recipe.model.name)
