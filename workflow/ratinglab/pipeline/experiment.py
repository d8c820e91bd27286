"""The datasets and cells that a config asks for."""

from collections import defaultdict
from pathlib import Path

from ratinglab.errors import RatinglabError
from ratinglab.pipeline.cells import Cell, distinct_arms
from ratinglab.pipeline.config import Config, Entry
from ratinglab.pipeline.origins import MissingFile, Origin
from ratinglab.pipeline.paths import SHARED_RESULTS

_INHERITED = {"scale", "like", "signal", "credit", "terms", "split", "split_time"}


class Experiment:
    def __init__(self, config: Config) -> None:
        self.config = config
        self.datasets: list[str] = []  # those selected and not skipped
        self.skipped: dict[str, str] = {}
        self.entries: dict[str, Entry] = {}  # with sources and derived datasets
        self.origins: dict[str, Origin] = {}
        self.cells: dict[str, dict[str, Cell]] = defaultdict(dict)
        self.top: dict[tuple[str, str], set[int]] = defaultdict(set)  # a cell serves all its studies' list lengths
        self.grids: dict[str, dict[str, dict[str, list[Cell]]]] = {}  # by dataset, study and grid
        for name in config.datasets:
            if self._is_available(name):
                self.datasets.append(name)
                self.grids[name] = {study: self._add_study(name, study) for study in self.entries[name].studies}
        if not self.datasets:
            raise RatinglabError("\n".join([*self.skipped.values(), "No dataset is left to run."]))

    def _is_available(self, name: str) -> bool:
        try:
            self._add_dataset(name, [])
        except MissingFile as missing:
            if not self.config.catalog[name].supply:
                raise
            self.skipped[name] = f"Skipped {name}. {missing} {self.config.catalog[name].supply}"
        return name not in self.skipped

    def _add_dataset(self, name: str, dependants: list[str]) -> None:
        entry = self.config.catalog[name]
        if name in dependants:
            raise RatinglabError(f"The dataset {name!r} is derived from itself.")
        if entry.source:
            self._add_dataset(entry.source, [*dependants, name])
            self.entries[name] = _inherit(entry, self.entries[entry.source])
            return
        origin = Origin(name, entry)
        written = [Path(self.config.results, part).resolve() for part in (*self.config.datasets, *SHARED_RESULTS)]
        if any(file.resolve().is_relative_to(place) for file in origin.files for place in written):
            raise RatinglabError(f"The ratings of {name!r} lie where the run writes its results. Move them.")
        self.entries[name], self.origins[name] = entry, origin

    def _add_study(self, dataset: str, name: str) -> dict[str, list[Cell]]:
        study, entry = self.config.studies[name], self.entries[dataset]
        grids = {}
        for grid_name, grid in study.grids.items():
            if grid is None:
                continue
            arms = distinct_arms(name, grid_name, entry, self.config)
            datasets = [self._derived(dataset, derivation) for derivation in grid.derived] or [dataset]
            splits = [study.split] if study.split else entry.split
            grids[grid_name] = [Cell(data, split, arm) for data in datasets for split in splits for arm in arms]
            for cell in grids[grid_name]:
                self.cells[cell.dataset][cell.name] = cell
                self.top[cell.dataset, cell.name] |= set(study.top)
        return grids

    def _derived(self, dataset: str, derivation: str) -> str:
        name = f"{dataset}-{derivation}"
        if name in self.config.catalog:
            raise RatinglabError(f"{name!r} names both a catalogue entry and a derived dataset. Rename one.")
        entry = Entry(source=dataset, derive=self.config.derivations[derivation], studies=[])
        self.entries[name] = _inherit(entry, self.entries[dataset])
        return name

    def origin(self, dataset: str) -> Origin:
        source = self.entries[dataset].source
        return self.origin(source) if source else self.origins[dataset]

    def studied_cells(self, dataset: str) -> list[Cell]:
        """The cells of a dataset's studies, those on derived datasets included."""
        cells = (cell for study in self.grids[dataset].values() for grid in study.values() for cell in grid)
        return list({(cell.dataset, cell.name): cell for cell in cells}.values())

    def title(self, dataset: str) -> str:
        return self.entries[dataset].title or dataset


def _inherit(derived: Entry, source: Entry) -> Entry:
    """The scale of a derived dataset is always its source's. The rest it may set for itself."""
    keys = _INHERITED - (derived.model_fields_set - {"scale", "like", "signal"})
    return derived.model_copy(update={key: getattr(source, key) for key in keys & source.model_fields_set})
