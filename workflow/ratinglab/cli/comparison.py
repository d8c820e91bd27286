"""ratinglab compare: from a user's file to an answer."""

import os
from pathlib import Path
from typing import Any

import yaml

from ratinglab.cli import streams, workflow
from ratinglab.data.dataset import Dataset
from ratinglab.data.describe import describe
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.plausible import refuse_doubtful_scale
from ratinglab.errors import RatinglabError
from ratinglab.files import read_json, write_text
from ratinglab.pipeline import lock
from ratinglab.pipeline.cells import arm_label, distinct_arms
from ratinglab.pipeline.config import load_config
from ratinglab.pipeline.own_data import comparison_config, dataset_name
from ratinglab.pipeline.paths import SHARED_RESULTS
from ratinglab.report.answer import answer_for
from ratinglab.report.run_results import RunResults
from ratinglab.report.summary_text import summary_lines

_MARK = "# Written by `ratinglab compare`. To repeat the run, in this folder: ratinglab run --configfile config.yaml\n"


def compare(
    file: Path, reading: dict[str, Any], out: Path, cores: int | None, quick: bool, split: str | None, seed: int
) -> None:
    dataset = streams.read(file, reading)
    streams.tell(streams.aligned(summary_lines(describe(dataset))))
    refuse_doubtful_scale(dataset)
    name = dataset_name(file.name)
    _check_folder(out, name, file)
    entry = {
        "title": file.name,
        "path": os.path.relpath(file.resolve(), out.resolve()),
        **ReadOptions(**reading).model_dump(mode="json", exclude_defaults=True),
        **({"signal": "counts"} if dataset.declared.counts else {}),
        "split": _choose_split(dataset, split),
    }
    overrides = comparison_config(dataset, name, entry, quick, seed)
    del dataset  # the jobs read their own copy
    _announce(overrides, name)

    arguments = ["--cores", str(cores or "all"), "--configfile", "config.yaml"]
    held = lock.hold(out)
    write_text(out / "config.yaml", _MARK + yaml.safe_dump(overrides, sort_keys=False, allow_unicode=True))
    os.close(held)
    if lock.is_locked_by_snakemake(out):  # no run is live, so a killed one left it
        workflow.run_with_progress(out, ["--unlock", *arguments])
    workflow.run_with_progress(out, arguments)

    answer = answer_for(RunResults(out.joinpath).datasets[0], str(file))
    assert answer is not None
    print("\n".join([answer.headline + " (Quick run.)" * quick, *(f"- {detail}" for detail in answer.details)]))
    for command in answer.commands[:1]:
        print(f"To apply it: {command}")
    print(f"Report: {out / 'report.html'}")


def _choose_split(dataset: Dataset, asked: str | None) -> str:
    split = asked or ("latest" if "time" in dataset.readings[0]["columns"] else "random")
    if split in ("latest", "time") and dataset.times is None:
        raise RatinglabError(f"The split {split!r} needs times. {dataset.why_no_times} Or choose --split random.")
    return split


def _check_folder(out: Path, name: str, file: Path) -> None:
    """Nothing may be overwritten that an earlier `compare` did not write."""
    config, manifest = out / "config.yaml", out / "manifest.json"
    is_ours = config.is_file() and config.read_bytes().startswith(_MARK.encode())
    is_ours = is_ours and (not manifest.exists() or read_json(manifest)["config"]["results"] == ".")
    for path in (out / taken for taken in (config.name, *SHARED_RESULTS, name)):
        if file.resolve().is_relative_to(path.resolve()) or (path.exists() and not is_ours):
            raise RatinglabError(
                f"{path} is in the way, and `compare` did not make it. Choose another folder with --out."
            )


def _announce(overrides: dict[str, Any], name: str) -> None:
    config = load_config(overrides)
    entry, grids = config.catalog[name], config.studies["comparison"].grids
    users = f"a seeded sample of {config.scored_users:,} users" if config.scored_users else "all users"
    size = "quick, smaller" if config.quick else "full"
    lines = [("Study", f"{size} comparison; {entry.split[0]} split, {config.repeats} repeats, scoring {users}")]
    for key, grid in grids.items():
        if grid and grid.tuned:
            arms = ", ".join(map(arm_label, distinct_arms("comparison", key, entry, config)))
            lines.append((key.title(), f"{grid.model}, tuned, on {arms}"))
    if not any(grids.values()):
        lines = [("Study", "none: there are too few ratings to hold some out for tuning and testing")]
    streams.tell(streams.aligned(lines))
