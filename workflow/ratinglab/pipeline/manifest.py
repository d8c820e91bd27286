"""The manifest: the config as it records it, and its format."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from ratinglab.files import check_format, read_json
from ratinglab.pipeline.experiment import Experiment
from ratinglab.study.results import FOLDER_FORMAT


def refuse_later_format(results: Path) -> None:
    """A run would replace a later release's results with older ones, piece by piece."""
    path, manifest = results / "manifest.json", None
    with suppress(OSError, ValueError):  # there is none, and the run makes one
        manifest = read_json(path)
    if isinstance(manifest, dict) and {"format", "config"} <= manifest.keys():
        check_format(path, manifest, FOLDER_FORMAT)


def used_config(experiment: Experiment) -> dict[str, Any]:
    """A config that repeats the run, without the entries and studies that it did not use."""
    config = experiment.config
    entries = {name: entry for name, entry in experiment.entries.items() if name in config.catalog}
    studies = {name: config.studies[name] for dataset in experiment.datasets for name in entries[dataset].studies}
    derived = {
        name for study in studies.values() for grid in (study.grids or {}).values() if grid for name in grid.derived
    }

    def given(parts: dict[str, Any]) -> dict[str, Any]:
        return {name: part.model_dump(mode="json", exclude_unset=True) for name, part in parts.items()}

    return config.model_dump(mode="json", exclude={"catalog", "studies", "derivations"}) | {
        "datasets": experiment.datasets,
        "catalog": {name: fields | {"studies": entries[name].studies} for name, fields in given(entries).items()},
        "studies": given(studies),
        "derivations": given({name: config.derivations[name] for name in sorted(derived)}),
    }
