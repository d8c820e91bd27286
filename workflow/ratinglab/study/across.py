"""One study's answers on several datasets, side by side.

`across` lays them out as a table for each model, and ranks the rules. The rest reads those tables: what each rule and
part typically gains, whether two tests or two splits of one dataset agree, and how much users differ in range.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain
from typing import Any

import numpy as np
import scipy  # which loads `stats`, a second's work, only when it is used
from scipy.special import stdtrit

from ratinglab.data.ratings import Floats
from ratinglab.evaluation.records import Measure
from ratinglab.study.comparison import ArmResult, Change, Decision, JudgedStudy, Outcome
from ratinglab.study.race import LEFT_OUT
from ratinglab.study.statistics import LEVEL, Interval, Verdict
from ratinglab.transforms.plain import Unchanged

Gains = dict[str, float]  # on one dataset, by rule: the share by which it beats the reference. Undefined rules lack.
LEARNED = "learned"
PAPERS_RULES = ("wcc", "binarize")
BEST_PLAIN = "the best plain alternative"
KIND = "kind or rating"
# By the names that `learned` gives them. Its blend stands for the lists in it.
PART_GROUPS = {"kinds": KIND, "ratings": KIND, "amounts": "amount"} | {
    name: name for name in ("repeats", "age", "recency", "blend", "popularity")
}
_SHUFFLES = 20_000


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
class Standing:
    mean_rank: float  # 1 is the best
    datasets: int  # on which the rule is defined
    ahead: int  # on which it scores better than the reference
    behind: int
    median_gain: float
    p: float | None  # Wilcoxon's signed-rank test against the reference, Holm-corrected. The reference has none.
    least_p: float | None = None  # what that would be if every rule won on all of its datasets


@dataclass(frozen=True)
class Ranking:
    datasets: int
    standings: dict[str, Standing]  # by rule; empty with fewer than two datasets
    friedman_p: float | None = None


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

    @property
    def primary_models(self) -> list[ModelRows]:
        return [model for model in self.models if model.is_primary]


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
        models = [model for model in dict.fromkeys(arm.model for arm in arms) if not _only_raced(model, datasets)]
        tables += [_model_rows(model, is_primary, datasets, decisions) for model in models]
    return tables


def _only_raced(model: str, datasets: list[Studied]) -> bool:
    """It was tested only where it did well, so its table would flatter."""
    return all(LEFT_OUT in one.comparison.skipped_with(model).values() for one in datasets)


def _model_rows(model: str, is_primary: bool, datasets: list[Studied], decisions: list[Decision | None]) -> ModelRows:
    first = next(one for one in decisions if one and any(arm.model == model for arm in one.arms))
    alike = [one if one and one.measure.key == first.measure.key else None for one in decisions]
    arms = by_rule([[arm for arm in one.arms if arm.model == model] if one else [] for one in alike])
    skipped = [one.comparison.skipped_with(model) for one in datasets]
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


def rank(gains: list[Gains], rules: list[str], reference: str) -> Ranking:
    """Where a rule is undefined it ranks as the reference, which is what its user would be left with.

    Wilcoxon's test leaves that dataset out, as it does one on which the rule and the reference are equal.
    """
    if len(gains) < 2 or len(rules) < 2:
        return Ranking(len(gains), {})
    ranks = scipy.stats.rankdata([[-one.get(rule, 0.0) for rule in rules] for one in gains], axis=1)
    defined = {rule: np.array([one[rule] for one in gains if rule in one]) for rule in rules}
    corrected = holm({rule: _signed_rank_p(values) for rule, values in defined.items() if rule != reference})
    least = holm({rule: 2.0 ** (1 - len(values)) for rule, values in defined.items() if rule != reference})
    standings = {
        rule: Standing(
            float(mean_rank),
            len(values),
            int(np.count_nonzero(values > 0)),
            int(np.count_nonzero(values < 0)),
            float(np.median(values)),
            corrected.get(rule),
            least.get(rule),
        )
        for (rule, values), mean_rank in zip(defined.items(), ranks.mean(axis=0), strict=True)
    }
    return Ranking(len(gains), standings, _friedman_p(ranks))


def averaged(family: list[Gains]) -> Gains:
    rules = dict.fromkeys(rule for one in family for rule in one)
    return {rule: float(np.mean([one[rule] for one in family if rule in one])) for rule in rules}


def holm(p_values: dict[str, float]) -> dict[str, float]:
    corrected, largest = {}, 0.0
    for place, name in enumerate(sorted(p_values, key=p_values.__getitem__)):
        corrected[name] = largest = max(largest, min(1.0, (len(p_values) - place) * p_values[name]))
    return corrected


def _signed_rank_p(gains: Floats) -> float:
    differing = gains[gains != 0]
    return float(scipy.stats.wilcoxon(differing).pvalue) if len(differing) > 1 else 1.0


def _friedman_p(ranks: Floats) -> float:
    """By shuffling each dataset's ranks, since the χ² approximation needs more datasets than most studies have."""
    rng = np.random.default_rng(0)
    totals = sum(rng.permuted(np.tile(row, (_SHUFFLES, 1)), axis=1) for row in ranks)
    as_uneven = np.count_nonzero(np.square(totals).sum(axis=1) >= np.square(ranks.sum(axis=0)).sum())
    return (int(as_uneven) + 1) / (_SHUFFLES + 1)


