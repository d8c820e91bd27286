"""The same training ratings tested in two ways: how far does the verdict depend on the test?"""

from dataclasses import dataclass
from enum import StrEnum

from ratinglab.study.across.rows import ModelRows, Studied, by_model
from ratinglab.study.comparison import ArmResult
from ratinglab.study.statistics import Verdict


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
