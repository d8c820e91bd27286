"""The config that runs the comparison study on a user's own file."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.ratings import Ratings, at_least
from ratinglab.data.splits import VALIDATION, Draw, fit_and_validation, split, train_and_test
from ratinglab.errors import RatinglabError
from ratinglab.evaluation.arm import Arm
from ratinglab.models.base import Context
from ratinglab.models.confidence import signed_weights
from ratinglab.models.table import MODELS
from ratinglab.pipeline.cells import arm_label, arms_of
from ratinglab.pipeline.config import TAKEN_NAMES, Config, load_config

_SAMPLE, _QUICK_SAMPLE = 20_000, 5_000  # users that are scored
_QUICK_SETTINGS = {"features": 10, "iterations": 8}
_QUICK_TRANSFORMS = {"ranking": ("none", "wcc", "threshold", "binarize", "presence", "log"), "rating": ("none", "wcc")}


def dataset_name(file_name: str) -> str:
    """A folder name for the file's results, which no catalogue entry has."""
    stem = unicodedata.normalize("NFKD", file_name).encode("ascii", "ignore").decode().partition(".")[0]
    name = "-".join(re.findall("[a-z0-9]+", stem.lower()))[:40] or "ratings"
    return f"my-{name}" if name in (*TAKEN_NAMES, *load_config({}).catalog) else name


def comparison_config(dataset: Dataset, name: str, entry: dict[str, Any], quick: bool, seed: int) -> dict[str, Any]:
    """Overrides of the defaults, with only those arms that the data allows and that differ from each other."""
    overrides: dict[str, Any] = {"datasets": [name], "results": ".", "seed": seed, "quick": quick}
    overrides["catalog"] = {name: entry | {"studies": ["comparison"]}}
    sample = _QUICK_SAMPLE if quick else _SAMPLE
    overrides["scored_users"] = sample if len(dataset.user_ids) > sample else None
    config = load_config(overrides)
    stock = {key: grid for key, grid in config.studies["comparison"].grids.items() if grid}
    if quick:
        models = {stock[key].model for key in _QUICK_TRANSFORMS}
        overrides["tuning"] = {model: list(MODELS[model].candidates[1:3]) for model in sorted(models)}

    trainings = _Trainings(dataset, config, entry["split"])
    found = dataset.declared.completed_by(dataset.events)
    as_found = config.catalog[name].model_copy(update={"scale": (found.low, found.high)})
    grids: dict[str, Any] = dict.fromkeys(stock)
    for key, grid in stock.items() if trainings.can_tune else ():
        arms = list(arms_of(grid, as_found, config))
        if quick and grid.tuned:
            arms = [arm for arm in arms if arm.transform in _QUICK_TRANSFORMS.get(key, ())]
        usable, same = trainings.sort_out(arms)
        if not usable or (key == "sweep" and len(usable) - len(same) < 3):
            continue
        grids[key] = {"transforms": list(dict.fromkeys(arm.transform for arm in usable))}
        if key == "sweep":
            grids[key]["thresholds"] = [arm.threshold or "like" for arm in usable if arm.transform == "threshold"]
        if quick and grid.tuned:
            grids[key]["settings"] = dict(_QUICK_SETTINGS)
        if same:
            overrides["catalog"][name].setdefault("same_arms", {})[key] = same
    return overrides | {"studies": {"comparison": {"grids": grids}}}


class _Trainings:
    """What the arms would train on in each repeat. Test ratings are not looked at."""

    def __init__(self, dataset: Dataset, config: Config, method: str) -> None:
        self.dataset, self.seed = dataset, config.seed
        try:
            self.labels = [split(dataset, method, Draw(config.seed, repeat)) for repeat in range(config.repeats)]
        except RatinglabError:  # too few ratings to hold any out
            self.labels = []
        self.can_tune = bool(self.labels) and all(map(self._has_validation, self.labels))

    def _has_validation(self, labels: Any) -> bool:
        fit, validation = fit_and_validation(self.dataset, labels)
        scale = self.dataset.declared.completed_by(self.dataset.ratings(labels <= VALIDATION))
        usable = validation.for_rows(fit.user_counts() > 0)
        return bool((usable if scale.counts else usable & at_least(validation.values, scale.like or 0)).any())

    def sort_out(self, arms: list[Arm]) -> tuple[list[Arm], dict[str, str]]:
        """The arms that are defined on this data, and for each that repeats an earlier one, that one's name."""
        digests = {arm_label(arm): hashlib.sha256() for arm in arms}
        for repeat, part, scale in self._parts():
            for arm in (arm for arm in arms if arm_label(arm) in digests):
                try:
                    training = arm.training(part, scale, Context([], self.seed, repeat))
                    values = signed_weights(training) if arm.as_likes else training.ratings.values
                except RatinglabError:
                    del digests[arm_label(arm)]
                    continue
                for array in (training.ratings.offsets, training.ratings.items, values):
                    digests[arm_label(arm)].update(np.ascontiguousarray(array).data)
        first: dict[str, str] = {}
        twins = {label: first.setdefault(digest.hexdigest(), label) for label, digest in digests.items()}
        usable = [arm for arm in arms if arm_label(arm) in digests]
        return usable, {label: twin for label, twin in twins.items() if twin != label}

    def _parts(self) -> Iterator[tuple[int, Ratings, Any]]:
        """Arms that agree on one large part agree on all, so large data is checked in one repeat."""
        for repeat, labels in enumerate(self.labels[: 1 if len(self.dataset.events) > 200_000 else None]):
            train = train_and_test(self.dataset, labels)[0]
            for part in (train, fit_and_validation(self.dataset, labels)[0]):
                yield repeat, part, self.dataset.declared.completed_by(train)
