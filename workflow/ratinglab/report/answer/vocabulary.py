"""The page's words for this data: a purchase is no rating."""

import re

from ratinglab.data.durations import DAY, spell_moment
from ratinglab.data.log import ONE_KIND, REVERSAL
from ratinglab.registry import TRANSFORMS
from ratinglab.report.answer.phrases import arm_name
from ratinglab.report.labels import counted
from ratinglab.study.comparison import ArmResult, JudgedStudy
from ratinglab.study.statistics import Verdict

_RULES_ON_COUNTS = {
    "none": "weigh each of a user's items by the sum of its events and their amounts",
    "presence": "count each of a user's items alike, whatever its events",
    "learned": "weigh each event by what it proved to be worth on validation rows",
}


def has_kinds(comparison: JudgedStudy) -> bool:
    return bool(comparison.kinds.keys() - {ONE_KIND})


def full_name(arm: ArmResult) -> str:
    return arm.model if arm.change.verdict is Verdict.NO_REFERENCE else arm_name(arm)


def rule_meaning(arm: ArmResult, comparison: JudgedStudy) -> str:
    if arm.transform not in TRANSFORMS or not comparison.recipe.scale.counts:
        return arm.transform_meaning or "a rule of your own"
    if arm.transform == "none" and "values" in comparison.recipe.reading:
        return "weigh each event by your present weights"
    return _RULES_ON_COUNTS.get(arm.transform) or of_events(arm.transform_meaning, comparison)


def of_events(text: str, comparison: JudgedStudy) -> str:
    """A built-in's description, which speaks of ratings."""
    return re.sub(r"\brating(?=s?\b)", comparison.event_word, text)


def part_label(name: str, comparison: JudgedStudy) -> str:
    labels = {
        "kinds": "the kind of event",
        "ratings": "each rating's weight",
        "amounts": comparison.amount_word,
        "repeats": "repeated events",
        "age": "fading in training",
        "recency": f"a user's latest {comparison.event_word}s",
        "popularity": "an item's popularity",
        "own items": "mixing in own items",
        "trend": "mixing in the trend" if comparison.windows else "mixing in the popular",
        "conversion": "mixing in conversion",
        "blend": "all mixing together",
    }
    return labels.get(name, name)


def hit_in_words(comparison: JudgedStudy) -> str:
    scale, when = comparison.recipe.scale, "later" if comparison.windows else "held-out"
    if not scale.counts:
        what = "rating" if scale.like is None else f"rating of {scale.like:g} or more"
    elif comparison.target.kinds:
        what = " or ".join(map(repr, comparison.target.kinds))
    else:
        what = "event, other than a reversal," if REVERSAL in comparison.kinds else "event"
    return f"A hit is a listed item with a {when} {what} by that user."


def window_dates(comparison: JudgedStudy) -> list[tuple[str, str]]:
    """In UTC, and with the clock where days would not tell the windows apart."""
    windows = comparison.windows
    with_clock = any(window.end - window.start < 2 * DAY for window in windows)

    def spelled(moment: float) -> str:
        return spell_moment(moment, with_clock).replace("T", " ")[:16]

    return [(spelled(window.start), spelled(window.end)) for window in windows]


def tested_on(comparison: JudgedStudy) -> str:
    users = counted(comparison.decision.users, "user")
    if dates := window_dates(comparison):
        count = "one window" if len(dates) == 1 else f"{len(dates)} windows"
        return f"{users} in {count}, {dates[0][0]} to {dates[-1][1]}"
    return (
        f"{users} in one test"
        if comparison.is_one_test
        else f"{users} in {counted(comparison.folds, 'fold')} (no forecast)"
    )
