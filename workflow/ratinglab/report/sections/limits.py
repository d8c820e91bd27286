"""What a reader should know about a run before trusting it."""

from collections.abc import Iterator
from typing import Any

from ratinglab.report.labels import counted
from ratinglab.study.comparison import JudgedStudy

OFFLINE = "These are offline results, on items that users chose for themselves. Confirm a change with an online test."


def comparison_limits(comparison: JudgedStudy, summary: dict[str, Any]) -> Iterator[str]:
    if comparison.decision.arms:
        described = [arm.described for arm in comparison.decision.arms]
        one = "In the test" if comparison.is_one_test else "In a window" if comparison.windows else ""
        yield from who_was_scored(comparison.split, described, summary["users"], one)


def who_was_scored(split: str, arms: list[dict[str, float]], users: int, where: str = "") -> Iterator[str]:
    """`arms` holds each arm's metrics, as means over the folds."""
    where, first = where or f"In a fold of the {split} split", arms[0]
    if round(first.get("ranked_users", users)) < users:
        yield (
            f"{where}, lists were scored for about {first['ranked_users']:,.0f} of the {counted(users, 'user')}. A "
            "user needs a relevant test item to be scored."
        )
    if round(new := first.get("new_users", 0)):
        yield f"{where}, about {counted(new, 'user')} had no history, and got no list."
    if round(most := max(arm.get("fallback_users", 0) for arm in arms)):
        yield f"{where}, a model could not rank for up to {counted(most, 'user')}, who got the same list as everyone."
    if (most := max(arm.get("fallback_rows", 0) / (arm.get("test_rows") or 1) for arm in arms)) >= 0.0005:
        yield f"{where}, a model could not predict up to {most:.1%} of the test ratings; a baseline filled them in."


def sample_limits(sample: int | None, summary: dict[str, Any]) -> Iterator[str]:
    if sample and sample < summary["users"]:
        yield f"A seeded sample of {sample:,} of the {summary['users']:,} users was scored, the same for every rule."
