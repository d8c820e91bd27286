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
COMPARE_LOG = ["compare", "log.csv", "--target", "*", "--exclude", "seen", "--quick", "--json", "--out", "out/log"]
EXPORT = ["export", "synthetic.csv", "--transform", "wcc", "--format"]
TOOLKITS = ("surprise", "lenskit", "recbole")
_SEARCHED = ("best-threshold", "decay", "learned")  # they are applied by their recipes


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
        for position, parameter in enumerate(sorted(command.params, key=lambda one: one.param_type_name == "option")):
            flags = parameter.opts if parameter.param_type_name == "option" else [f"argument {position + 1}"]
            facts = {key: getattr(parameter, key) for key in ("required", "multiple", "nargs")}
            found[name] |= dict.fromkeys(flags, facts | {"choices": _choices(declared[parameter.name].annotation)})
    return found


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for part in get_args(annotation) for choice in _choices(part)]


def python_names() -> dict[str, list[str]]:
    """Each name's parameters, with `*` before those that are keywords only. The members of a result count as names."""
    found: dict[str, list[str]] = {}
    members = {
        f"{kind}.{name}": getattr(getattr(ratinglab, kind), name)
        for kind in ("Comparison", "Recipe")
        for name in dir(getattr(ratinglab, kind))
        if not name.startswith("_")
    }
    for name, value in ({name: getattr(ratinglab, name) for name in ratinglab.__all__} | members).items():
        parameters = inspect.signature(value).parameters.values() if inspect.isroutine(value) else ()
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
        if {".snakemake", ".receipts", "logs", "work", "benchmarks", "splits"} & set(name.parts):
            continue
        found[str(name)] = []
        if path.suffix in (".csv", ".tsv"):
            lines = path.read_text(encoding="utf-8-sig").splitlines()
            found[str(name)] = next(csv.reader(lines, delimiter="," if path.suffix == ".csv" else "\t"), [])
        elif path.suffix == ".json":
            content = json.loads(path.read_bytes())
            found[str(name)] = list(content[0] if isinstance(content, list) and content else content)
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


def _synthetic_log() -> pd.DataFrame:
    """Kinds of event beside a quantity. A user may meet an item several times."""
    rng, ratings = np.random.default_rng(1), _synthetic_ratings(users=40, each=12)
    log = pd.concat([ratings, ratings.sample(frac=0.2, random_state=1)], ignore_index=True)
    kinds = rng.choice(["view", "cart", "purchase"], len(log))
    times = 1_600_000_000 + 3600 * rng.permutation(len(log))
    return log[["user", "item"]].assign(event=kinds, quantity=rng.geometric(0.4, len(log)), time=times)


def _record_recipes() -> dict[str, list[str]]:
    """Each recipe, with the data and the options that it is applied with. What it gave is stored beside it."""
    Path("mine.py").write_text("def high(ratings):\n    return ratings[ratings.rating > 2]\n")
    studies: dict[str, tuple[str, Any, str]] = {
        "learned-on-ratings": ("synthetic.csv", "learned", "ease"),
        "learned-on-counts": ("log.csv", "learned", "item-knn"),
        "best-threshold": ("synthetic.csv", "best-threshold", "implicit-als"),
        "own-rule": ("synthetic.csv", "mine.py:high", "ease"),
    }
    Path("recipes").mkdir()
    arguments = {}
    for name, (file, rule, model) in studies.items():
        result = ratinglab.compare(file, transforms=rule, reference=rule, models=model, budget=8, progress=False)
        result.recipe_for(model).save(recipe := f"recipes/{name}.json")
        arguments[name] = [file, *(["--transform", rule] if ":" in rule else [])]
        run_here("apply", recipe, *arguments[name], "-o", f"recipes/{name}.weights.csv")
        run_here("recommend", *arguments[name], "--recipe", recipe, "--top", "3", "-o", f"recipes/{name}.lists.csv")
    return arguments


def _names_in_the_release() -> dict[str, list[str]]:
    """The one look at the release's inside. It makes sure that workflow.yaml leaves no key or name out."""
    config, spec, lookup = (
        import_module(f"ratinglab.{name}") for name in ("pipeline.config", "study.spec", "evaluation.lookup")
    )
    schemas = [config.Config, config.Entry, config.Derivation, config.Thinning, spec.Study, spec.Grid]
    schemas += [type(lookup.find_model(name)) for name in lookup.MODELS]
    schemas += [type(lookup.find_transform(name)) for name in lookup.TRANSFORMS]
    names = {
        "config keys": sorted({key for schema in schemas for key in schema.model_fields}),
        "models": list(lookup.MODELS),
        "transforms": list(lookup.TRANSFORMS),
        "splits": list(lookup.SPLITTERS),
        "metrics": list(lookup.METRICS),
        "figures": list(import_module("ratinglab.report.registry").STUDY_FIGURES),
    }
    words = re.findall(r"[\w-]+", Path("workflow.yaml").read_text())
    if missing := [name for kind in names.values() for name in kind if name not in words]:
        sys.exit(f"workflow.yaml does not use {missing}.")
    return names


def _record() -> dict[str, Any]:
    names = _names_in_the_release()
    _synthetic_ratings().to_csv("synthetic.csv", index=False)
    _synthetic_log().to_csv("log.csv", index=False)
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
        "log": keys_of(json.loads(run_here(*COMPARE_LOG))),
        "recipes": _record_recipes(),
        "cells": planned_cells(Path(), "workflow.yaml"),
        "transform": {name: transformed(name) for name in names["transforms"] if name not in _SEARCHED},
        "split": {name: held_out(name) for name in names["splits"] if name not in ("given", "windows")},
        "evaluate": {name: evaluated(name) for name in names["models"] if name != "own-items"},
    }


def main(target: Path) -> None:
    """`target` holds workflow.yaml, a config that uses every key."""
    with TemporaryDirectory() as scratch, chdir(scratch):
        shutil.copy(target / "workflow.yaml", scratch)
        Path("surface.json").write_text(json.dumps(_record(), indent=1) + "\n")
        for cell in Path("compared").glob("*/cells/*.npz"):
            if "_wcc_" not in cell.name:
                cell.unlink()
        for receipts in list(Path("compared").glob("*/**/.receipts")):
            shutil.rmtree(receipts)
        bulk = ["out", ".snakemake", "__pycache__", "logs", "work", "figures", "*.html", "*.tex", "*.md"]
        bulk += ["metrics.csv", "trials.csv", "*.pairs.csv"]
        shutil.copytree(scratch, target, ignore=shutil.ignore_patterns(*bulk), dirs_exist_ok=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
