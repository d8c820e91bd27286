"""Numbers and arms, as every part of an answer spells them."""

from ratinglab.evaluation.records import Worth
from ratinglab.study.comparison import ArmResult, Change

_MOST_NAMED = 4
_MODEL_LABELS = {"ease": "EASE", "item-knn": "item-kNN", "implicit-als": "implicit-ALS", "bpr": "BPR"}


def percent(share: float | None, sign: str = "+") -> str:
    if share is None:
        return "not known"
    return f"{share:{sign},.{0 if abs(share) >= 1 else 1}%}".replace("-", "−")


def change_in_words(change: Change) -> str:
    if change.low is None:
        return percent(change.estimate)
    return f"{percent(change.estimate)} (95% interval {percent(change.low)} to {percent(change.high)})"


def rule_name(arm: ArmResult) -> str:
    return arm.transform if arm.threshold is None else f"{arm.transform} ≥ {arm.threshold:g}"


def arm_name(arm: ArmResult) -> str:
    return f"{rule_name(arm)} with {arm.model}"


def worth_in_words(worth: list[Worth]) -> str:
    levels = (f"{one.rating:.0f}" if abs(one.rating) >= 100 else f"{one.rating:.3g}" for one in worth)
    pairs = (f"{level} → {round(one.weight, 2) + 0.0:g}" for level, one in zip(levels, worth, strict=True))
    return ", ".join(pairs).replace("-", "−")


def model_label(model: str) -> str:
    """Within a sentence, where "ease" would read as a word."""
    return _MODEL_LABELS.get(model, f"the model {model}")


def some_of(names: list[str]) -> str:
    if len(names) > _MOST_NAMED + 1:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more"]
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"


def edges_in_words(arm: ArmResult) -> list[str]:
    """The settings that a search left at an end of their range, with how often."""
    folds = len(arm.by_fold)
    return [f"{key} (in {arm.folds_on_edge[key]} of {folds} folds)" if folds > 1 else key for key in arm.on_edge]
