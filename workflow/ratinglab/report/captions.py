"""The heading, the caption and the alt text of each figure of the data and of a comparison."""

from ratinglab.data.durations import in_words
from ratinglab.report.answer.highlights import (
    challengers,
    half_lives_of,
    kind_weights,
    threshold_arms,
    threshold_searches,
    used_parts,
    weighed,
)
from ratinglab.report.answer.phrases import arm_name, change_in_words, worth_in_words
from ratinglab.report.answer.vocabulary import has_kinds, part_label
from ratinglab.report.blocks import Figure, Picture
from ratinglab.report.papers.figures.captions import CAPTIONS as PAPER_CAPTIONS
from ratinglab.study.comparison import ArmResult, JudgedStudy

_CAPTIONS = {
    "vote_distribution": (
        "How often each value is given",
        "The share of each value among all rows, as in Figure 1 of Bobadilla and others (2010).",
        "Bar chart of the share of rows that have each value, from the lowest value to the highest.",
    ),
    "item_statistics": (
        "The items' values",
        "Each item's mean, and how much its users disagree (the standard deviation), as in Figure 2 of Bobadilla and "
        "others (2010). An item with one row has a deviation of 0.",
        "Two histograms, which count the items at each mean and at each standard deviation.",
    ),
    "worth": (
        "What each value is worth",
        "Each bar is the weight that the model is given for that value, on average over the training rows.",
        "Bar chart of the weight of each value.",
    ),
    "kinds": (
        "What each kind of event is worth",
        "A user's events on one item are summed with these weights. Rings far from their bar mean that the weight "
        "was unsteady, so read it loosely.",
        "Bar chart of the weight of each kind of event.",
    ),
    "fading": (
        "How the past fades",
        "Each curve shows how much still counts of what a user did, as it gets older.",
        "Curves of the weight that is left at each age.",
    ),
    "parts": (
        "What each part adds",
        "Each part was taken away in turn, with the rest left as it was. Parts can stand in for each other, so these "
        "do not add up. A part that never earned its place is left out.",
        "Dot chart of what each part of the learned rule adds, with its interval.",
    ),
    "windows": (
        "The score in each window",
        "Some periods are easier than others for every list. A lead that holds in each window is more likely to last.",
        "Line chart of the score of the advice, today's way and the simple lists in each window, as in the next table.",
    ),
    "intervals": (
        "What each rule changes",
        "A line that crosses 0 shows neither a gain nor a loss. The intervals allow for chance and for trying many "
        "rules at once.",
        "Dot chart of each rule's change from the reference, with its interval and verdict.",
    ),
    "threshold_sweep": (
        "The threshold for training",
        "The model is trained on the values at or above each threshold. What counts as relevant in the test does not "
        "move.",
        "Chart of the change in score at each threshold.",
    ),
    "who_gains": (
        "Who gains and who loses",
        "Users are grouped by their history, as the model was given it. Take a difference between groups as a hint "
        "to look into, not as a finding.",
        "Dot chart of a rule's change for each group of users, with its interval.",
    ),
} | PAPER_CAPTIONS


def figure_id(dataset: str, name: str) -> str:
    return f"{dataset}-{name}"


def captioned(dataset: str, name: str, picture: Picture, comparison: JudgedStudy | None = None) -> Figure:
    """With a comparison, the alt text gives what the figure shows of it."""
    heading, caption, alt = _CAPTIONS["kinds" if name == "worth" and comparison and has_kinds(comparison) else name]
    if comparison:
        alt = f"{alt} {_shown(name, comparison)}"
        if name == "worth" and not comparison.recipe.scale.counts:
            heading, caption = (text.replace("value", "rating") for text in (heading, caption))
        if name == "threshold_sweep" and not threshold_arms(comparison.decision):
            caption += " The dotted line was used to choose, so it proves nothing: only the upright bar is a test."
    return Figure(figure_id(dataset, name), heading, caption, alt.strip(), picture)


def _shown(name: str, comparison: JudgedStudy) -> str:
    decision = comparison.decision
    if name == "worth" and (weights := kind_weights(comparison)):
        return " ".join(f"{kind}: {weight:.2g}." for kind, weight in weights[-1].items())
    if name == "fading":
        return " ".join(f"{where}: half after {in_words(days)}." for where, days in half_lives_of(decision).items())
    if name == "parts":
        return " ".join(
            f"{part_label(one.name, comparison)}: {change_in_words(one.adds)}." for one in used_parts(decision)
        )
    if name == "who_gains":
        return f"For all users, {change_in_words(decision.over_today)}." if decision.over_today else ""
    if name == "worth":
        return " ".join(f"{role}, {arm_name(arm)}: {worth_in_words(arm.worth)}." for role, arm in weighed(decision))
    arms: dict[str, list[ArmResult]] = {
        "intervals": challengers(decision)[:3],
        "threshold_sweep": threshold_arms(decision) or [search.arm for search in threshold_searches(decision)],
    }
    return " ".join(
        f"{arm_name(arm)} is {arm.change.verdict}, at {change_in_words(arm.change)}." for arm in arms.get(name, [])
    )
