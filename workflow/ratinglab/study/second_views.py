"""Other ways to score the same lists. They never decide, and are mentioned only where they disagree."""

from ratinglab.study.comparison import ArmResult, Disagreement
from ratinglab.study.pool import Pool
from ratinglab.study.statistics import Verdict

_MEANINGS = {
    "": "relevant means a rating that reaches the like threshold",
    "_own_mean": "relevant means a rating at or above the user's own mean",
    "_graded": "relevance is graded by the rating",
}
_OWN_ITEMS = "only each user's own held-out items are ranked, so that guessing what they will try earns nothing"
_DISLIKES = "you count the lists that hold an item which the user went on to rate low"


def disagreements(pool: Pool, advised: ArmResult, arms: list[ArmResult]) -> list[Disagreement]:
    """Where the advised change is shown to do harm or, if the advice is to change nothing, some change to help."""
    of_model = {arm.cell: arm for arm in arms if arm.model == advised.model and not arm.is_control and not arm.same_as}
    cells, found = [cell for cell in pool.arms if cell.info.name in of_model], []
    for metric, view in _views(pool).items():
        changes = pool.changes(metric, cells)
        if advised.change.verdict is Verdict.REFERENCE:
            against = [name for name, change in changes.items() if change.verdict is Verdict.BETTER]
        else:
            against = [
                name for name, change in changes.items() if name == advised.cell and change.verdict is Verdict.WORSE
            ]
        if against:  # the first is the one that costs least under the primary metric
            name = next(name for name in of_model if name in against)
            found.append(Disagreement(view, metric, of_model[name], changes[name]))
    return found


def _views(pool: Pool) -> dict[str, str]:
    measure = pool.measure
    if measure.top is None:
        return {}
    stem = measure.key.partition("@")[0].removesuffix("_own_mean").removesuffix("_graded")
    views = {f"{stem}{meaning}@{measure.top}": words for meaning, words in _MEANINGS.items()}
    views |= {f"ndcg_rated@{measure.top}": _OWN_ITEMS, f"disliked@{measure.top}": _DISLIKES}
    return {metric: words for metric, words in views.items() if metric != measure.key}
