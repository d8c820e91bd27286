"""How numbers, metrics, arms and tests are spelled, wherever they are shown."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

from ratinglab.data.durations import DAY, spell_moment
from ratinglab.data.folds import SERVED
from ratinglab.data.log import ONE_KIND, REVERSAL
from ratinglab.evaluation.records import Worth
from ratinglab.registry import TRANSFORMS
from ratinglab.study.comparison import ArmResult, Change, Decision, JudgedStudy, LearnedPart
from ratinglab.study.statistics import Verdict
from ratinglab.transforms.base import Transform

TOO_FEW_REPEATS = "too few repeats to judge"

_METRICS = {"rmse": "RMSE", "ndcg": "nDCG", "precision": "Precision", "recall": "Recall", "disliked": "Disliked"}
_MEANINGS = {"": "relevant = liked", "own_mean": "relevant = own mean or above", "graded": "graded by rating"}
_SETTINGS = {
    "pairing=mahout": "Mahout's pairing",
    "pairing=correct": "correct pairing",
    "init=mahout": "Mahout's starting values",
    "aggregation=count": "likes counted",
    "aggregation=deviation": "ratings averaged",
    "thresholded=True": "lists cut at the like threshold",
    "thresholded=False": "whole lists",
    "neighbors": "{} neighbours",
    "min_overlap": "at least {} in common",
    "features": "{} features",
    "iterations": "{} iterations",
}
_MOST_NAMED = 4
_MODEL_LABELS = {"ease": "EASE", "item-knn": "item-kNN", "implicit-als": "implicit-ALS", "bpr": "BPR"}
_KEPT_OUT = {
    "seen": "Lists leave out the items in a user's history.",
    "target": "Lists leave out the items that a user has had a target event with.",
    "none": "Lists may hold items from a user's history.",
}
_RATED_ONLY = "Only each user's held-out items are ranked."


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if round(number) == 1 else 's'}"


def listed(names: Sequence[str]) -> str:
    return "".join(names) if len(names) < 2 else f"{', '.join(names[:-1])} and {names[-1]}"


def some_of(names: list[str]) -> str:
    return listed([*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"] if len(names) > _MOST_NAMED + 1 else names)


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def short(value: Any) -> str:
    """A number to three digits or as a whole number, and anything else as it is."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    return format(value, ".3g" if abs(value) < 100 else ".0f").replace("-", "−")


def percent(share: float | None, sign: str = "+") -> str:
    if share is None:
        return "not known"
    return f"{share:{sign},.{0 if abs(share) >= 1 else 1}%}".replace("-", "−")


def change_in_words(change: Change) -> str:
    if change.low is None:
        return percent(change.estimate)
    return f"{percent(change.estimate)} (95% interval {percent(change.low)} to {percent(change.high)})"


def worth_in_words(worth: list[Worth]) -> str:
    levels = (f"{one.rating:.0f}" if abs(one.rating) >= 100 else f"{one.rating:.3g}" for one in worth)
    pairs = (f"{level} → {round(one.weight, 2) + 0.0:g}" for level, one in zip(levels, worth, strict=True))
    return ", ".join(pairs).replace("-", "−")


def which_is_better(lower_is_better: bool) -> str:
    return "lower is better" if lower_is_better else "higher is better"


def metric_name(metric: str) -> str:
    """`ndcg_own_mean@10` is nDCG@10."""
    stem, at, n = metric.partition("@")
    name = stem.removesuffix("_own_mean").removesuffix("_graded")
    return _METRICS.get(name, name) + at + n


def metric_meaning(metric: str) -> str:
    stem = metric.partition("@")[0]
    return _MEANINGS[next((kind for kind in ("own_mean", "graded") if stem.endswith(f"_{kind}")), "")]


def metric_title(metric: str, among: Any) -> str:
    """The metric's name, with its meaning of "relevant" if the metrics `among` have more than one."""
    several = metric != "rmse" and len({metric_meaning(other) for other in among}) > 1
    return f"{metric_name(metric)}, {metric_meaning(metric)}" if several else metric_name(metric)


def settings_in_words(settings: str) -> str:
    """From the `key=value …` of the result files."""
    parts = ((part, *part.partition("=")[::2]) for part in settings.split())
    return ", ".join(
        _SETTINGS.get(part) or _SETTINGS.get(key, key + " {}").replace("{}", value) for part, key, value in parts
    )


def differing_settings(settings: Any) -> dict[str, str]:
    """For each `key=value …` string, the part of it that not all of them share."""
    parts = {text: text.split() for text in settings}
    return {
        text: " ".join(part for part in own if any(part not in other for other in parts.values()))
        for text, own in parts.items()
    }


def rule_name(arm: ArmResult) -> str:
    return arm.transform if arm.threshold is None else f"{arm.transform} ≥ {arm.threshold:g}"


def arm_name(arm: ArmResult) -> str:
    return f"{rule_name(arm)} with {arm.model}"


def full_name(arm: ArmResult) -> str:
    return arm.model if arm.change.verdict is Verdict.NO_REFERENCE else arm_name(arm)


def rule_of_row(row: Any) -> str:
    """Of a row of verdicts.csv."""
    return row.transform if math.isnan(row.threshold) else f"{row.transform} ≥ {row.threshold:g}"


def model_label(model: str) -> str:
    """Within a sentence, where "ease" would read as a word."""
    return _MODEL_LABELS.get(model, f"the model {model}")


