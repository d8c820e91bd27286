"""From a download or a file to a stored dataset, its range analysis and its splits."""

from pathlib import Path
from typing import Any

import numpy as np

from ratinglab.components import Spec
from ratinglab.csv_files import write_csv
from ratinglab.data import derive as derivations
from ratinglab.data.dataset import load, save
from ratinglab.data.describe import describe
from ratinglab.data.download import fetch
from ratinglab.data.durations import spell_moment
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.read import read_dataset
from ratinglab.data.sampling import generator
from ratinglab.data.splitters.base import adopt_splitter
from ratinglab.errors import RatinglabError
from ratinglab.files import EMBEDDED_RATINGS, write_json
from ratinglab.steps import parquet
from ratinglab.steps.job import log
from ratinglab.study.spec import HoldoutOptions
from ratinglab.user_code import rebuilt


def download(receipt: Path, archive: dict[str, Any]) -> None:
    log.info("The archive is %s, and its checksum is right.", fetch(**archive))
    write_json(receipt, archive)


def read(ratings: Path, source: dict[str, Any], options: dict[str, Any]) -> None:
    """`source` has a `download` or a `path`, and any `test` and `items`. By default it is the embedded ratings."""
    path, test, table = (Path(source[key]).expanduser() if key in source else None for key in ("path", "test", "items"))
    if source["download"]:
        path = fetch(**source["download"])  # fetches again only if the cache was emptied since
    checked = ReadOptions(**options)
    dataset = read_dataset(path or EMBEDDED_RATINGS, checked, test, items=table)
    if dataset.declared.counts and not checked.reads_log():
        raise RatinglabError(
            "The file holds events or counts, not ratings. Add `signal: counts` to its catalogue entry."
        )
    for reading in dataset.readings:
        for warning in reading["warnings"]:
            log.warning("Warning: %s: %s", reading["file"], warning)
    users, items = len(dataset.user_ids), len(dataset.item_ids)
    log.info(f"Read {len(dataset.events):,} events of {users:,} users and {items:,} items.")
    save(dataset, ratings)


def derive(source: Path, ratings: Path, derivation: dict[str, Any], seed: int) -> None:
    whole = dataset = load(source)
    if derivation["core"]:
        dataset = derivations.k_core(dataset, derivation["core"])
    if thin := derivation["thin"]:
        rows, rng = dataset.ratings(), generator(seed, "thin")
        if thin["density"]:
            keep = derivations.thin_to_density(rows, thin["density"], rng)
        else:
            keep = derivations.thin(rows, thin["per_user"], thin["per_item"], rng)
        dataset = derivations.kept(dataset, keep, "Thinning")
    if derivation["leak"]:  # the audit's labelled leak: the users' means include ratings that will be test rows
        rows = dataset.ratings()
        dataset = derivations.kept(dataset, rows.reach(rows.user_means()), "WCC")
    log.info(f"Kept {len(dataset.events):,} of {len(whole.events):,} events.")
    save(dataset, ratings)


def range_analysis(ratings: Path, summary: Path, description: Path) -> None:
    write_description(described := describe(load(ratings)), summary, description)
    ranges = ", ".join(f"{label}: {users:,}" for label, users in described["ranges"].items())
    log.info("Users by their lowest and highest rating: %s.", ranges or "there is no scale")


def write_description(described: dict[str, Any], summary: Path, description: Path) -> None:
    write_json(summary, described)
    rows = [("users_by_range", label, total) for label, total in described["ranges"].items()]
    rows += [("ratings_by_vote", label, total) for label, total in described["votes"].items()]
    for name, key in (("items_by_mean", "item_means"), ("items_by_deviation", "item_deviations")):
        edges, totals = described[key]["edges"], described[key]["totals"]
        rows += [(name, f"{edges[k]:g} to {edges[k + 1]:g}", total) for k, total in enumerate(totals)]
    columns = ("distribution", "bin", "count")
    write_csv(description, columns, (dict(zip(columns, row, strict=True)) for row in rows))


def split(
    ratings: Path, train: Path, test: Path, folds: Path, splitter: Spec, target: dict[str, Any], draws: dict[str, int]
) -> None:
    dataset = load(ratings)
    wanted = HoldoutOptions(**target).target_on(dataset)
    made = rebuilt(splitter, adopt_splitter, "split").split(dataset, draws["seed"], draws["repeats"], wanted)
    made.save(folds)
    parquet.write_split(dataset, made, train, test)
    for number, fold in enumerate(made.folds):
        trained, tested = np.count_nonzero(fold.train), np.count_nonzero(fold.test)
        log.info(f"Fold {number} has {trained:,} training events and {tested:,} test events.")
    for window in made.left_out:
        why = "the log ends early in it" if window.cases else "it has no case"
        log.warning("Warning: the window from %s is left out, since %s.", spell_moment(window.start, True), why)
    if made.why_no_folds:
        log.warning("Warning: %s", made.why_no_folds)
