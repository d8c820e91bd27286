"""Each rule's inputs and settings.

A job's settings are JSON in its `params`. They hold only its slice of the config, a digest of the code that it
runs, and the versions of the libraries behind its numbers, so Snakemake reruns it when one of those changes.
"""

import json
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from typing import Any

from ratinglab.code_digest import code_digest, file_digest
from ratinglab.pipeline.experiment import Experiment
from ratinglab.pipeline.manifest import used_config
from ratinglab.pipeline.needs import Needs
from ratinglab.pipeline.paths import Paths
from ratinglab.report.figures.table import DATA_FIGURES, FIGURES
from ratinglab.report.table_names import FORMATS, table_kinds, table_name

_LIBRARIES = {
    "read": ("numpy", "pyarrow", "pandas", "openpyxl"),
    "derive": ("numpy", "numba"),
    "describe": ("numpy",),
    "split": ("numpy", "numba"),
    "train": ("numpy", "numba", "llvmlite"),
    "judge": ("numpy", "scipy"),
    "figure": ("matplotlib", "pandas"),
}
_MODEL_LIBRARIES = {"implicit-als": ("implicit", "scipy")}
_version = cache(version)


class Plan:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.config = experiment, experiment.config
        self.paths = Paths(self.config.results)

    def job(self, step: str, modules: tuple[str, ...] = (), libraries: tuple[str, ...] = (), **settings: Any) -> str:
        code = code_digest(f"ratinglab.steps.{step}", *modules)
        versions = {name: _version(name) for name in (*_LIBRARIES.get(step, ()), *libraries)}
        return json.dumps(settings | {"code": code, "versions": versions})

    def targets(self) -> list[str]:
        tables = [path for name in self.experiment.cells for path in self.paths.of(name, "metrics.csv")]
        for name in self.experiment.datasets:
            tables += self.paths.of(name, "description.csv", "breakdown.csv")
        shared = self.paths.shared("report.html", "timings.tsv")
        return [*shared, *tables, *self.table_inputs(), *self.table_files(), *self.figure_files()]

    def needs(self, dataset: str) -> Needs:
        return Needs(self.experiment.origin(dataset).rows)

    def download(self, dataset: str) -> str:
        return self.job("download", download=self._addresses(dataset))

    def _addresses(self, dataset: str) -> dict[str, Any]:
        entry = self.experiment.entries[dataset]
        return {"name": dataset, "urls": entry.urls, "checksum": entry.checksum}

    def read_inputs(self, dataset: str) -> list[str]:
        return self.paths.of(dataset, "work/download.json") if self.experiment.origin(dataset).is_download else []

    def read(self, dataset: str) -> str:
        entry, origin = self.experiment.entries[dataset], self.experiment.origin(dataset)
        download = self._addresses(dataset) if origin.is_download else None
        return self.job(
            "read", **origin.paths, download=download, content=origin.checksums, options=entry.read_options()
        )

    def derive_inputs(self, dataset: str) -> list[str]:
        return self.paths.of(str(self.experiment.entries[dataset].source), "work/ratings.arrays")

    def derive(self, dataset: str) -> str:
        how = self.experiment.entries[dataset].derive
        assert how is not None
        return self.job("derive", derive=how.model_dump(), seed=self.config.seed if how.thin else 0)

    def dataset_pattern(self, derived: bool) -> str:
        """Tells the rules `read` and `derive` apart, which make the same kind of file."""
        return "|".join(name for name, entry in self.experiment.entries.items() if bool(entry.source) == derived) or "/"

    def split(self, dataset: str, split: str) -> str:
        moment = self.experiment.entries[dataset].moment() if split == "time" else None
        return self.job("split", split=split, seed=self.config.seed, repeats=self.config.repeats, moment=moment)

    def train_inputs(self, dataset: str, cell: str) -> list[str]:
        split = self.experiment.cells[dataset][cell].split
        return self.paths.of(dataset, "work/ratings.arrays", f"work/split-{split}.arrays")

    def train(self, dataset: str, name: str) -> str:
        cell = self.experiment.cells[dataset][name]
        scoring = self.config.model_dump(include={"candidates", "scored_users"})
        return self.job(
            "train",
            (cell.arm.module,),
            _MODEL_LIBRARIES.get(cell.arm.model, ()),
            cell=asdict(cell) | {"name": name},
            scoring=scoring | {"top": sorted(self.experiment.top[dataset, name])},
            seed=self.config.seed,
        )

    def cell_files(self, dataset: str) -> list[str]:
        return self.paths.of(dataset, *(f"cells/{name}.npz" for name in self.experiment.cells[dataset]))

    def studied_cell_files(self, dataset: str) -> list[str]:
        cells = self.experiment.studied_cells(dataset)
        return [path for cell in cells for path in self.paths.of(cell.dataset, f"cells/{cell.name}.npz")]

    def judge(self, dataset: str) -> str:
        """Grids name their cells by position among the job's cell files."""
        position = {(cell.dataset, cell.name): k for k, cell in enumerate(self.experiment.studied_cells(dataset))}
        studies = {}
        for name, grids in self.experiment.grids[dataset].items():
            study = self.config.studies[name]
            references = {key: grid.reference for key, grid in study.grids.items() if grid}
            studies[name] = study.model_dump(include={"protocols", "metrics", "top", "claims"})
            studies[name]["grids"] = {
                grid: {"reference": references[grid], "cells": [position[cell.dataset, cell.name] for cell in cells]}
                for grid, cells in grids.items()
            }
        paper = self.experiment.entries[dataset].paper
        return self.job("judge", dataset=dataset, studies=studies, delta=self.config.delta, paper=paper)

    def collect_inputs(self) -> list[str]:
        claims = [path for name in self.experiment.datasets for path in self.paths.of(name, "work/claims.json")]
        return claims + [path for name in self.experiment.cells for path in self.cell_files(name)]

    def collect(self) -> str:
        """The manifest's code version covers what makes the numbers, and not what draws them."""
        experiment = self.experiment
        models = {cell.arm.module for cells in experiment.cells.values() for cell in cells.values()}
        steps = [
            f"ratinglab.steps.{step}" for step in ("read", "derive", "describe", "split", "train", "aggregate", "judge")
        ]
        libraries = {name for names in (*_LIBRARIES.values(), *_MODEL_LIBRARIES.values()) for name in names}
        manifest = {
            "config": used_config(experiment),
            "seeds": {"seed": self.config.seed, "repeats": list(range(self.config.repeats))},
            "checksums": {name: origin.checksums for name, origin in experiment.origins.items()},
            "skipped": experiment.skipped,
            "code": {"version": _version("ratinglab"), "digest": code_digest(*steps, *models)},
            "packages": {name: _version(name) for name in sorted({*libraries, "snakemake"})},
        }
        return self.job("collect", manifest=manifest)

    def figures(self, dataset: str) -> dict[str, str | None]:
        """Each figure of a dataset, with the study that it shows."""
        of_studies = {
            figure: study
            for study, grids in self.experiment.grids[dataset].items()
            for figure in self.config.studies[study].figures
            if FIGURES[figure].can_draw({grid: {cell.arm.transform for cell in cells} for grid, cells in grids.items()})
        }
        return dict.fromkeys(DATA_FIGURES) | of_studies

    def figure_files(self) -> list[str]:
        return [
            path
            for dataset in self.experiment.datasets
            for figure in self.figures(dataset)
            for path in self.paths.of(dataset, f"figures/{figure}.png", f"figures/{figure}.pdf")
        ]

    def figure_inputs(self, dataset: str, figure: str) -> list[str]:
        return self.paths.of(dataset, *FIGURES[figure].inputs)

    def figure(self, dataset: str, figure: str) -> str:
        study = self.figures(dataset)[figure]
        settings: dict[str, Any] = {"figure": figure, "title": self.experiment.title(dataset), "study": study}
        if study and "metrics.csv" in FIGURES[figure].inputs:
            grids = self.experiment.grids[dataset][study].values()
            settings["cells"] = sorted({cell.name for cells in grids for cell in cells})
        return self.job("figure", (f"ratinglab.report.figures.{figure}",), **settings)

    def table_inputs(self) -> list[str]:
        paths = self.paths.shared("manifest.json", "claims.csv")
        for name in self.experiment.datasets:
            paths += self.paths.of(name, "summary.json", "verdicts.csv", "tuning.csv")
            paths += self.paths.of(name, "metrics.csv") if name in self.experiment.cells else []
        derived = [name for name in self.experiment.cells if name not in self.experiment.datasets]
        return paths + [path for name in derived for path in self.paths.of(name, "summary.json")]

    def table_files(self) -> list[str]:
        names = [
            table_name(dataset, study, kind)
            for dataset, studies in self.experiment.grids.items()
            for study in studies
            for kind in table_kinds(self.config.studies[study].figures)
        ]
        return self.paths.shared(*(f"tables/{name}.{suffix}" for name in ("claims", *names) for suffix in FORMATS))

    def presentation(self, step: str) -> str:
        template = {"template": file_digest("report/page.html")} if step == "page" else {}
        return self.job(step, (), (), root=self.paths.root, **template)
