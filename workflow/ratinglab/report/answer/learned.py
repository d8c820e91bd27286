"""What a learned rule found, in the user's own words: their kinds of event and their columns."""

import re
from collections.abc import Callable, Iterator
from math import isclose

from ratinglab.components import Settings
from ratinglab.data.durations import in_words
from ratinglab.data.log import REVERSAL
from ratinglab.report.answer.phrases import change_in_words, worth_in_words
from ratinglab.study.comparison import ArmResult, Change, JudgedStudy, LearnedPart
from ratinglab.study.statistics import Verdict
from ratinglab.transforms.learned_parts import BLEND

_UNSTEADY = 4  # the ratio between a number's extremes over the windows


def found_parts(arm: ArmResult) -> list[LearnedPart]:
    """Those in the recipe, the one that adds most first."""
    parts = [part for part in arm.parts if part.is_on and part.name != BLEND]
    return sorted(parts, key=lambda part: -abs(part.adds.estimate or 0) if part.is_gain else 0)


def sentences(part: LearnedPart, arm: ArmResult, study: JudgedStudy) -> list[str]:
    settings, event = arm.transform_settings, study.event_word
    if part.name == "kinds":
        return list(_kinds(settings.get("kinds", {}), study))
    if part.name == "ratings":
        return [f"Weigh the ratings: {worth_in_words(arm.worth)}."]
    if part.name == "amounts":
        times = 2 ** (settings["amounts"] * settings.get("repeats", 1))
        return [f"Twice the {study.amount_word} weighs {times:.2g} times as much."] if times > 1 else []
    if part.name == "repeats":
        return [f"Two {event}s on one item weigh {2 ** settings['repeats']:.2g} times as much as one."]
    if part.name == "age":
        return [f"In training, halve each {event}'s weight every {in_words(settings['half_life'])}."]
    if part.name == "recency":
        return list(_recency(settings, event))
    if part.name == "popularity":
        times = 10 ** -settings["popularity"]
        return [f"An item with ten times the users weighs {times:.2g} times as much."]
    if part.name == "own items":
        return [f"Mix in each user's own items, {_beside_model(settings['own'])}."]
    if part.name == "conversion":
        return [f"Mix in how often each item's events are targets, {_beside_model(settings['conversion'])}."]
    half_life = settings.get("trend_half_life")
    trend = f"what is trending (half-life {in_words(half_life)})" if half_life else "what is popular"
    return [f"Mix in {trend}, {_beside_model(settings['trend'])}."]


def what_does_not_matter(arm: ArmResult, study: JudgedStudy) -> list[str]:
    """Of the parts that people set by hand, those that earned no place."""
    words = {
        "kinds": "The kind of event does not matter.",
        "amounts": f"{study.amount_word[:1].upper()}{study.amount_word[1:]} does not matter.",
        "repeats": "Repeats do not matter.",
        "age": "Age does not matter in training.",
    }
    return [words[part.name] for part in arm.parts if part.name in words and not part.is_on]


def part_lines(arm: ArmResult, study: JudgedStudy, is_advised: bool) -> Iterator[str]:
    """Of an arm that is not advised, only what is shown to add something is reported."""
    for part in found_parts(arm):
        if is_advised or part.adds.verdict is Verdict.BETTER:
            words = " ".join(sentences(part, arm, study))
            yield f"{words} Taking this away changes the score by {change_in_words(_reversed(part.adds))}."
    if is_advised and (unused := what_does_not_matter(arm, study)):
        yield " ".join(unused)


def _reversed(change: Change) -> Change:
    """From the score with a part to the score without it."""
    if change.estimate is None or change.estimate <= -1:
        return change
    low, estimate, high = (
        None if share is None else -share / (1 + change.estimate)
        for share in (change.high, change.estimate, change.low)
    )
    return Change(estimate, None if low is None else max(low, -1.0), high, change.verdict)


def unsteady(arm: ArmResult) -> list[str]:
    """The parts of the recipe that came and went, changed sign or moved fourfold from fold to fold."""
    numbers: dict[str, Callable[[Settings], dict[str, float]]] = {
        "kinds": lambda one: one.get("kinds", {}),
        "ratings": lambda one: {key: one[key] for key in ("bottom", "below") if key in one},
        "age": lambda one: {"": one["half_life"]} if one.get("half_life") else {},
    }
    names = []
    for part in found_parts(arm):
        by_fold = list(map(numbers.get(part.name, lambda one: {}), arm.transform_settings_by_fold))
        moved = [key for key in by_fold[-1] if _has_moved([one[key] for one in by_fold if key in one])]
        if part.name == "kinds" and moved:
            names += [f"the weight of {kind!r}" for kind in moved]
        elif moved or part.folds_on < len(by_fold):
            names.append(part.name if moved else f"{part.name} (chosen in {part.folds_on} of {len(by_fold)})")
    return names


def _has_moved(values: list[float]) -> bool:
    low, high = min(values), max(values)
    return low < 0 < high or (low > 0 and high >= _UNSTEADY * low) or (high < 0 and low <= _UNSTEADY * high)


def _kinds(learned: dict[str, float], study: JudgedStudy) -> Iterator[str]:
    weights = {kind: learned.get(kind, float(kind != REVERSAL)) for kind in study.kinds}
    base = next((kind for kind, weight in weights.items() if weight > 0), "")  # the commonest that counts
    for kind, weight in sorted(weights.items(), key=lambda pair: -pair[1]):
        if weight < 0:
            yield f"{_one(kind)} counts against an item."
        elif weight == 0 and kind != REVERSAL:
            yield f"{_one(kind)} is worth nothing."
        elif weight > 0 and (kind == REVERSAL or not isclose(weight, weights[base])):
            more, less = (kind, base) if weight >= weights[base] else (base, kind)
            yield f"{_one(more)} is worth {_several(weights[more] / weights[less], less)}."


def _is_plain(kind: str) -> bool:
    return bool(re.fullmatch(r"[a-z]*[a-gi-rt-w]", kind)) and not kind.endswith("ed")


def _one(kind: str) -> str:
    return f"{'An' if kind[0] in 'aeio' else 'A'} {kind}" if _is_plain(kind) else f"One {kind!r}"


def _several(count: float, kind: str) -> str:
    number = f"{count:.0f}" if count >= 10 else f"{count:.2g}"
    return f"{number} {kind if _is_plain(kind) else f'{kind!r} event'}{'' if number == '1' else 's'}"


def _recency(settings: Settings, event: str) -> Iterator[str]:
    if half_life := settings.get("query_half_life"):
        yield f"In a user's history, halve each {event}'s weight every {in_words(half_life)}."
    if power := settings.get("recency"):
        yield f"Favour a user's latest {event}s: the tenth latest counts {10**-power:.0%} of the latest."


def _beside_model(weight: float) -> str:
    if weight == 1:
        return "as strongly as the model"
    return (
        f"{weight:g} times as strongly as the model" if weight > 1 else f"at 1/{1 / weight:g} of the model's strength"
    )
