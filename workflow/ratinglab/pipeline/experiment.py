"""What a config asks for: its datasets, splits, training sets, fits and cells."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ratinglab.code_digest import code_digest, installed_version
from ratinglab.data.readers.containers import files_in
from ratinglab.data.splitters.base import Splitter
from ratinglab.errors import RatinglabError, unknown
from ratinglab.evaluation.logged import LoggedLists
from ratinglab.evaluation.lookup import find_splitter, find_transform
from ratinglab.files import checksum_of
from ratinglab.pipeline.config import Config, Entry
from ratinglab.pipeline.folder import SHARED_RESULTS
from ratinglab.pipeline.origins import FailedDownload, MissingFile, Origin
from ratinglab.registry import SPLITTERS
from ratinglab.study.cell import Cell
from ratinglab.study.plan import (
    ArmLabels,
    GridMistake,
    Judging,
    Setup,
    StudyPlan,
    arm_labels,
    cells_of,
    merged,
    outline_of,
    plan_study,
    without_arms,
)
from ratinglab.study.recipe import StoredSplit
from ratinglab.study.spec import HoldoutOptions
from ratinglab.transforms.base import Transform

_INHERITED = {"scale", "like", "signal", "credit", "terms", "split", "split_time", "study_splits"}
_INHERITED |= {"domain", "family", "repeats", "scored_users", "candidates", "lists", *HoldoutOptions.model_fields}
_STEPS = ("ratinglab.steps.data", "ratinglab.steps.cells", "ratinglab.steps.results")  # they make the numbers
_LIBRARIES = (
    "implicit",
    "llvmlite",
    "matplotlib",
    "numba",
    "numpy",
    "openpyxl",
    "pandas",
    "pyarrow",
    "scipy",
    "snakemake",
)


@dataclass(frozen=True)
class PlannedStudy:
    """One study on one dataset."""

    plan: StudyPlan
    splits: list[str]
    grids: dict[str, list[Cell]]


@dataclass(frozen=True)
class Fit:
    """An arm, trained on each fold of a split. Cells that differ only in how they are scored share one."""

    cell: Cell
    length: int  # of the longest list that a cell scores

    def listing(self) -> dict[str, Any]:
        signals = [asdict(signal.spec()) for signal in self.cell.arm.signals]
        return {"length": self.length, "scored_users": self.cell.scoring.scored_users, "signals": signals}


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
        self._rules: dict[tuple[str, str], Transform] = {}  # by dataset and label
        self._fits: dict[tuple[str, str, ArmLabels], Fit] = {}  # by dataset, split and arm
        for name in config.datasets:
            if self._is_available(name):
                self.datasets.append(name)
                self.studies[name] = {study: self._add_study(name, study) for study in self.entries[name].studies}
        if not self.datasets:
            raise RatinglabError("\n".join([*self.skipped.values(), "No dataset is left to run."]))
        self._check_against()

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
        if "drop_behind" not in study.model_fields_set:
            study = study.model_copy(update={"drop_behind": entry.drop_behind})
        try:
            named = [study.split] if study.split else entry.study_splits.get(name) or entry.split
            splitters = [self._splitter(one, entry) for one in named]
            setup = Setup(
                entry.declared(),
                self.folder,
                config.features,
                config.tuning,
                exclude=entry.wanted().exclude,
                is_forecast=any(splitter.is_forecast for splitter in splitters),
                has_values=entry.reads_log() and bool(self.origin(dataset).entry.values),
                has_gain=bool(entry.gain),
                lists=[
                    LoggedLists(title=key, file=one, checksum=self.checksum(one)) for key, one in entry.lists.items()
                ],
            )
            plan = plan_study(study, setup)
        except GridMistake as error:
            raise RatinglabError(f"The config, at studies.{name}.{error}") from None
        grids: dict[str, list[Cell]] = {}
        for grid, whole in plan.blocks.items():
            block, grids[grid] = without_arms(whole, entry.same_arms.get(grid, {}) if study.grids else {}), []
            for data in [self._derived(dataset, derivation) for derivation in block.derived] or [dataset]:
                for splitter in splitters:
                    self.splitters[data][splitter.name] = splitter
                    grids[grid] += cells_of(plan, block, data, splitter, self.judging(data))
            for cell in grids[grid]:
                self._add_cell(cell)
        return PlannedStudy(plan, [splitter.name for splitter in splitters], grids)

    def _add_cell(self, cell: Cell) -> None:
        cells, labels, rule = self.cells[cell.dataset], arm_labels(cell.arm), cell.arm.transform
        cells[cell.name] = cell = merged(cells.get(cell.name, cell), cell)
        if self._rules.setdefault((cell.dataset, labels.transform), rule).users_digest != rule.users_digest:
            raise RatinglabError(f"Two different transforms are named {rule.name!r}. Rename your own.")
        shared = self._fits.get(key := (cell.dataset, cell.split, labels))
        self._fits[key] = Fit(cell, max(*cell.scoring.top, shared.length if shared else 0))

    def _check_against(self) -> None:
        for name, study in self.config.studies.items():
            planned = [studies[name] for studies in self.studies.values() if name in studies]
            rules = {cell.arm.transform.name for one in planned for cells in one.grids.values() for cell in cells}
            if study.against and planned and study.against not in rules:
                raise unknown("rule in `against`", study.against, sorted(rules))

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

    def checksum(self, path: str) -> str:
        """Of a file that the config names, or of a folder's files."""
        return " ".join(map(checksum_of, files_in(self.folder / Path(path).expanduser(), None)))

    def entry(self, dataset: str) -> Entry:
        if dataset not in self.entries:
            raise unknown("dataset of this run", dataset, self.entries)
        return self.entries[dataset]

    def splitter(self, dataset: str, name: str) -> Splitter:
        """One of the config's, or any built-in."""
        if name not in (known := self.splitters.get(dataset, {})) and name not in SPLITTERS:
            raise unknown("split", name, {**known, **SPLITTERS})
        return known.get(name) or self._splitter(name, self.entry(dataset))

    def rule(self, dataset: str, label: str) -> Transform:
        """One of the config's, or any built-in."""
        rule = self._rules.get((dataset, label)) or find_transform(label)
        if rule.is_searched and not rule.fixed:
            raise RatinglabError(f"{label!r} is chosen together with a model, so it has no training set of its own.")
        if why := rule.why_not(self.entry(dataset).declared(), ranks_only=True):
            raise RatinglabError(why)
        return rule

    def cell(self, dataset: str, name: str) -> Cell:
        if name not in (cells := self.cells.get(dataset, {})):
            raise RatinglabError(f"The config asks for no cell {name!r} of {dataset!r}.")
        return cells[name]

    def fit(self, dataset: str, split: str, labels: ArmLabels) -> Fit:
        """One of the config's, or one of those at another number of features."""
        if (dataset, split, labels) in self._fits:
            return self._fits[dataset, split, labels]
        known = {other: fit for (*place, other), fit in self._fits.items() if place == [dataset, split]}
        for other, fit in known.items():
            if other._replace(features=labels.features) == labels and not fit.cell.arm.is_searched():
                arm = fit.cell.arm.with_settings({}, {"features": labels.features})
                return replace(fit, cell=replace(fit.cell, arm=arm))
        raise unknown("fit", str(labels), map(str, known))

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

    def described(self) -> list[str]:
        """The datasets that have results: not those that are only the source of another."""
        return list(dict.fromkeys([*self.datasets, *self.cells]))

    def judged(self, dataset: str) -> dict[str, Any]:
        """What judging needs to know of a dataset's studies, as `steps.results.Judged`."""
        studies, entry, cells = self.studies[dataset], self.entries[dataset], self.studied_cells(dataset)
        core, delta = entry.derive.core if entry.derive else None, self.config.delta
        return {
            "dataset": dataset,
            "outlines": [asdict(outline_of(one.plan, name, one.grids, cells, delta)) for name, one in studies.items()],
            "answers": [(name, split) for name in self.answering(dataset) for split in studies[name].splits],
            "claims": {name: paper for name in studies if (paper := self.config.studies[name].claims)},
            "paper": entry.paper,
            "reading": self.origin(dataset).entry.read_options(),
            "splits": {
                name: StoredSplit.of(splitter.spec(), self.repeats(dataset), core).model_dump()
                for name, splitter in self.splitters[dataset].items()
            },
        }

    def manifest(self) -> dict[str, Any]:
        """Its digest of the code covers what makes the numbers, and not what draws them."""
        parts = [part for cells in self.cells.values() for cell in cells.values() for part in cell.parts()]
        parts += [splitter for splitters in self.splitters.values() for splitter in splitters.values()]
        built_in = sorted({part.spec().source for part in parts if part.users_source is None})
        own = {str(part.users_source): part.users_digest for part in parts if part.users_source is not None}
        return {
            "config": self.used_config(),
            "seeds": {"seed": self.config.seed, "repeats": list(range(max(map(self.repeats, self.datasets))))},
            "checksums": {name: origin.checksums for name, origin in self.origins.items()},
            "skipped": self.skipped,
            "code": {"version": installed_version("ratinglab"), "digest": code_digest(*_STEPS, *built_in)}
            | ({"own": own} if own else {}),
            "packages": {name: installed_version(name) for name in _LIBRARIES},
        }

    def used_config(self) -> dict[str, Any]:
        """A config that repeats the run, without the entries and studies that it did not use."""
        config = self.config
        entries = {name: entry for name, entry in self.entries.items() if name in config.catalog}
        studies = {name: config.studies[name] for dataset in self.datasets for name in entries[dataset].studies}
        derived = {
            name for study in studies.values() for grid in (study.grids or {}).values() if grid for name in grid.derived
        }

        def given(parts: dict[str, Any]) -> dict[str, Any]:
            return {name: part.model_dump(mode="json", exclude_unset=True) for name, part in parts.items()}

        return config.model_dump(mode="json", exclude={"catalog", "studies", "derivations"}) | {
            "datasets": self.datasets,
            "catalog": {name: fields | {"studies": entries[name].studies} for name, fields in given(entries).items()},
            "studies": given(studies),
            "derivations": given({name: config.derivations[name] for name in sorted(derived)}),
        }


def _inherit(derived: Entry, source: Entry) -> Entry:
    """The scale of a derived dataset is always its source's. The rest it may set for itself."""
    keys = _INHERITED - (derived.model_fields_set - {"scale", "like", "signal"})
    if "split" in derived.model_fields_set:
        keys -= {"study_splits"}
    inherited = {key: getattr(source, key) for key in keys & source.model_fields_set}
    return derived.model_copy(update=inherited | ({"signal": "counts"} if source.reads_log() else {}))
