"""Checks the config, and looks up the inputs and parameters that belong to a job's wildcards."""

import json
import re
import sys
from dataclasses import asdict

from snakemake.utils import validate

# The code of this very checkout, and not another that is installed.
sys.path.insert(0, str(workflow.current_basedir.get_basedir().get_path_or_uri(secret_free=True)))

from ratinglab.code_digest import code_digest, files_digest
from ratinglab.files import ROOT, checksum_of
from ratinglab.pipeline import resources
from ratinglab.pipeline.config import SLUG
from ratinglab.pipeline.session import Session
from ratinglab.report.registry import FIGURES
from ratinglab.steps.job import source_of
from ratinglab.study.cell import cell_as_plain, code_behind
from ratinglab.study.plan import ArmLabels, arm_labels

session = Session(workflow, config)
experiment, exhibits, result = session.experiment, session.exhibits, session.result
config = experiment.used_config()
validate(config, "../schemas/config.schema.yaml", set_default=False)

ENVIRONMENT = str(ROOT / "envs" / "environment.yaml")


wildcard_constraints:
    dataset=SLUG,
    split="[^/]+",
    transform="[^/]+",
    model="[^/]+",
    features="[^/]+",
    settings="[^/]+",
    cell="[^/]+",
    figure="[a-z_]+",


def results(names):
    return [result(name) for name in names]


def any_of(names):
    return "|".join(map(re.escape, sorted(names))) or "/"


def step_command(wildcards, output):
    """`{params.step} train …` calls the function `train` in ratinglab/steps/.

    Snakemake keeps no record of a parameter that takes `output`, so a project can move.
    """
    return session.step_command()


def as_json(value):
    """A parameter that stands for a function of the wildcards, so that Snakemake leaves its braces alone."""
    return lambda wildcards: json.dumps(value(wildcards) if callable(value) else value, default=str)


def code_of(step, parts=lambda wildcards: [], libraries=("numba", "llvmlite")):
    """A parameter that changes with the code and the libraries behind a job, and not with a comment."""

    def digest(wildcards):
        used = parts(wildcards)
        own_files = session.read_by_own_code if any(part.users_source is not None for part in used) else []
        return ", ".join([code_behind(source_of(step), used, libraries), *own_files])

    return digest


# Data


def datasets(derived):
    return any_of(name for name, entry in experiment.entries.items() if bool(entry.source) == derived)


def entry_of(wildcards):
    return experiment.entry(wildcards.dataset)


def origin_of(wildcards):
    return experiment.origins[wildcards.dataset]


def users_files(paths):
    """Their checksums are a parameter, which a file's date cannot fool. Snakemake would read braces as wildcards."""
    return [ancient(session.users_file(path)) for path in paths if not set("{}") & set(path)]


def files_to_read(wildcards):
    origin = origin_of(wildcards)
    own = users_files(origin.paths.values())
    return [result(f"{wildcards.dataset}/work/download.json"), *own] if origin.is_download else own


def splitter_of(wildcards):
    return experiment.splitter(wildcards.dataset, wildcards.split)


def all_splits():
    splits = [(dataset, split) for dataset, splitters in experiment.splitters.items() for split in splitters]
    return results(
        f"{dataset}/splits/{split}/{part}.parquet" for dataset, split in splits for part in ("train", "test")
    )


def data_job(wildcards):
    return resources.on_data(experiment, wildcards.dataset)


# Models


def rule_of(wildcards):
    return experiment.rule(wildcards.dataset, wildcards.transform)


def fit_of(wildcards):
    labels = ArmLabels(wildcards.transform, wildcards.model, wildcards.features, wildcards.settings)
    return experiment.fit(wildcards.dataset, wildcards.split, labels)


def cell_of(wildcards):
    """For a rule that makes a cell, or a fit of one."""
    return experiment.cell(wildcards.dataset, wildcards.cell) if "cell" in wildcards.keys() else fit_of(wildcards).cell


def searched_cells():
    """And those of another system's lists, which need no training."""
    cells = (cell for cells in experiment.cells.values() for cell in cells.values())
    return any_of({cell.name for cell in cells if cell.arm.is_searched() or cell.arm.model.is_logged})


def logged_lists_of(wildcards):
    model = cell_of(wildcards).arm.model
    return users_files([model.file] if model.is_logged else [])


def folds_of(wildcards):
    return result(f"{wildcards.dataset}/splits/{cell_of(wildcards).split}/folds.arrays")


def training_set_of(wildcards):
    """There is none for a rule that is searched with its model, nor for a simple list, which has its own weights."""
    cell = cell_of(wildcards)
    if (cell.arm.is_searched() and cell.arm.searches_rule()) or cell.arm.rule() is not cell.arm.transform:
        return []
    return result(f"{cell.dataset}/splits/{cell.split}/{arm_labels(cell.arm).transform}/train.parquet")


def made_by_train(name):
    def path(wildcards):
        cell = cell_of(wildcards)
        return result(f"{cell.dataset}/splits/{cell.split}/{arm_labels(cell.arm)}/{name}")

    return path


def search_of(wildcards):
    cell = cell_of(wildcards)
    return cell_files([cell] if cell.arm.is_searched() else [])


def rivals_of(wildcards):
    """With `drop_behind`, a cell is not tested if it falls behind these on the validation rows."""
    return cell_files(cell_of(wildcards).awaited())


def cell_job(wildcards):
    return resources.on_cell(experiment, cell_of(wildcards))


def kept_if_small(path):
    return temp(path) if resources.is_large(experiment) else path


# Results


def cell_files(cells):
    return results(f"{cell.dataset}/cells/{cell.name}.npz" for cell in cells)


def figure_of(wildcards):
    return exhibits.figure(wildcards.dataset, wildcards.figure)
