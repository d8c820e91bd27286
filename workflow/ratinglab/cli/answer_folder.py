"""The folder that `compare` writes to. Nothing in it is replaced that an earlier `compare` did not write."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from ratinglab.data.dataset import Dataset, save
from ratinglab.data.describe import describe
from ratinglab.errors import RatinglabError
from ratinglab.files import read_json, write_text
from ratinglab.pipeline.config import TAKEN_NAMES, load_config
from ratinglab.pipeline.exhibits import Exhibits
from ratinglab.pipeline.experiment import Experiment
from ratinglab.pipeline.folder import SHARED_RESULTS, Written, refuse_later_format
from ratinglab.schema import from_plain
from ratinglab.steps import data, report, results

_MARK = "# Written by `ratinglab compare`. To repeat the run, in this folder: ratinglab run --configfile config.yaml\n"
_SEAL = "# As written: "


def dataset_name(file_name: str) -> str:
    """A folder name for the file's results, which no catalogue entry has."""
    stem = unicodedata.normalize("NFKD", file_name).encode("ascii", "ignore").decode().partition(".")[0]
    name = "-".join(re.findall("[a-z0-9]+", stem.lower()))[:40].rstrip("-") or "ratings"
    return f"my-{name}" if name in (*TAKEN_NAMES, *load_config({}).catalog) else name


def check_folder(out: Path, datasets: list[str], inputs: list[Path]) -> None:
    if out.exists() and not out.is_dir():
        raise RatinglabError(f"{out} is a file. Give --out the name of a folder.")
    refuse_later_format(out)
    config, is_ours = out / "config.yaml", _is_ours(out)
    for name in (config.name, *SHARED_RESULTS, *datasets):
        path = out / name
        made_here = is_ours
        if name in datasets:
            made_here = is_ours and _holds_results(path)
        elif name == "recipe.json":  # which users edit
            made_here = Written(out).is_unedited(name) or (is_ours and _is_copy_of_a_datasets(path))
        if any(file.resolve().is_relative_to(path.resolve()) for file in inputs) or (path.exists() and not made_here):
            raise RatinglabError(
                f"{path} is in the way, and is not as `compare` left it. Move it, or choose another folder with --out."
            )
    seal, _, body = _text(config).removeprefix(_MARK).partition("\n")
    if seal.startswith(_SEAL) and seal != _sealed(body):
        raise RatinglabError(
            f"{config} was edited, and `compare` would drop your edits. To run it as it is: `ratinglab run "
            "--configfile "
            f"config.yaml`, in {out}. To start anew, choose another folder with --out, or delete the line {seal!r} "
            "from it."
        )


def write_config(out: Path, overrides: dict[str, Any]) -> Path | None:
    """A config without a seal may hold the user's edits, so it is kept under another name, which is returned."""
    config, kept = out / "config.yaml", None
    if config.exists() and not _text(config).startswith(_MARK + _SEAL):
        kept = next(path for k in count(1) if not (path := out / f"config.{k}.yaml").exists())
        kept.write_bytes(config.read_bytes())
    body = yaml.safe_dump(overrides, sort_keys=False, allow_unicode=True)
    write_text(config, f"{_MARK}{_sealed(body)}\n{body}")
    return kept


def write_results(out: Path, experiment: Experiment, manifest: dict[str, Any], dataset: Dataset) -> None:
    """From the cells that are in the folder, by the workflow's own steps, so the files are those of a run."""
    exhibits, [name] = Exhibits(experiment), experiment.datasets
    own, written = out / name, Written(out)

    def paths(names: Iterable[str]) -> list[Path]:
        return [out / one for one in names]

    cells = paths(f"{name}/cells/{cell.name}.npz" for cell in experiment.studied_cells(name))
    data.write_description(describe(dataset), own / "summary.json", own / "description.csv")
    results.aggregate(cells, own / "metrics.csv")
    tables = {table: own / f"{table}.csv" for table in ("verdicts", "breakdown", "tuning", "trials")}
    claims, studies = own / "work" / "claims.json", from_plain(results.Judged, experiment.judged(name))
    results.judge(
        cells, own / "summary.json", **tables, comparisons=own / "comparisons.json", claims=claims, studies=studies
    )
    results.collect([claims], cells, out / "claims.csv", out / "timings.tsv", out / "manifest.json", manifest)
    results.recipes([own / "comparisons.json"], paths(exhibits.recipes), list(exhibits.recipes.values()))
    written.add(exhibits.recipes)
    for (_, figure), planned in exhibits.figures.items():
        png, pdf = (own / "figures" / f"{figure}.{suffix}" for suffix in ("png", "pdf"))
        report.figure(paths(planned.inputs), png, pdf, report.Figure(**planned.shows))
    if exhibits.per_user:
        save(dataset, own / "work" / "ratings.arrays")
    inputs = paths([*exhibits.results(), *exhibits.per_user_sources()])
    report.tables(inputs, paths(exhibits.table_files()), exhibits.tables, exhibits.per_user)
    inputs = paths([*exhibits.results(), *exhibits.pictures()])
    report.report(inputs, out / "report.html", out / "findings.txt", report.Page(**exhibits.on_the_page()))
    written.add(exhibits.files())
    written.remove_outdated([name], exhibits.files())
    forget_workflow(out, [name])


def forget_workflow(out: Path, datasets: Iterable[str]) -> None:
    """Snakemake's records in this folder know nothing of what `compare` writes. Without the data, it starts anew."""
    for name in datasets:
        (out / name / "work" / "ratings.arrays").unlink(missing_ok=True)
        for split in (out / name).glob("splits/*/folds.arrays"):
            for file in ("folds.arrays", "train.parquet", "test.parquet"):
                split.with_name(file).unlink(missing_ok=True)


def _holds_results(folder: Path) -> bool:
    """A run that failed early left only a cell, or under Snakemake a log."""
    return any(folder.glob("cells/*.npz")) or any(
        (folder / "logs" / f"{step}.log").is_file() for step in ("read", "derive")
    )


def _is_copy_of_a_datasets(path: Path) -> bool:
    """Replacing it then loses nothing."""
    return any(_text(twin) == _text(path) for twin in path.parent.glob(f"*/{path.name}"))


def _is_ours(out: Path) -> bool:
    if not _text(out / "config.yaml").startswith(_MARK):
        return False
    try:
        return read_json(out / "manifest.json")["config"]["results"] == "."
    except FileNotFoundError:
        return True
    except (ValueError, LookupError, TypeError):
        return False


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""


def _sealed(body: str) -> str:
    return _SEAL + hashlib.sha256(body.encode()).hexdigest()[:12]
