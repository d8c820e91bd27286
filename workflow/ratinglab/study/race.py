"""Which arms race which on the first validation rows, so that little time goes to those that cannot win."""

from collections.abc import Iterable, Mapping
from typing import Any

from ratinglab.components import Component
from ratinglab.data.folds import Dependence
from ratinglab.data.splitters.base import Splitter
from ratinglab.evaluation.arm import Arm
from ratinglab.study.cell import Cell
from ratinglab.study.spec import DEFAULT, Study

ArmName = tuple[str, str]  # its rule's and its model's
HOW_TO_KEEP_ALL = "give `--keep-all` or set drop_behind to false"
LEFT_OUT = f"The rule learned can do what these do. To test them, {HOW_TO_KEEP_ALL}."


def name_of(arm: Arm) -> ArmName:
    return arm.transform.name, arm.model.name


def may_race(splitter: Splitter) -> bool:
    """On other splits, the first fold's validation rows may be another fold's test rows."""
    return splitter.dependence is Dependence.PERIODS or splitter.uses_test_file


def race(
    study: Study, arms: list[Arm], reference: str, first_model: str
) -> tuple[dict[ArmName, ArmName], list[ArmName]]:
    """Each arm's rival, and the arms that do not start.

    A plain rule races its model's best plain rule, and any other races `learned`. The other models race `first_model`,
    with only the plain rules and `learned`. Nothing that the study names, or fixes a setting of, is dropped.
    """
    rules, models = {arm.transform.name: arm.transform for arm in arms}, {arm.model.name: arm.model for arm in arms}
    learned = next((name for name, rule in rules.items() if rule.leads), None)
    stock_rules = [name for name in _only_by_default(rules, study.transforms) if name != study.against]
    is_stock = len(stock_rules) == len(rules) and learned != reference
    stock_models = _only_by_default(models, study.models) if is_stock else []
    names, rivals, left_out = list(map(name_of, arms)), {}, []
    for rule, model in names:
        ahead = first_model if model in stock_models else model
        if not learned or rule not in stock_rules or (ahead == model and study.drop_behind == "other-models"):
            continue
        if rule in (reference, learned):
            rivals[rule, model] = rule, ahead
        elif rules[rule].is_plain or ahead == model:
            rivals[rule, model] = reference if rules[rule].is_plain else learned, model
        else:
            left_out.append((rule, model))
    return {arm: rival for arm, rival in rivals.items() if rival != arm and rival in names}, left_out


def _only_by_default(parts: Mapping[str, Component], asked: list[Any]) -> list[str]:
    named = {one if isinstance(one, str) else getattr(one, "name", "") for one in asked}
    stock = (name for name, part in parts.items() if part.users_source is None and not part.fixed)
    return [name for name in stock if name not in named] if DEFAULT in named else []


def awaited_first(cells: Iterable[Cell]) -> list[Cell]:
    def depth(cell: Cell) -> int:
        return 1 + max(map(depth, cell.awaited()), default=0)

    return sorted(cells, key=depth)
