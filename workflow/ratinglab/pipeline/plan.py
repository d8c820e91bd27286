"""Every job of a run, from the data to the verdicts. `presentation` adds those that show them.

A job's argument holds only its slice of the config, a digest of the code that it runs, and the versions of the
libraries behind its numbers, so it runs again when one of those changes, and only then.
"""

import json
from dataclasses import asdict
from typing import Any

from ratinglab.pipeline.experiment import Experiment
from ratinglab.pipeline.job_list import LIBRARIES, JobList
from ratinglab.pipeline.jobs import Resources
from ratinglab.pipeline.manifest import used_config
from ratinglab.pipeline.presentation import add_presentation
from ratinglab.pipeline.receipts import stamp_of
from ratinglab.study.cell import Cell, cell_as_plain, installed_version
from ratinglab.study.plan import leaders_first, outline_of
from ratinglab.study.recipe import StoredSplit
from ratinglab.study.sizing import cell_bytes, cell_group, cell_seconds, cell_seconds_at_most, data_bytes

_ALSO_RECORDED = ("llvmlite", "implicit", "snakemake")
_SECONDS_A_RATING = 2e-6  # of a job that reads, describes or splits
_RATINGS_A_THREAD = 5_000_000  # small cells are best run side by side


class Plan(JobList):
    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        for dataset in experiment.entries:
            self._add_data(dataset)
        for dataset, cells in experiment.cells.items():
            for cell in leaders_first(cells.values()):
                self._add_cell(cell)
            outputs, message = self.paths.of(dataset, "metrics.csv"), f"Gather the metrics of {dataset}"
            self.add(("aggregate", dataset), message, self._cell_files(dataset), outputs, self._on_data(dataset))
        for dataset in experiment.datasets:
            self._add_judge(dataset)
        self._add_collect()
        add_presentation(self)

    def targets(self) -> list[str]:
        """The results that a user reads. What they are made from is made only when they need it."""
        unused = set(self.experiment.entries) - {*self.experiment.datasets, *self.experiment.cells}
        shown = (
            job
            for key, job in self.jobs.items()
            if job.step not in ("download", "read", "derive", "split", "train") and not unused & set(key[1:2])
        )
        return [output for job in shown for output in job.outputs]

    def dataset_pattern(self, derived: bool) -> str:
        """Tells the rules `read` and `derive` apart, which make the same kind of file."""
        return "|".join(name for name, entry in self.experiment.entries.items() if bool(entry.source) == derived) or "/"

    def _on_data(self, dataset: str) -> Resources:
        size = self.experiment.origin(dataset).size
        return Resources(size.rows * _SECONDS_A_RATING, data_bytes(size))

    def _add_data(self, dataset: str) -> None:
        entry, resources = self.experiment.entries[dataset], self._on_data(dataset)
        stored = self.paths.of(dataset, "work/ratings.arrays")
        if entry.source and entry.derive:
            settings: dict[str, Any] = {
                "derive": entry.derive.model_dump(),
                "seed": self.config.seed if entry.derive.thin else 0,
            }
            source = self.paths.of(entry.source, "work/ratings.arrays")
            self.add(("derive", dataset), f"Derive {dataset}", source, stored, resources, **settings)
        else:
            self._add_read(dataset, stored)
        described = self.paths.of(dataset, "summary.json", "description.csv")
        self.add(("describe", dataset), f"Describe {dataset}", stored, described, resources)
        for name, splitter in self.experiment.splitters[dataset].items():
            spec = splitter.spec()
            self.add(
                ("split", dataset, name),
                f"Split {dataset}: {name}",
                stored,
                self.paths.of(dataset, f"work/split-{name}.arrays"),
                resources,
                log=f"split-{name}",
                sources=() if spec.users_digest else (spec.source,),
                splitter=asdict(spec),
                target=asdict(entry.wanted()),
                seed=self.config.seed,
                repeats=self.experiment.repeats(dataset),
            )

    def _add_read(self, dataset: str, stored: list[str]) -> None:
        """A user's file is no input: a digest of its content is in the argument, which no clock can fool."""
        entry, origin = self.experiment.entries[dataset], self.experiment.origin(dataset)
        download, receipt = None, []
        if origin.is_download:
            download = {"name": dataset, "urls": entry.urls, "checksum": entry.checksum}
            receipt = self.paths.of(dataset, "work/download.json")
            self.add(("download", dataset), f"Download {dataset}", [], receipt, download=download)
        settings: dict[str, Any] = origin.paths | {
            "download": download,
            "content": origin.checksums,
            "options": entry.read_options(),
        }
        self.add(("read", dataset), f"Read {dataset}", receipt, stored, self._on_data(dataset), **settings)

    def _add_cell(self, cell: Cell) -> None:
        size = self.experiment.origin(cell.dataset).size
        work = (
            cell.arm,
            size,
            self.experiment.splitters[cell.dataset][cell.split],
            self.experiment.repeats(cell.dataset),
        )
        leader = [f"cells/{cell.leader.name}.npz"] if cell.leader else []
        self.add(
            ("train", cell.dataset, cell.name),
            f"Train on {cell.dataset}: {cell.name}",
            self.paths.of(cell.dataset, "work/ratings.arrays", f"work/split-{cell.split}.arrays", *leader),
            self.paths.of(cell.dataset, f"cells/{cell.name}.npz"),
            Resources(
                cell_seconds(*work, cell.scoring.scored_users),
                cell_bytes(cell.arm, size),
                min(1 + size.rows // _RATINGS_A_THREAD, 8),
                cell_group(cell.arm),
                cell_seconds_at_most(*work),
            ),
            log=cell.name,
            cell=cell_as_plain(cell),
            seed=self.config.seed,
        )

    def _cell_files(self, dataset: str) -> list[str]:
        return self.paths.of(dataset, *(f"cells/{name}.npz" for name in self.experiment.cells[dataset]))

    def _add_judge(self, dataset: str) -> None:
        experiment, cells = self.experiment, self.experiment.studied_cells(dataset)
        studies, derived = experiment.studies[dataset], experiment.entries[dataset].derive
        core = derived.core if derived else None
        files = [path for cell in cells for path in self.paths.of(cell.dataset, f"cells/{cell.name}.npz")]
        self.add(
            ("judge", dataset),
            f"Judge the studies of {dataset}",
            [*self.paths.of(dataset, "summary.json"), *files],
            self.paths.of(
                dataset,
                "verdicts.csv",
                "breakdown.csv",
                "tuning.csv",
                "trials.csv",
                "comparisons.json",
                "work/claims.json",
            ),
            self._on_data(dataset),
            dataset=dataset,
            studies=[
                asdict(outline_of(one.plan, name, one.grids, cells, self.config.delta)) for name, one in studies.items()
            ],
            answers=[(name, split) for name in experiment.answering(dataset) for split in studies[name].splits],
            claims={name: paper for name in studies if (paper := self.config.studies[name].claims)},
            paper=experiment.entries[dataset].paper,
            reading=experiment.origin(dataset).entry.read_options(),
            splits={
                name: StoredSplit.of(one.spec(), experiment.repeats(dataset), core).model_dump()
                for name, one in experiment.splitters[dataset].items()
            },
        )

    def _add_collect(self) -> None:
        """The manifest's code version covers what makes the numbers, and not what draws them."""
        experiment = self.experiment
        codes = [json.loads(job.argument) for job in self.jobs.values()]
        digests = sorted({*(one["code"] for one in codes), *(one["cell"]["code"] for one in codes if "cell" in one)})
        libraries = sorted({*(name for names in LIBRARIES.values() for name in names), *_ALSO_RECORDED})
        manifest = {
            "config": used_config(experiment),
            "seeds": {
                "seed": self.config.seed,
                "repeats": list(range(max(map(experiment.repeats, experiment.datasets)))),
            },
            "checksums": {name: origin.checksums for name, origin in experiment.origins.items()},
            "skipped": experiment.skipped,
            "code": {"version": installed_version("ratinglab"), "digest": stamp_of("".join(digests))},
            "packages": {name: installed_version(name) for name in libraries},
        }
        claims = [path for name in experiment.datasets for path in self.paths.of(name, "work/claims.json")]
        cells = [path for name in experiment.cells for path in self._cell_files(name)]
        outputs = self.paths.shared("claims.csv", "timings.tsv", "manifest.json")
        self.add(("collect",), "Collect the claims and write the manifest", claims + cells, outputs, manifest=manifest)
