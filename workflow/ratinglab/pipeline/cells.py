"""Expanding a study's grids into cells."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from ratinglab.errors import RatinglabError
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.make_arm import MeaninglessArm, make_arm
from ratinglab.models.table import MODELS
from ratinglab.pipeline.config import Config, Entry, Grid, as_list
from ratinglab.transforms import TRANSFORMS, find_transform


@dataclass(frozen=True)
class Cell:
    dataset: str
    split: str
    arm: Arm

    @property
    def name(self) -> str:
        """Unique within a dataset. Settings at their defaults are left out, but for the number of features."""
        arm = self.arm
        defaults = MODELS[arm.model].settings().model_dump()
        named = {key: value for key, value in arm.settings.items() if value != defaults[key] or key == "features"}
        threshold = [] if arm.threshold is None else [f"at-{arm.threshold}".replace("%", "pct")]
        parts = [self.split, arm.model, arm.transform, *threshold, *(f"{key}-{value}" for key, value in named.items())]
        return "_".join(parts + ["tuned"] * bool(arm.candidates)).lower().replace("+", "")


def arms_of(grid: Grid, entry: Entry, config: Config) -> Iterator[Arm]:
    """A meaningless arm is refused if the grid lists it, and left out if `transforms: all` generates it."""
    counts, generated = entry.signal == "counts", grid.transforms == ["all"]
    find_transform(grid.reference)
    for transform in TRANSFORMS if generated else grid.transforms:
        thresholds = grid.thresholds if find_transform(transform).uses_threshold else ["like"]
        for threshold, settings in product(thresholds, _combinations(grid.settings, config.features)):
            try:
                arm = make_arm(
                    grid.model,
                    transform,
                    settings,
                    counts=counts,
                    threshold=None if threshold == "like" else threshold,
                    tuned=grid.tuned,
                    candidates=config.tuning.get(grid.model, ()),
                )
                _check_suits_data(arm, entry, generated)
            except MeaninglessArm:
                # Stock grids hold for any dataset, so a sweep is dropped where there is no scale to sweep.
                if generated or (counts and len(grid.thresholds) > 1):
                    continue
                raise
            yield arm


def _combinations(settings: dict[str, Any], features: list[int]) -> Iterator[dict[str, Any]]:
    axes = [features if (key, value) == ("features", "all") else as_list(value) for key, value in settings.items()]
    for values in product(*axes):
        yield dict(zip(settings, values, strict=True))


def _check_suits_data(arm: Arm, entry: Entry, generated: bool) -> None:
    counts = entry.signal == "counts"
    needs_scale = isinstance(arm.threshold, str) or (arm.threshold is None and entry.like is None)
    if counts and TRANSFORMS[arm.transform].uses_threshold and needs_scale:
        raise MeaninglessArm(f"Counts have no scale, so {arm.transform!r} needs the dataset's `like`.")
    if not generated:
        return
    if arm.transform == "log" and not counts:
        raise MeaninglessArm("'log' is for counts.")
    if arm.transform == "wcc-zero" and not arm.as_likes and not (entry.scale and entry.scale[0] >= 0):
        raise MeaninglessArm("0 is a low rating only on a scale that is declared not to go below it.")


def distinct_arms(study: str, name: str, entry: Entry, config: Config) -> list[Arm]:
    """The grid's arms, less those that the entry declares to give the same training data as another."""
    grid = config.studies[study].grids[name]
    assert grid is not None
    try:
        return [arm for arm in arms_of(grid, entry, config) if arm_label(arm) not in entry.same_arms.get(name, {})]
    except RatinglabError as error:
        raise RatinglabError(f"The config, at studies.{study}.grids.{name}: {error}") from None


def arm_label(arm: Arm) -> str:
    return arm.transform if arm.threshold is None else f"{arm.transform} {arm.threshold}"
