"""A split and its transformed training data, as the files that other toolkits read."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from ratinglab import tasks
from ratinglab.cli import streams
from ratinglab.data import splits
from ratinglab.data.dataset import Dataset
from ratinglab.data.ratings import Ratings
from ratinglab.errors import RatinglabError
from ratinglab.files import atomic

_RECBOLE_HEADER = "user_id:token\titem_id:token\trating:float\n"


def export(
    file: Path,
    reading: dict[str, Any],
    toolkit: str,
    out: Path,
    transform: str,
    threshold: float | None,
    split: str,
    seed: int,
    repeat: int,
) -> None:
    """Only the parts that a model trains on are transformed."""
    dataset = streams.read(file, reading)
    labels = splits.split(dataset, split, splits.Draw(seed, repeat))
    (train, test), (fit, validation) = (
        splits.train_and_test(dataset, labels),
        splits.fit_and_validation(dataset, labels),
    )
    train, fit = (tasks.transformed(dataset, part, transform, threshold, seed, repeat) for part in (train, fit))
    if toolkit == "recbole":  # it looks for <folder>/<folder>.<part>.inter, and validates while it trains
        parts = {"train": fit, "valid": validation, "test": test}
        targets = {out / f"{out.resolve().name}.{name}.inter": part for name, part in parts.items()}
    else:
        parts = {"train": train, "test": test, "fit": fit, "validation": validation}
        targets = {out / f"{name}.{'parquet' if toolkit == 'lenskit' else 'tsv'}": part for name, part in parts.items()}
    for target in targets:
        streams.refuse_overwriting(file, target)
    for target, ratings in targets.items():
        with atomic(target) as path:
            if toolkit == "lenskit":
                _write_parquet(path, dataset, ratings)
            else:
                _write_tabbed(path, dataset, ratings, _RECBOLE_HEADER if toolkit == "recbole" else "")
        print(target)


def _write_parquet(path: Path, dataset: Dataset, ratings: Ratings) -> None:
    users, items = pa.array(dataset.user_ids).take(ratings.users()), pa.array(dataset.item_ids).take(ratings.items)
    pyarrow.parquet.write_table(pa.table({"user_id": users, "item_id": items, "rating": ratings.values}), path)


def _write_tabbed(path: Path, dataset: Dataset, ratings: Ratings, header: str) -> None:
    for name in (*dataset.user_ids, *dataset.item_ids):
        if set(name) & set("\t\r\n") or (header and name.startswith('"')):
            raise RatinglabError(f"The id {name!r} cannot be written in this format, which has no quoting.")
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(header)
        file.writelines(
            "\t".join(row) + "\n" for row in streams.rating_rows(ratings, dataset.user_ids, dataset.item_ids)
        )
