"""A sweep: one rule at each value of one of its settings. It is scored on the test rows, so it gives no advice."""

from dataclasses import replace
from typing import Any

from ratinglab.errors import RatinglabError, unknown
from ratinglab.evaluation.arm import Arm
from ratinglab.transforms.base import Transform


def swept_arms(sweep: dict[str, list[Any]], arms: list[Arm], reference: str) -> dict[str, list[Arm]]:
    """A grid for each value, named `rule.setting=value`, with each model's reference arm and the rule at that value."""
    rules, grids = {arm.transform.name: arm.transform for arm in arms}, {}
    for key, values in sweep.items():
        name, _, setting = key.rpartition(".")
        if name not in rules:
            raise RatinglabError(
                f"The sweep over {key} needs a rule that runs in this study. {unknown('rule', name, rules)}"
            )
        for value in values:
            rule = _at(rules[name], setting, value)
            own = [replace(arm, transform=rule) for arm in arms if arm.transform.name == name]
            references = [arm for arm in arms if arm.transform.name == reference]
            grids[f"{key}={_spelled(rule.settings[setting])}"] = [*references, *own]
    return grids


def _at(rule: Transform, setting: str, value: Any) -> Transform:
    if not rule.settings:
        raise RatinglabError(f"The rule {rule.name!r} has no setting to sweep.")
    if setting not in rule.settings:
        raise unknown(f"setting of {rule.name}", setting, rule.settings)
    return rule.with_settings({setting: value})


def _spelled(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)
