"""The files that Surprise, LensKit and RecBole read."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from ratinglab.cli import streams
from ratinglab.data.dataset import Dataset
from ratinglab.data.ratings import Floats, Ratings
from ratinglab.errors import RatinglabError

_RECBOLE_PARTS = {"fit": "train", "validation": "valid"}  # it validates while it trains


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
