"""The datasets and cells that a config asks for."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ratinglab.data.splitters.base import Splitter
from ratinglab.errors import RatinglabError
from ratinglab.evaluation.lookup import find_splitter
from ratinglab.pipeline.config import Config, Entry
from ratinglab.pipeline.origins import FailedDownload, MissingFile, Origin
from ratinglab.pipeline.paths import SHARED_RESULTS
from ratinglab.study.cell import Cell
from ratinglab.study.plan import Judging, Setup, StudyPlan, cells_of, merged, plan_study, without_arms
from ratinglab.study.spec import HoldoutOptions

_INHERITED = {"scale", "like", "signal", "credit", "terms", "split", "split_time", "study_splits"}
_INHERITED |= {"domain", "family", "repeats", "scored_users", "candidates", *HoldoutOptions.model_fields}


@dataclass(frozen=True)
class PlannedStudy:
    """One study on one dataset."""

    plan: StudyPlan
    splits: list[str]
    grids: dict[str, list[Cell]]


class Experiment:
    def __init__(self, config: Config, folder: Path = Path(), failed_downloads: Collection[str] = ()) -> None:
        self.config, self.folder = config, folder  # the config's paths are relative to `folder`
        self.failed_downloads = failed_downloads
        self.datasets: list[str] = []  # those selected and not skipped
        self.skipped: dict[str, str] = {}
        self.entries: dict[str, Entry] = {}  # with sources and derived datasets, a source first
        self.origins: dict[str, Origin] = {}
        self.splitters: dict[str, dict[str, Splitter]] = defaultdict(dict)
        self.cells: dict[str, dict[str, Cell]] = defaultdict(dict)
        self.studies: dict[str, dict[str, PlannedStudy]] = {}  # by dataset and name
        for name in config.datasets:
            if self._is_available(name):
                self.datasets.append(name)
                self.studies[name] = {study: self._add_study(name, study) for study in self.entries[name].studies}
        if not self.datasets:
            raise RatinglabError("\n".join([*self.skipped.values(), "No dataset is left to run."]))

    def _is_available(self, name: str) -> bool:
        try:
            self._add_dataset(name, [])
        except FailedDownload as failure:
            self.skipped[name] = f"Skipped {name}. {failure}"
        except MissingFile as missing:
            entry = self.config.catalog[name]
            if not (supply := entry.supply or self.config.catalog[entry.source or name].supply):
                raise
            self.skipped[name] = f"Skipped {name}. {missing} {supply}"
        return name not in self.skipped

    def _add_dataset(self, name: str, dependants: list[str]) -> None:
        entry = self.config.catalog[name]
        if name in dependants:
            raise RatinglabError(f"The dataset {name!r} is derived from itself.")
        if entry.source:
            self._add_dataset(entry.source, [*dependants, name])
            self.entries[name] = _inherit(entry, self.entries[entry.source])
            return
        if name in self.failed_downloads:
            raise FailedDownload(f"The download of {name} failed. The next run tries again.")
        origin, results = Origin(name, entry, self.folder), self.folder / self.config.results
        written = [(results / part).resolve() for part in (*self.config.datasets, name, *SHARED_RESULTS)]
        if any(file.resolve().is_relative_to(place) for file in origin.files for place in written):
            raise RatinglabError(f"The ratings of {name!r} lie where the run writes its results. Move them.")
        self.entries[name], self.origins[name] = entry, origin

    def _add_study(self, dataset: str, name: str) -> PlannedStudy:
        config, study, entry = self.config, self.config.studies[name], self.entries[dataset]
        try:
            named = [study.split] if study.split else entry.study_splits.get(name) or entry.split
            splitters = [self._splitter(one, entry) for one in named]
            of_holdout = entry.wanted().exclude, any(splitter.is_forecast for splitter in splitters)
            plan = plan_study(study, Setup(entry.declared(), self.folder, config.features, config.tuning, *of_holdout))
        except RatinglabError as error:
            if str(error).startswith("grids."):
                raise RatinglabError(f"The config, at studies.{name}.{error}") from None
            raise
        grids: dict[str, list[Cell]] = {}
        for grid, whole in plan.blocks.items():
            block, grids[grid] = without_arms(whole, entry.same_arms.get(grid, {}) if study.grids else {}), []
            for data in [self._derived(dataset, derivation) for derivation in block.derived] or [dataset]:
                for splitter in splitters:
                    self.splitters[data][splitter.name] = splitter
                    grids[grid] += cells_of(plan, block, data, splitter.name, self.judging(data))
            for cell in grids[grid]:
                self.cells[cell.dataset][cell.name] = merged(self.cells[cell.dataset].get(cell.name, cell), cell)
        return PlannedStudy(plan, [splitter.name for splitter in splitters], grids)

    def _splitter(self, name: str, entry: Entry) -> Splitter:
        splitter = entry.applied_to(find_splitter(name, self.folder))
        takes_moment = entry.split_time and splitter.users_source is None and "moment" in splitter.settings
        return splitter.with_settings({"moment": entry.moment()}) if takes_moment else splitter

    def _derived(self, dataset: str, derivation: str) -> str:
        name = f"{dataset}-{derivation}"
        if name in self.config.catalog:
            raise RatinglabError(f"{name!r} names both a catalogue entry and a derived dataset. Rename one.")
        entry = Entry(source=dataset, derive=self.config.derivations[derivation], studies=[])
        self.entries[name] = _inherit(entry, self.entries[dataset])
        return name

    def judging(self, dataset: str) -> Judging:
        entry, config = self.entries[dataset], self.config
        return Judging(entry.candidates or config.candidates, entry.scored_users or config.scored_users, config.delta)

    def repeats(self, dataset: str) -> int:
        return self.entries[dataset].repeats or self.config.repeats

    def origin(self, dataset: str) -> Origin:
        source = self.entries[dataset].source
        return self.origin(source) if source else self.origins[dataset]

    def studied_cells(self, dataset: str) -> list[Cell]:
        """The cells of a dataset's studies, those on derived datasets included."""
        cells = (cell for study in self.studies[dataset].values() for grid in study.grids.values() for cell in grid)
        return list({(cell.dataset, cell.name): cell for cell in cells}.values())

    def answering(self, dataset: str) -> list[str]:
        """The dataset's studies that end in an instruction. The first gives its recipe."""
        studies = {name: study.plan for name, study in self.studies[dataset].items() if study.plan.gives_answer}
        return sorted(studies, key=lambda name: not studies[name].is_comparison)

    def title(self, dataset: str) -> str:
        return self.entries[dataset].title or dataset


def _inherit(derived: Entry, source: Entry) -> Entry:
    """The scale of a derived dataset is always its source's. The rest it may set for itself."""
    keys = _INHERITED - (derived.model_fields_set - {"scale", "like", "signal"})
    if "split" in derived.model_fields_set:
        keys -= {"study_splits"}
    inherited = {key: getattr(source, key) for key in keys & source.model_fields_set}
    return derived.model_copy(update=inherited | ({"signal": "counts"} if source.reads_log() else {}))