def edges_in_words(arm: ArmResult) -> list[str]:
    """The settings that a search left at an end of their range, with how often."""
    folds = len(arm.by_fold)
    return [f"{key} (in {arm.folds_on_edge[key]} of {folds} folds)" if folds > 1 else key for key in arm.on_edge]


def baseline_word(decision: Decision) -> str:
    return "baseline" if decision.measure.top is None else "simple list"


def rule_class(name: str) -> type[Transform]:
    """What a built-in rule says of itself. A user's own gets the defaults."""
    return resolve_name(TRANSFORMS[name]) if name in TRANSFORMS else Transform


def rule_meaning(arm: ArmResult, comparison: JudgedStudy) -> str:
    rule = rule_class(arm.transform)
    if rule is Transform or not comparison.recipe.scale.counts:
        return arm.transform_meaning or "a rule of your own"
    if rule.changes_nothing and "values" in comparison.recipe.reading:
        return "weigh each event by your present weights"
    return rule.meaning_for_counts or of_events(arm.transform_meaning, comparison)


def value_word(comparison: JudgedStudy) -> str:
    return "count" if comparison.recipe.scale.counts else "rating"


def has_kinds(comparison: JudgedStudy) -> bool:
    return bool(comparison.kinds.keys() - {ONE_KIND})


def of_events(text: str, comparison: JudgedStudy) -> str:
    """A built-in's description, which speaks of ratings."""
    return re.sub(r"\brating(?=s?\b)", comparison.event_word, text)


def part_label(part: LearnedPart, comparison: JudgedStudy) -> str:
    labels = {
        "kinds": "the kind of event",
        "ratings": "each rating's weight",
        "amounts": comparison.amount_word,
        "repeats": "repeated events",
        "age": "fading in training",
        "recency": f"a user's latest {comparison.event_word}s",
        "popularity": "an item's popularity",
        "blend": "all signals beside the model",
    }
    return part.signal or labels.get(part.name, part.name)


def hit_event(comparison: JudgedStudy) -> str:
    """What makes a listed item a hit."""
    scale, when = comparison.recipe.scale, "later" if comparison.windows else "held-out"
    if not scale.counts:
        what = "rating" if scale.like is None else f"rating of {scale.like:g} or more"
    elif comparison.target.kinds:
        what = " or ".join(map(repr, comparison.target.kinds))
    else:
        what = "event, other than a reversal," if REVERSAL in comparison.kinds else "event"
    return f"a {when} {what}"


def hit_in_words(comparison: JudgedStudy) -> str:
    return f"A hit is a listed item with {hit_event(comparison)} by that user."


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
    folds = "one test" if comparison.is_one_test else f"{counted(comparison.folds, 'fold')} (no forecast)"
    return f"{users} in {folds}"


@dataclass(frozen=True)
class StudyFacts:
    """What the config and the data say of a study, and its results do not."""

    size: str = ""
    derived: str = ""  # as in 5-core
    ranks_rated: bool = False
    cite: tuple[str, ...] = ()
    against: str | None = None

    @classmethod
    def of(cls, config: dict[str, Any], dataset: str, study: str, summary: dict[str, Any]) -> "StudyFacts":
        """`config` is a manifest's."""
        chain = [config["catalog"][dataset]]
        while source := chain[-1].get("source"):
            chain.append(config["catalog"][source])

        def inherited(key: str) -> Any:
            return next((entry[key] for entry in chain if entry.get(key)), None)

        steps = [entry.get("derive") or {} for entry in reversed(chain)]
        derived = [derivation(key, value) for step in steps for key, value in step.items() if value]
        ranks_rated = (inherited("candidates") or config["candidates"]) == "rated"
        against = config["studies"][study].get("against")
        return cls(size_in_words(summary), ", ".join(derived), ranks_rated, tuple(inherited("cite") or ()), against)

    def named(self, title: str) -> str:
        return title if self.derived in title else f"{title}, {self.derived}"


NO_FACTS = StudyFacts()


def derivation(key: str, value: Any) -> str:
    return {"core": f"{value}-core", "thin": "thinned", "leak": "filtered before the split"}[key]


def size_in_words(summary: dict[str, Any]) -> str:
    rows = f"{summary['ratings']:,} ratings"
    if summary["scale"]["counts"]:
        rows = f"{sum(summary.get('events', {}).values()) or summary['ratings']:,} events"
    return f"{rows} of {summary['items']:,} items by {summary['users']:,} users"


def split_in_words(comparison: JudgedStudy) -> str:
    if not comparison.windows:
        return f"{comparison.split}, served {SERVED['next']}" if comparison.by_step else comparison.split
    return f"{comparison.split}, served {SERVED[comparison.windows[0].serve]}"


def scoring_in_words(comparison: JudgedStudy, facts: StudyFacts) -> str:
    if comparison.decision.measure.top is None:
        return "Every held-out rating is scored."
    return f"{hit_in_words(comparison)} {_RATED_ONLY if facts.ranks_rated else _KEPT_OUT[comparison.target.exclude]}"


def protocol_in_words(title: str, comparison: JudgedStudy, facts: StudyFacts) -> str:
    return (
        f"Data: {facts.named(title)}. Split: {split_in_words(comparison)}. Scored: {tested_on(comparison)}. "
        f"{scoring_in_words(comparison, facts)}"
    )
