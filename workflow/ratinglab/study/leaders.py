"""Which arms of a comparison may be dropped, and which arm each is measured against on the validation windows."""

from collections.abc import Mapping
from typing import Any

from ratinglab.components import Component
from ratinglab.evaluation.arm import Arm
from ratinglab.study.spec import DEFAULT, Study

ArmName = tuple[str, str]  # its rule's and its model's


def leaders_for(study: Study, arms: list[Arm], reference: str, first_model: str) -> dict[ArmName, ArmName]:
    """A rule follows `learned` with the same model. A model follows `first_model`, both under the reference rule.

    A model's arms are dropped together, so that the advice for a model never depends on the others. Nothing that the
    study names, or fixes a setting of, is dropped.
    """
    rules, models = {arm.transform.name: arm.transform for arm in arms}, {arm.model.name: arm.model for arm in arms}
    leading = next((arm.transform.name for arm in arms if arm.transform.leads), None)
    stock_rules = [name for name in _only_by_default(rules, study.transforms) if name != study.against]
    stock_models = _only_by_default(models, study.models)
    may_drop_models = len(stock_rules) == len(rules)
    leaders: dict[ArmName, ArmName] = {}
    for model in models:
        if leading:
            leaders |= {(rule, model): (leading, model) for rule in stock_rules if rule not in (leading, reference)}
        if leading and may_drop_models and leading != reference and model in stock_models and model != first_model:
            leaders[reference, model] = reference, first_model
            leaders[leading, model] = reference, model
    planned = {(arm.transform.name, arm.model.name) for arm in arms}
    return {arm: leader for arm, leader in leaders.items() if {arm, leader} <= planned}


def _only_by_default(parts: Mapping[str, Component], asked: list[Any]) -> list[str]:
    named = {one if isinstance(one, str) else getattr(one, "name", "") for one in asked}
    stock = (name for name, part in parts.items() if part.users_source is None and not part.fixed)
    return [name for name in stock if name not in named] if DEFAULT in named else []
