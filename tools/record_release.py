"""Records what a release offers, and what it stores for synthetic ratings, for tests/test_compatibility.py.

PYTHONPATH=RELEASE/workflow python -m tools.record_release tests/release-N
"""

import csv
import hashlib
import inspect
import json
import re
import shutil
import subprocess
import sys
from contextlib import chdir
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, get_args, get_origin

import numpy as np
import pandas as pd
import typer.main
import yaml
from typer.testing import CliRunner

import ratinglab
from ratinglab.cli.app import app

CHECKOUT = Path(ratinglab.__file__).parents[2]
COMMAND = [sys.executable, "-c", "from ratinglab.cli.app import main; main()"]
COMPARE = ["compare", "synthetic.csv", "--quick", "--cores", "2", "--out", "compared"]
EXPORT = ["export", "synthetic.csv", "--transform", "wcc", "--format"]
TOOLKITS = ("surprise", "lenskit", "recbole")


def run(*arguments: str, folder: Path = Path()) -> str:
    done = subprocess.run([*COMMAND, *arguments], cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stdout + done.stderr)
    return done.stdout + done.stderr


def run_here(*arguments: str) -> str:
    outcome = CliRunner().invoke(app, arguments, catch_exceptions=False)
    if outcome.exit_code:
        raise RuntimeError(outcome.output)
    return outcome.stdout


def commands() -> dict[str, dict[str, Any]]:
    """Each command's flags, and its arguments by position."""
    group: Any = typer.main.get_command(app)
    found: dict[str, dict[str, Any]] = {}
    for name, command in group.commands.items():
        found[name], declared = {}, inspect.signature(command.callback).parameters
        for position, parameter in enumerate(command.params):
            flags = parameter.opts if parameter.param_type_name == "option" else [f"argument {position + 1}"]
            facts = {key: getattr(parameter, key) for key in ("required", "multiple", "nargs")}
            found[name] |= dict.fromkeys(flags, facts | {"choices": _choices(declared[parameter.name].annotation)})
    return found


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def python_names() -> dict[str, list[str]]:
    """Each name's parameters, with `*` before those that are keywords only."""
    found: dict[str, list[str]] = {}
    for name in ratinglab.__all__:
        value = getattr(ratinglab, name)
        parameters = inspect.signature(value).parameters.values() if inspect.isfunction(value) else ()
        marks = {"KEYWORD_ONLY": "*", "VAR_KEYWORD": "**"}
        found[name] = [marks.get(one.kind.name, "") + one.name for one in parameters]
    return found


def stock_names() -> list[str]:
    catalog, studies = (
        yaml.safe_load((CHECKOUT / f"config/{name}.yaml").read_bytes()) for name in ("catalog", "studies")
    )
    names = [f"dataset {name}" for name in catalog["catalog"]]
    names += [f"derivation {name}" for name in studies["derivations"]]
    for name, study in studies["studies"].items():
        names += [f"study {name}, grid {grid}" for grid in study.get("grids", {})]
        names += [f"study {name}, figure {figure}" for figure in study["figures"]]
    return names


def json_keys() -> dict[str, list[str]]:
    return {
        "inspect": keys_of(json.loads(run_here("inspect", "synthetic.csv", "--json"))),
        "evaluate": keys_of(
            json.loads(run_here("evaluate", "surprise/train.tsv", "surprise/test.tsv", "--model", "als-wr", "--json"))
        ),
    }


def keys_of(value: Any) -> list[str]:
    """The keys at any depth, such as `precision.10`."""
    if isinstance(value, list):
        return sorted({key for entry in value for key in keys_of(entry)})
    if not isinstance(value, dict):
        return []
    return [*value, *(f"{key}.{inner}" for key, entry in value.items() for inner in keys_of(entry))]


def result_files(folder: Path) -> dict[str, list[str]]:
    """Each file, with its columns, top-level keys or arrays."""
    found: dict[str, list[str]] = {}
    for path in sorted(folder.rglob("*.*")):
        name = path.relative_to(folder)
        if {".snakemake", "logs", "work"} & set(name.parts):
            continue
        found[str(name)] = []
        if path.suffix in (".csv", ".tsv"):
            lines = path.read_text(encoding="utf-8-sig").splitlines()
            found[str(name)] = next(csv.reader(lines, delimiter="," if path.suffix == ".csv" else "\t"), [])
        elif path.suffix == ".json":
            found[str(name)] = list(json.loads(path.read_bytes()))
        elif path.suffix == ".npz":
            with np.load(path) as arrays:
                found[str(name)] = list(arrays)
    return found


