"""One study's comparisons on several datasets, side by side. Nothing here reads a file or knows a dataset's name."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain

from ratinglab.evaluation.records import Measure
from ratinglab.study.across.ranks import Gains, Ranking, averaged, rank
from ratinglab.study.comparison import ArmResult, Decision, JudgedStudy, Outcome
from ratinglab.study.statistics import Verdict


@dataclass(frozen=True)
class Studied:
    """A comparison, and what the catalogue says of its dataset."""

    comparison: JudgedStudy
    title: str
    domain: str = ""
    family: str = ""
    second_test_of: str | None = None
    ranks_rated: bool = False  # its lists hold only each user's held-out items
    other_splits: tuple[JudgedStudy, ...] = ()  # which take no part in the ranks


@dataclass(frozen=True)
class DatasetRow:
    dataset: Studied
    arms: dict[str, ArmResult]  # by rule
    undefined: dict[str, str]  # every other rule, with the reason
    best: list[str]  # several, if they score the same
    gains: Gains  # empty if the dataset gave no verdict, which keeps it out of the ranks
    baseline: ArmResult | None


@dataclass(frozen=True)
class ModelRows:
    """One model's datasets × rules."""

    model: str
    measure: Measure
    is_primary: bool  # or it predicts ratings beside a study of lists
    reference: str
    rules: list[str]  # the reference first
    rows: list[DatasetRow]
    by_dataset: Ranking
    by_family: Ranking | None  # with each family's mean gain as one dataset, if any family has several


@dataclass(frozen=True)
class Across:
    datasets: list[Studied]
    models: list[ModelRows]
    families: dict[str, list[Studied]]  # those with several datasets


def across(studied: list[Studied]) -> Across:
    """A second test of a dataset is no further dataset, so it is left out."""
    datasets = [one for one in studied if not one.second_test_of]
    families: dict[str, list[Studied]] = defaultdict(list)
    for one in datasets:
        families[one.family].append(one)
    related = {name: members for name, members in families.items() if name and len(members) > 1}
    return Across(datasets, by_model(datasets), related)


def by_model(datasets: list[Studied]) -> list[ModelRows]:
    tables = []
    for is_primary in (True, False):
        decisions = [one.comparison.decision if is_primary else one.comparison.rating_decision for one in datasets]
        arms = sorted((arm for one in decisions if one for arm in one.arms), key=lambda arm: (arm.place, arm.model))
        models = dict.fromkeys(arm.model for arm in arms)
        tables += [_model_rows(model, is_primary, datasets, decisions) for model in models]
    return tables


def _model_rows(model: str, is_primary: bool, datasets: list[Studied], decisions: list[Decision | None]) -> ModelRows:
    first = next(one for one in decisions if one and any(arm.model == model for arm in one.arms))
    alike = [one if one and one.measure.key == first.measure.key else None for one in decisions]
    arms = by_rule([[arm for arm in one.arms if arm.model == model] if one else [] for one in alike])
    skipped = [_skipped(one.comparison, model) for one in datasets]
    named = dict.fromkeys(chain(in_order(arms), *skipped))
    rules = sorted(named, key=lambda rule: rule != first.reference)
    rows = [_row(*parts, rules) for parts in zip(datasets, alike, arms, skipped, strict=True)]

    judged = [row for row in rows if row.gains]
    ranked = [rule for rule in rules if 2 * sum(rule in row.gains for row in judged) >= len(judged)]
    families: dict[str | int, list[Gains]] = defaultdict(list)
    for place, row in enumerate(judged):
        families[row.dataset.family or place].append(row.gains)
    by_dataset, by_family = rank([row.gains for row in judged], ranked, first.reference), None
    if len(families) < len(judged):
        by_family = rank(list(map(averaged, families.values())), ranked, first.reference)
    return ModelRows(model, first.measure, is_primary, first.reference, rules, rows, by_dataset, by_family)


def by_rule(datasets: list[list[ArmResult]]) -> list[dict[str, ArmResult]]:
    """A rule is a transform, and its threshold too where a grid tries several."""
    swept = {name for arms in datasets for name, count in Counter(arm.transform for arm in arms).items() if count > 1}

    def rule(arm: ArmResult) -> str:
        if arm.transform in swept and arm.threshold is not None and arm.change.verdict is not Verdict.REFERENCE:
            return f"{arm.transform} ≥ {arm.threshold:g}"
        return arm.transform

    return [{rule(arm): arm for arm in reversed(arms)} for arms in datasets]


def _skipped(comparison: JudgedStudy, model: str) -> dict[str, str]:
    suffix = f" with {model}"
    return {arm.removesuffix(suffix): why for arm, why in comparison.skipped.items() if arm.endswith(suffix)}


def in_order(datasets: list[dict[str, ArmResult]]) -> list[str]:
    """The rules as the config names them. One that an earlier dataset lacks comes after the one that it follows."""
    rules: list[str] = []
    for arms in datasets:
        after = 0
        for _, rule in sorted((arm.place, rule) for rule, arm in arms.items()):
            if rule not in rules:
                rules.insert(after, rule)
            after = rules.index(rule) + 1
    return rules


def _row(
    dataset: Studied, decision: Decision | None, arms: dict[str, ArmResult], skipped: dict[str, str], rules: list[str]
) -> DatasetRow:
    why = "It does not suit this dataset's values."
    if decision is None:
        why = "This dataset is not judged by this metric."
    elif not arms and decision.why_too_little:
        why = decision.why_too_little
    undefined = {rule: skipped.get(rule, why) for rule in rules if rule not in arms}
    if decision is None or not arms:
        return DatasetRow(dataset, {}, undefined, [], {}, None)
    sign = -1 if decision.measure.lower_is_better else 1
    top = max(sign * arm.value for arm in arms.values())
    best = [rule for rule in rules if rule in arms and sign * arms[rule].value == top]
    gains = {rule: sign * arm.change.estimate for rule, arm in arms.items() if arm.change.estimate is not None}
    if decision.outcome is Outcome.TOO_LITTLE or len(gains) < len(arms):
        gains = {}
    return DatasetRow(dataset, arms, undefined, best, gains, next(iter(decision.baselines), None))