@dataclass(frozen=True)
class Effect:
    datasets: int
    better: int  # on which it is shown to be
    worse: int
    typical: Change | None  # the geometric mean over datasets, with each family counted once


def rule_effects(model: ModelRows) -> dict[str, Effect]:
    rules = [rule for rule in (*PAPERS_RULES, LEARNED) if rule != model.reference]
    changes = {
        rule: [(row.dataset, row.arms[rule].change) for row in model.rows if rule in row.gains] for rule in rules
    }
    effects = {rule: effect(some, model.measure.lower_is_better) for rule, some in changes.items() if some}
    plain = effect_over_plain(model, LEARNED)
    return effects | {f"{LEARNED}, from {BEST_PLAIN}": plain} if plain else effects


def over_plain(model: ModelRows, row: DatasetRow, rule: str) -> Change | None:
    """From the best plain alternative: this model with a plain rule, or a simple list."""
    decision, arm = row.dataset.comparison.decision, row.arms.get(rule)
    plain = decision.best_plain(model.model)
    return None if arm is None or arm.is_plain else between(decision, arm, plain)


def effect_over_plain(model: ModelRows, rule: str) -> Effect | None:
    found = [(row.dataset, over_plain(model, row, rule)) for row in model.rows if rule in row.gains]
    changes = [(dataset, change) for dataset, change in found if change]
    return effect(changes, model.measure.lower_is_better) if changes else None


def part_effects(model: ModelRows) -> dict[str, Effect]:
    found = [(row.dataset, parts_of(row, model.reference)) for row in model.rows if LEARNED in row.gains]
    changes = {part: [(data, own[part]) for data, own in found if part in own] for part in PART_GROUPS.values()}
    return {part: effect(some, model.measure.lower_is_better) for part, some in changes.items() if some}


def parts_of(row: DatasetRow, reference: str) -> dict[str, Change]:
    """What each part adds. Where `learned` is only a curve over the ratings, `none` is the rule without that part."""
    arm = row.arms[LEARNED]
    if not arm.parts and reference == Unchanged.name and not row.dataset.comparison.recipe.scale.counts:
        return {KIND: arm.change}
    return {PART_GROUPS[part.name]: part.adds for part in arm.parts if part.name in PART_GROUPS}


def against_rivals(model: ModelRows, rule: str) -> dict[str, Effect]:
    found: dict[str, list[tuple[Studied, Change]]] = {rival: [] for rival in model.rules if rival != rule}
    for row in (row for row in model.rows if rule in row.gains):
        for rival, changes in found.items():
            if change := change_from(row.dataset.comparison.decision, row.arms[rule], row.arms.get(rival)):
                changes.append((row.dataset, change))
    effects = {rival: effect(changes, model.measure.lower_is_better) for rival, changes in found.items() if changes}
    return {BEST_PLAIN: plain} | effects if (plain := effect_over_plain(model, rule)) else effects


def effect(changes: list[tuple[Studied, Change]], lower_is_better: bool) -> Effect:
    verdicts = [change.verdict for _, change in changes]
    counts = len(changes), verdicts.count(Verdict.BETTER), verdicts.count(Verdict.WORSE)
    families: dict[str | int, list[float]] = defaultdict(list)
    for place, (dataset, change) in enumerate(changes):
        if change.estimate is None or change.estimate <= -1:  # a ratio of scores has no logarithm then
            return Effect(*counts, None)
        families[dataset.family or place].append(float(np.log1p(change.estimate)))
    return Effect(*counts, _typical([float(np.mean(one)) for one in families.values()], lower_is_better))


def _typical(logs: list[float], lower_is_better: bool) -> Change:
    """On logarithms, so that one dataset on which a score grows tenfold does not drown the others."""
    centre = float(np.mean(logs))
    if len(logs) < 2:
        return Change(float(np.expm1(centre)), None, None, Verdict.UNDECIDED)
    reach = stdtrit(len(logs) - 1, (1 + LEVEL) / 2) * np.std(logs, ddof=1) / np.sqrt(len(logs))
    estimate, low, high = np.expm1([centre, centre - reach, centre + reach]).tolist()
    return Change(estimate, low, high, Interval(estimate, low, high).verdict(0, lower_is_better))


def change_from(decision: Decision, arm: ArmResult, other: ArmResult | None) -> Change | None:
    """From another rule with the same model. From the reference, it is the change that every other table gives."""
    return arm.change if other and other.change.verdict is Verdict.REFERENCE else between(decision, arm, other)


def between(decision: Decision, arm: ArmResult | None, other: ArmResult | None) -> Change | None:
    """`arm` less `other`, with an interval that holds over all pairs."""
    if arm is None or other is None:
        return None
    return next((pair.change for pair in decision.pairs if (pair.cell, pair.other) == (arm.cell, other.cell)), None)