def planned_cells(folder: Path, config: str) -> list[str]:
    plan = run("run", "--dry-run", "--summary", "--configfile", config, folder=folder)
    return sorted(set(re.findall(r"([\w-]+/cells/[\w.-]+)\.npz", plan)))


def transformed(name: str) -> str:
    return _digest(ratinglab.transform(ratinglab.read("synthetic.csv"), name))


def held_out(method: str) -> str:
    repeat = 0 if method == "users-items" else 1  # its later repeats take turns, which they did not at first
    return _digest(ratinglab.split(ratinglab.read("synthetic.csv"), method, seed=3, repeat=repeat)[1])


def evaluated(model: str) -> dict[str, float]:
    train, test = ratinglab.split(ratinglab.read("synthetic.csv"))
    return {name: round(value, 8) for name, value in ratinglab.evaluate(train, test, model, "wcc")["value"].items()}


def _digest(rows: pd.DataFrame) -> str:
    text = rows[["user", "item", "rating"]].to_csv(index=False, float_format="%.6f")
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _synthetic_ratings(users: int = 60, items: int = 50, each: int = 20) -> pd.DataFrame:
    """No two times are equal."""
    rng = np.random.default_rng(0)
    affinity = rng.normal(size=(users, 2)) @ rng.normal(size=(2, items))
    stars = (3.4 + 0.8 * affinity + rng.normal(0, 0.6, affinity.shape)).round().clip(1, 5).astype(int)
    rows = [(user, item, stars[user, item]) for user in range(users) for item in rng.choice(items, each, replace=False)]
    table = pd.DataFrame(rows, columns=["user", "item", "rating"])
    return table.assign(time=1_600_000_000 + rng.permutation(len(table)))


def _names_in_the_release() -> dict[str, list[str]]:
    """The one look at the release's inside. It makes sure that workflow.yaml leaves no key or name out."""
    config, models = import_module("ratinglab.pipeline.config"), import_module("ratinglab.models.table").MODELS
    schemas = [getattr(config, name) for name in ("Config", "Entry", "Study", "Grid", "Derivation", "Thinning")]
    schemas += [model.settings for model in models.values()]
    names = {
        "config keys": sorted({key for schema in schemas for key in schema.model_fields}),
        "models": list(models),
        "transforms": list(import_module("ratinglab.transforms").TRANSFORMS),
        "splits": list(import_module("ratinglab.data.splits").SPLITS),
        "figures": list(import_module("ratinglab.report.figures.table").STUDY_FIGURES),
    }
    words = re.findall(r"[\w-]+", Path("workflow.yaml").read_text())
    if missing := [name for kind in names.values() for name in kind if name not in words]:
        sys.exit(f"workflow.yaml does not use {missing}.")
    return names


def _record() -> dict[str, Any]:
    names = _names_in_the_release()
    _synthetic_ratings().to_csv("synthetic.csv", index=False)
    for toolkit in TOOLKITS:
        run_here(*EXPORT, toolkit, "--out", toolkit)
    run(*COMPARE)
    run("run", "out/manifest.json", "--configfile", "workflow.yaml")
    Path("manifest-config.json").write_text(json.dumps(json.loads(Path("out/manifest.json").read_bytes())["config"]))
    return {
        "commands": commands(),
        "python": python_names(),
        "names": names,
        "stock": stock_names(),
        "json": json_keys(),
        "results": result_files(Path("compared")),
        "cells": planned_cells(Path(), "workflow.yaml"),
        "transform": {name: transformed(name) for name in names["transforms"]},
        "split": {name: held_out(name) for name in names["splits"] if name != "given"},
        "evaluate": {name: evaluated(name) for name in names["models"]},
    }


def main(target: Path) -> None:
    """`target` holds workflow.yaml, a config that uses every key."""
    with TemporaryDirectory() as scratch, chdir(scratch):
        shutil.copy(target / "workflow.yaml", scratch)
        Path("surface.json").write_text(json.dumps(_record(), indent=1) + "\n")
        for cell in Path("compared").glob("*/cells/*"):
            if "_wcc_" not in cell.name:
                cell.unlink()
        bulk = ("out", ".snakemake", ".ratinglab*", "logs", "work", "figures", "*.html", "metrics.csv", "*.tex", "*.md")
        shutil.copytree(scratch, target, ignore=shutil.ignore_patterns(*bulk), dirs_exist_ok=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
