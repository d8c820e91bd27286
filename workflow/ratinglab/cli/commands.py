"""example, inspect, transform and evaluate."""

import csv
import io
import json
import shlex
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ratinglab import tasks
from ratinglab.cli import streams
from ratinglab.csv_files import neutralised
from ratinglab.data import synthetic
from ratinglab.data.dataset import Dataset
from ratinglab.data.describe import describe
from ratinglab.data.scale import DeclaredScale
from ratinglab.data.target import Target
from ratinglab.errors import RatinglabError
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.lookup import find_transform
from ratinglab.files import write_text
from ratinglab.report.terminal import distribution_lines, sample_lines, summary_lines


def write_example(log: Path, seed: int) -> None:
    if log.is_dir():
        raise RatinglabError(f"{log} is a folder. Give --out the name of a file.")
    if log.suffix.lower() in (".gz", ".zip", ".parquet", ".xlsx", ".json", ".jsonl"):
        raise RatinglabError("The example is a plain CSV file. Give --out a name that ends in .csv.")
    names, events, items = log.with_name(f"{log.stem}-items.csv"), synthetic.shop_log(seed), synthetic.item_table(seed)
    tables: dict[Path, list[Sequence[object]]] = {
        log: [synthetic.COLUMNS, *events],
        names: [synthetic.ITEM_COLUMNS, *items],
        log.with_name(f"{log.stem}-titles.csv"): [row[:2] for row in (synthetic.ITEM_COLUMNS, *items)],
    }
    texts = {path: io.StringIO() for path in tables}
    for path, text in texts.items():
        csv.writer(text, lineterminator="\n").writerows(tables[path])
        if path.exists() and not (path.is_file() and path.read_bytes() == text.getvalue().encode()):
            raise RatinglabError(f"{path} exists, and will not be overwritten. Choose another --out.")
    for path, text in texts.items():
        write_text(path, text.getvalue())
    log_word, names_word = (f"./{path}" if str(path).startswith("-") else str(path) for path in (log, names))
    command = ["ratinglab", "compare", log_word, "--target", "purchase", "--items", names_word, "--quick"]
    print(
        f"Wrote {len(events):,} synthetic views, carts and purchases to {log}, and a table of their items to {names}."
    )
    print(f"They are generated, so their answer says nothing of a real shop. Next:\n{shlex.join(command)}")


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
    streams.write_rows(
        out, ("user", "item", "rating"), streams.rating_rows(ratings, *spelled_ids(dataset, spreadsheet))
    )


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


def spelled_ids(dataset: Dataset, spreadsheet: bool) -> tuple[list[str], list[str]]:
    spell = neutralised if spreadsheet else str
    return list(map(spell, dataset.user_ids)), list(map(spell, dataset.item_ids))