class Agreement(StrEnum):
    AGREE = "agree"
    REVERSED = "reversed"  # shown to be better in one test, and worse in the other
    DIFFER = "differ"  # shown to matter in one test, and to make no difference in the other
    OPEN = "open"  # at least one test is undecided


@dataclass(frozen=True)
class TwoTests:
    first: Studied
    second: Studied
    models: list[ModelRows]  # each with the first test's row and the second's


def two_tests(studied: list[Studied]) -> list[TwoTests]:
    by_name = {one.comparison.dataset: one for one in studied}
    pairs = [[by_name[one.second_test_of], one] for one in studied if one.second_test_of in by_name]
    return [TwoTests(first, second, by_model([first, second])) for first, second in pairs]


def agreement(first: ArmResult, second: ArmResult) -> Agreement:
    verdicts = {first.change.verdict, second.change.verdict}
    if Verdict.UNDECIDED in verdicts:
        return Agreement.OPEN
    if verdicts == {Verdict.BETTER, Verdict.WORSE}:
        return Agreement.REVERSED
    return Agreement.AGREE if len(verdicts) == 1 else Agreement.DIFFER


def change_among_rated(arm: ArmResult, reference: ArmResult, top: int | None) -> float | None:
    """In nDCG, when the same fits rank only each user's held-out items."""
    value, base = (one.described.get(f"ndcg_rated@{top}") for one in (arm, reference))
    return value / base - 1 if value is not None and base else None


@dataclass(frozen=True)
class Winners:
    """The advice under a dataset's first split, and under another."""

    dataset: Studied
    other_split: str
    model: str | None  # None where the model is chosen too
    first: ArmResult
    other: ArmResult
    on_first: Change | None  # the other split's winner against the first's, as the first split scores them
    on_other: Change | None  # the same two, as the other split scores them

    @property
    def differ(self) -> bool:
        return (self.first.transform, self.first.model) != (self.other.transform, self.other.model)


def winners(datasets: list[Studied]) -> Iterator[Winners]:
    for dataset in datasets:
        for study in dataset.other_splits:
            first, other = dataset.comparison.decision, study.decision
            if Outcome.TOO_LITTLE in (first.outcome, other.outcome):
                continue
            advised, others = _advised(first), _advised(other)
            for model in (model for model in advised if model in others):
                one, two = advised[model], others[model]
                changes = between(first, _namesake(two, first), one), between(other, two, _namesake(one, other))
                yield Winners(dataset, study.split, model, one, two, *changes)


def _advised(decision: Decision) -> dict[str | None, ArmResult]:
    by_model = sorted((advice.advised for advice in decision.by_model), key=lambda arm: arm.model)
    return {None: decision.best, **{arm.model: arm for arm in by_model}}


def _namesake(arm: ArmResult, decision: Decision) -> ArmResult | None:
    """The same arm under the other split. A grid may hold one rule at several thresholds."""
    arms = [one for one in (*decision.arms, *decision.baselines) if one.model == arm.model]
    alike = [one for one in arms if one.transform == arm.transform]
    return next((one for one in alike if len(alike) == 1 or one.threshold == arm.threshold), None)


@dataclass(frozen=True)
class RangeUse:
    """For each range that is used: its ends, from 0 at the bottom of the scale to 1 at the top, and its users."""

    lowest: Floats
    highest: Floats
    users: Floats
    is_counts: bool  # which have no scale, so their logarithms are laid between the least and the most

    @classmethod
    def of(cls, summary: dict[str, Any]) -> "RangeUse":
        scale = summary["scale"]
        ends = np.array([re.split(r"(?<=\d)-", name) for name in summary["ranges"]], dtype=float)
        bounds = np.array([scale["low"], scale["high"]], dtype=float)
        if scale["counts"]:
            ends, bounds = np.log1p(ends.clip(0)), np.log1p(bounds.clip(0))  # a return may weigh less than 0
        lowest, highest = ((ends - bounds[0]) / (bounds[1] - bounds[0] or 1)).clip(0, 1).T
        return cls(lowest, highest, np.array(list(summary["ranges"].values()), dtype=float), scale["counts"])

    @property
    def spans(self) -> Floats:
        return self.highest - self.lowest

    def mean(self, values: Floats) -> float:
        return float(np.average(values, weights=self.users))

    @property
    def spread(self) -> float:
        """How much users differ in range: the root of the mean of the two ends' variances."""
        variances = [self.mean((end - self.mean(end)) ** 2) for end in (self.lowest, self.highest)]
        return float(np.sqrt(np.mean(variances)))

    def shares_by_quarter(self, values: Floats) -> Floats:
        """The shares of the users whose value is nearest to 0, ¼, ½, ¾ and 1."""
        return np.bincount(np.floor(4 * values + 0.5).astype(int), self.users, minlength=5) / self.users.sum()


def rank_correlation(points: list[tuple[float, float]]) -> float | None:
    """Spearman's ρ. Two points always agree or disagree wholly, so they give none."""
    if len(points) < 3 or any(len(set(values)) < 2 for values in zip(*points, strict=True)):
        return None
    return float(scipy.stats.spearmanr(points).statistic)
