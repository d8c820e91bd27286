"""ratinglab compare: from a user's file to an answer."""

import json
import os
import shlex
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ratinglab.cli import streams
from ratinglab.cli.answer_folder import check_folder, dataset_name, forget_workflow, write_config, write_results
from ratinglab.data.dataset import Dataset
from ratinglab.data.derive import k_core
from ratinglab.data.describe import describe
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.items import titles_for
from ratinglab.data.readers.plausible import refuse_doubtful_scale
from ratinglab.errors import RatinglabError
from ratinglab.files import read_json
from ratinglab.kernels import one_blas_thread
from ratinglab.machine import available_cores
from ratinglab.models.base import Size
from ratinglab.pipeline.config import load_config
from ratinglab.pipeline.experiment import Experiment
from ratinglab.pipeline.folder import lock
from ratinglab.report.answer.rows import as_json
from ratinglab.report.answer.usage import commands
from ratinglab.report.answer.words import answer_for, dropped_in_words
from ratinglab.report.terminal import announcement, progress, summary_lines
from ratinglab.schema import from_plain
from ratinglab.study.comparison import JudgedStudy
from ratinglab.study.running import InMemory
from ratinglab.study.sizing import Sizing, sized
from ratinglab.study.spec import HoldoutOptions, Study
from ratinglab.user_code import own_file

_COMPONENT_KEYS = ("transforms", "models", "signals", "reference", "metric", "split")


@dataclass(frozen=True)
class CompareRequest:
    file: Path
    reading: dict[str, Any]
    study: dict[str, Any]  # the keys of a `Study` that were given
    test: Path | None = None
    quick: bool = False
    seed: int = 0
    rerun: bool = False
    holdout: HoldoutOptions = field(default_factory=HoldoutOptions)
    names: Path | None = None
    lists: dict[str, Path] = field(default_factory=dict)
    items: Path | None = None

    def file_name(self) -> str:
        return dataset_name(self.file.resolve().name if self.file.is_dir() else self.file.name)

    def studied_name(self) -> str:
        return f"{self.file_name()}-core-{self.holdout.core}" if self.holdout.core else self.file_name()

    def inputs(self) -> list[Path]:
        paths = (
            self.file,
            self.test,
            self.names,
            self.items,
            *self.lists.values(),
            *self.holdout.item_files().values(),
        )
        return [Path(path) for path in paths if path]


def parsed_lists(entries: list[str]) -> dict[str, Path]:
    lists = {}
    for entry in entries:
        name, _, file = entry.partition("=")
        if not file or name in lists:
            raise RatinglabError(
                f"Give each --lists a name of its own and a file, as in ours=shown.csv, not {entry!r}."
            )
        lists[name] = Path(file).expanduser()
    return lists


def compare(request: CompareRequest, out: Path, cores: int | None, print_json: bool) -> None:
    with redirect_stdout(sys.stderr):  # what a user's own code prints is no part of the result
        comparison = _run(request, out, cores or available_cores())
    if comparison.dropped:
        streams.tell(dropped_in_words(comparison.dropped))
    answer, recipe, report = answer_for(comparison), out / "recipe.json", out / "report.html"
    reading = ReadOptions(**request.reading)
    lists = shlex.join(commands(comparison.recipe, str(recipe), str(request.file), reading, request.items)[0])
    if print_json:
        words = {"answer": answer.headline, "details": answer.details, "notes": answer.notes, "command": lists}
        print(json.dumps(as_json(comparison) | words | {"recipe": str(recipe), "report": str(report)}, indent=2))
        return
    print(f"{answer.headline} (Quick run.)" if request.quick else answer.headline)
    print(*(f"- {detail}" for detail in answer.details), sep="\n")
    print(f"{answer.to_apply}: {lists}\nReport: {report}")


