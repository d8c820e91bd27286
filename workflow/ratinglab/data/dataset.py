"""A dataset in memory, and on disk in a form that parallel jobs share through memory maps.

NumPy cannot map an .npz file, and Snakemake compares a folder by its time, not its content.
"""

import json
import mmap
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from ratinglab.data.items import Items
from ratinglab.data.log import HELD_OUT, History, Log
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.data.readers.format import Format
from ratinglab.data.sampling import generator
from ratinglab.data.scale import DeclaredScale, Scale
from ratinglab.files import atomic

_ALIGNMENT = 64
PLAIN_INTEGER = "0|-?[1-9][0-9]{0,37}"


def save_arrays(target: Path, facts: dict[str, Any], arrays: dict[str, Any]) -> None:
    layout = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    with atomic(target) as path, path.open("wb") as file:
        file.write(json.dumps([facts, layout]).encode() + b"\n")
        for array in arrays.values():
            file.write(bytes(-file.tell() % _ALIGNMENT))
            file.write(np.ascontiguousarray(array).data)


def map_arrays(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    with path.open("rb") as file:
        facts, layout = json.loads(file.readline())
        offset = file.tell()
    arrays = {}
    for name, (dtype, shape) in layout.items():
        offset += -offset % _ALIGNMENT
        # Copy-on-write, because Numba would compile every kernel a second time for read-only arrays.
        is_empty = 0 in shape  # which cannot be mapped
        arrays[name] = (
            np.empty(shape, dtype) if is_empty else np.asarray(np.memmap(path, dtype, "c", offset, (*shape,)))
        )
        offset += arrays[name].nbytes
    return facts, arrays


def give_back(arrays: Iterable[Any]) -> None:
    """Frees the pages of the mapped ones, which a cluster counts as the job's. They are read again when needed."""
    for array in arrays:
        if isinstance(array.base, np.memmap) and isinstance(pages := array.base.base, mmap.mmap):
            pages.madvise(mmap.MADV_DONTNEED)


@dataclass(frozen=True, kw_only=True)
class Dataset(Log):
    """Every event that was read, and what is known about them."""

    declared: DeclaredScale
    why_no_times: str = ""
    readings: list[dict[str, Any]] = field(default_factory=list)  # how each file was read

    @property
    def format(self) -> Format:
        """Of the main file."""
        return Format.found_in(self.readings)

    @property
    def held_out(self) -> Bools | None:
        return self.columns.get(HELD_OUT)

    def history(
        self, keep: Bools | None = None, scale: Scale | None = None, now: Floats | float | None = None
    ) -> History:
        """Those events as a rule sees them. Without a `scale`, they themselves complete the declared one."""
        ratings, (users, items) = self.ratings(keep), self.given_ids or (self.user_ids, self.item_ids)
        scale = scale or self.declared.completed_by(ratings)
        return History(
            ratings, scale, users, items, lambda: self if keep is None else self.select(keep), now, tuple(self.kinds)
        )

    @cached_property
    def events_after(self) -> Ints:
        """For each event, how many of its user's came later. Equal times are ordered by a draw for each row."""
        events, clock = self.events, self.clock
        assert clock is not None
        ties = generator(0, "equal times").random(len(events))  # the same in every fold
        places = np.empty(len(events), dtype=np.int64)
        places[events.order_within_users(ties, clock)] = np.arange(len(events))
        return (events.for_rows(events.offsets[1:]) - 1 - places).astype(np.int32)

    def without_test_file(self) -> Self:
        if self.held_out is None:
            return self
        main = self.select(~self.held_out)
        return replace(main, columns={name: column for name, column in main.columns.items() if name != HELD_OUT})

    def facts(self) -> dict[str, Any]:
        """All that `arrays` does not hold, as plain data."""
        apart = ("events", "columns", "given_ids", "item_table")
        facts = {one.name: getattr(self, one.name) for one in fields(self) if one.name not in apart}
        return facts | {"declared": asdict(self.declared)}


def are_plain_integers(ids: list[str]) -> bool:
    return all(map(re.compile(PLAIN_INTEGER).fullmatch, ids))


def save(dataset: Dataset, target: Path) -> None:
    save_arrays(target, dataset.facts(), dataset.arrays())


def load(path: Path) -> Dataset:
    facts, columns = map_arrays(path)
    facts = {one.name: facts[one.name] for one in fields(Dataset) if one.name in facts}
    facts["declared"] = DeclaredScale(**facts["declared"])
    events = Ratings(columns.pop("offsets"), columns.pop("items"), columns.pop("values"), len(facts["item_ids"]))
    of_items = {one.name: columns.pop(key) for one in fields(Items) if (key := f"table {one.name}") in columns}
    return Dataset(events=events, columns=columns, item_table=Items(**of_items) if of_items else None, **facts)
