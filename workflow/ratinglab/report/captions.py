"""The heading, the caption and the alt text of each figure of the data and of a comparison."""

from ratinglab.report.answer.highlights import challengers, examined, threshold_arms, threshold_searches, weighed
from ratinglab.report.answer.phrases import arm_name, change_in_words, worth_in_words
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
        "How items are rated",
        "Each item's mean, and how much its users disagree (the standard deviation), as in Figure 2 of Bobadilla and "
        "others (2010). An item with one row has a deviation of 0.",
        "Two histograms, which count the items at each mean and at each standard deviation.",
    ),
    "worth": (
        "What each value is worth",
        "Each bar is the weight that the model is given for that value, on average over the training rows.",
        "Bar chart of the weight of each value.",
    ),
    "intervals": (
        "What each rule changes",
        "A line that crosses 0 shows neither a gain nor a loss. The intervals allow for chance in both the users and "
        "the folds, and for trying many rules at once.",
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
        "Users are grouped by how many training rows they have and, where there is a scale, by how much of it they "
        "use. A user can be in other groups in other folds. Take a difference between groups as a hint to look into, "
        "not as a finding.",
        "Dot chart of a rule's change for each group of users, with its interval.",
    ),
} | PAPER_CAPTIONS


def figure_id(dataset: str, name: str) -> str:
    return f"{dataset}-{name}"


def captioned(dataset: str, name: str, picture: Picture, comparison: JudgedStudy | None = None) -> Figure:
    """With a comparison, the alt text gives what the figure shows of it."""
    heading, caption, alt = _CAPTIONS[name]
    if comparison:
        alt = f"{alt} {_shown(name, comparison)}"
        if name == "worth" and not comparison.recipe.scale.counts:
            heading, caption = (text.replace("value", "rating") for text in (heading, caption))
        if name == "threshold_sweep" and not threshold_arms(comparison.decision):
            caption += " The dotted line was used to choose, so it proves nothing: only the upright bar is a test."
    return Figure(figure_id(dataset, name), heading, caption, alt.strip(), picture)


def _shown(name: str, comparison: JudgedStudy) -> str:
    decision = comparison.decision
    if name == "worth":
        return " ".join(f"{role}, {arm_name(arm)}: {worth_in_words(arm.worth)}." for role, arm in weighed(decision))
    arms: dict[str, list[ArmResult]] = {
        "intervals": challengers(decision)[:3],
        "threshold_sweep": threshold_arms(decision) or [search.arm for search in threshold_searches(decision)],
        "who_gains": [arm for _, arm in examined(comparison)],
    }
    return " ".join(
        f"{arm_name(arm)} is {arm.change.verdict}, at {change_in_words(arm.change)}." for arm in arms.get(name, [])
    )
