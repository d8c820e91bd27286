"""Comparisons with made-up scores."""

from dataclasses import replace

from ratinglab.data.scale import Scale
from ratinglab.evaluation.records import Measure
from ratinglab.study.across import Studied
from ratinglab.study.comparison import ArmResult, Change, Decision, JudgedStudy, Outcome
from ratinglab.study.recipe import RecipeFile
from ratinglab.study.statistics import Interval, Verdict

NDCG = Measure("ndcg@10", "nDCG@10", "", top=10)
RMSE = Measure("rmse", "RMSE", "", lower_is_better=True)
STARS = Scale(1, 5, 4)


def arms_of(scores, model="ease", measure=NDCG, width=0.05):
    """`scores` are by transform. Each interval reaches `width` to either side."""
    arms = []
    for transform, value in scores.items():
        share = value / scores["none"] - 1
        ends = share, share - width, share + width
        change = Change(*ends, Interval(*ends).verdict(0.01, measure.lower_is_better))
        arms.append(
            ArmResult(transform, model, value, Change(0, 0, 0, Verdict.REFERENCE) if transform == "none" else change)
        )
    return arms


def decision_of(arms, measure=NDCG, outcome=Outcome.KEEP):
    return Decision(measure, outcome, "none", arms[0], arms)


def studied(name, scores, measure=NDCG, outcome=Outcome.KEEP, skipped=None, twins=None, **facts):
    arms = scores if isinstance(scores, list) else arms_of(scores, measure=measure)
    arms = [replace(arm, same_as=(twins or {}).get(arm.transform, "")) for arm in arms]
    decision, recipe = decision_of(arms, measure, outcome), RecipeFile.untested(STARS)
    comparison = JudgedStudy(
        name, "s", "kfold", "a fifth is held out", 5, 0.01, decision, None, recipe, {}, skipped or {}, []
    )
    return Studied(comparison, **{"title": name} | facts)