def _run(request: CompareRequest, out: Path, cores: int) -> JudgedStudy:
    asked = Study.checked(request.study, "The study")
    holdout = request.holdout
    reading = holdout.reading(ReadOptions.checked(request.reading, "Reading options")) if holdout.gain else None
    dataset = streams.read(
        request.file,
        request.reading | ({"columns": reading.columns} if reading else {}),
        request.test,
        items=request.items,
    )
    refuse_doubtful_scale(dataset)
    if request.names:  # a mistake is found before the study runs
        titles_for(dataset, request.names, ReadOptions(**request.reading).encoding)
    streams.tell(streams.aligned(summary_lines(describe(dataset))))
    studied = k_core(dataset, holdout.core) if holdout.core else dataset  # every fold's core lies within this
    sizing, size = sized(studied, asked, request.quick, holdout, request.seed, request.lists), Size.of(studied.events)
    for warning in sizing.warnings:
        streams.warn(warning)
    name = request.studied_name()
    run = InMemory(studied, sizing, request.seed, out / name / "cells", request.rerun, name)
    overrides = _config(request, dataset, sizing, out)
    check_folder(out, list(overrides["catalog"]), request.inputs())
    held = lock(out)
    try:
        experiment = Experiment(load_config(overrides), out)
        manifest = experiment.manifest()  # with the checksums of the files as they were read
        if kept := write_config(out, overrides):
            streams.tell(f"The earlier config may hold edits of yours, so it is kept as {kept}.")
        forget_workflow(out, overrides["catalog"])
        streams.tell(streams.aligned(announcement(run.cells, size, sizing, cores, request.quick)))
        with progress("Comparing") as advance:
            run.results(cores, advance)
        if run.reused:
            streams.tell(run.reuse_in_words("--rerun"))
        with one_blas_thread():  # as in a job of the workflow, so that the last digits agree
            write_results(out, experiment, manifest, studied)
        return from_plain(JudgedStudy, read_json(out / name / "comparisons.json")[0])
    finally:
        os.close(held)


def _config(request: CompareRequest, dataset: Dataset, sizing: Sizing, out: Path) -> dict[str, Any]:
    """Overrides of the defaults, with which `ratinglab run` in `out` runs the same jobs."""

    def within(path: Path) -> str:
        return os.path.relpath(path.expanduser().resolve(), out.resolve())

    def relocated(component: Any) -> Any:
        if isinstance(component, list):
            return list(map(relocated, component))
        file = own_file(component)
        return f"{within(file)}:{component.rpartition(':')[2]}" if file else component

    name, size, holdout = request.file_name(), Size.of(dataset.events), sizing.holdout
    entry = {"title": request.file.name or name, "path": within(request.file)}
    entry |= {"test": within(request.test)} if request.test else {}
    entry |= {"names": within(request.names)} if request.names else {}
    entry |= {"item_table": within(request.items)} if request.items else {}
    entry |= {"gain": holdout.gain} if holdout.gain else {}
    options = ReadOptions.model_validate(request.reading | ({"signal": "counts"} if dataset.declared.counts else {}))
    catalog: dict[str, Any] = {name: entry | options.model_dump(mode="json", exclude_defaults=True) | vars(size)}
    if holdout.core:
        derived = {"title": f"{entry['title']}, {holdout.core}-core", "source": name, "derive": {"core": holdout.core}}
        catalog[name := request.studied_name()] = derived
    catalog[name] |= {"split": relocated(sizing.split), "studies": ["comparison"]}
    catalog[name] |= holdout.model_dump(mode="json", exclude_defaults=True)
    catalog[name] |= {key: within(Path(file)) for key, file in holdout.item_files().items()}
    catalog[name] |= {"lists": {key: within(file) for key, file in request.lists.items()}} if request.lists else {}
    study = {key: relocated(value) if key in _COMPONENT_KEYS else value for key, value in sizing.study.items()}
    return {
        "datasets": [name],
        "results": ".",
        "seed": request.seed,
        "repeats": sizing.repeats,
        "scored_users": sizing.scored_users,
        "quick": request.quick,
        "catalog": catalog,
        "studies": {"comparison": study},
    }
