"""One dataset under two splits: would they lead to the same choice?"""

from collections.abc import Iterator
from dataclasses import dataclass

from ratinglab.study.across.effects import between
from ratinglab.study.across.rows import Studied
from ratinglab.study.comparison import ArmResult, Change, Decision, Outcome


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
