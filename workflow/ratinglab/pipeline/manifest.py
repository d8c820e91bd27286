"""The config as the manifest records it."""

from typing import Any

from ratinglab.pipeline.experiment import Experiment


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
