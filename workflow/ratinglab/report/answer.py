"""The comparison's result in plain words, and the command that applies it."""

import math
import shlex
from dataclasses import dataclass, field
from typing import Any

from ratinglab.data.options import ReadOptions
from ratinglab.evaluation.statistics import FEWEST_USERS
from ratinglab.report.labels import arm_name, metric_meaning, metric_name
from ratinglab.report.run_results import DatasetResults
from ratinglab.report.table_names import table_kinds

_CONTROL = "random-drop"
_IN_WORDS = {
    "wcc": "keep what is at or above each user's own mean",
    "threshold": "keep what reaches a fixed threshold",
    "binarize": "count what reaches the threshold as a like, and the rest as a dislike",
    "presence": "count every interaction as a like, whatever its value",
    "wcc-binarize": "count what reaches each user's own mean as a like, and the rest as a dislike",
    "wcc-zero": "keep what reaches each user's own mean, and count the rest as a dislike",
    "wcc-shrunk": "keep what reaches each user's mean, pulled toward everyone's",
    "zscore": "standardise each user's values",
    "percentile": "replace each value by its rank among the user's own",
    "log": "take the logarithm of each count",
}
_MEANINGS = {
    "relevant = liked": "if relevant means liked",
    "relevant = own mean or above": "if relevant means the user's own mean or above",
    "graded by rating": "if relevance is graded by rating",
}
_TOO_LITTLE = (
    "With so little data, this study cannot decide.",
    f"There is too little data: a verdict needs {FEWEST_USERS} users with held-out likes, and two repeats.",
)


@dataclass(frozen=True)
class Answer:
    headline: str
    details: list[str]
    commands: list[str] = field(default_factory=list)


def answer_for(data: DatasetResults, file: str | None = None) -> Answer | None:
    """`file` is how the commands should name the ratings. There is no answer without a comparison study."""
    studies = [name for name, study in data.studies.items() if "comparison" in table_kinds(study.get("figures", []))]
    if not studies:
        return None
    verdicts = data.comparison(studies[0])
    ranking = verdicts[(verdicts["grid"] == "ranking") & verdicts["reference"].notna()]
    if len(ranking) and ranking["cell"].nunique() == 1:
        return Answer("It makes no difference: every transform gives the same training data.", [])
    if ranking["low"].isna().all():
        return Answer(_TOO_LITTLE[0], [_TOO_LITTLE[1]])
    headline, details, pick = _for_lists(_distinct_meanings(ranking))
    same = data.entry.get("same_arms", {}).get("ranking", {})
    if twins := [arm for arm, twin in same.items() if twin == pick.transform]:
        details.append(f"On this data, {pick.transform} is the same as {' and '.join(twins)}.")
    details += _for_ratings(verdicts[verdicts["grid"] == "rating"])
    details += _against_popularity(verdicts, pick)
    return Answer(headline, details, _commands(data, pick, file))


def _distinct_meanings(rows: Any) -> Any:
    """On thumbs, all meanings of relevant coincide, and one is enough to tell."""
    values = rows.groupby("metric", sort=False)["value"].agg(lambda scores: tuple(scores.round(6)))
    return rows[rows["metric"].isin(values.drop_duplicates().index)]


def _for_lists(rows: Any) -> tuple[str, list[str], Any]:
    """The headline, its reasons, and the row of the arm to use."""
    meanings = [group for _, group in rows.groupby("metric", sort=False)]
    first = meanings[0].sort_values("value", ascending=False, kind="stable")
    nothing = next(first[first["verdict"] == "reference"].itertuples())
    real = rows[rows["transform"] != _CONTROL]
    if not (real["verdict"] == "better").any():
        return (*_no_winner(real), nothing)

    details = [_best_under(group, rows["metric"]) for group in meanings]
    if len({group.loc[group["best"], "cell"].iloc[0] for group in meanings}) > 1:
        details.append("So the highest score changes hands with the meaning of relevant.")
    always_tied = real.groupby("cell")["tied_with_best"].all()
    ever_better = set(real.loc[real["verdict"] == "better", "cell"])
    ever_worse = set(real.loc[real["verdict"] == "worse", "cell"])
    for row in first.itertuples():
        if always_tied.get(row.cell) and row.cell in ever_better - ever_worse:
            if len(meanings) > 1 or not row.best:
                details.insert(0, _gain_of(rows[rows["cell"] == row.cell], rows["metric"]))
            return (
                f"For top-N lists, use {arm_name(row)}: {_IN_WORDS.get(row.transform, 'it scores best')}.",
                details,
                row,
            )
    winners = first[(first["verdict"] == "better") & (first["transform"] != _CONTROL)]
    pick = next(winners.itertuples(), nothing)
    if len(meanings) == 1:
        return f"For top-N lists, {arm_name(pick)} beats doing nothing.", details, pick
    details.append("The command below is for lists of items that reach the like threshold.")
    return "For top-N lists, it depends on what you call relevant.", details, pick


def _no_winner(rows: Any) -> tuple[str, list[str]]:
    others = rows[rows["verdict"] != "reference"]
    worse = list(dict.fromkeys(arm_name(row) for row in others[others["verdict"] == "worse"].itertuples()))
    details = [f"Worse than doing nothing: {', '.join(worse)}."] * bool(worse)
    undecided = others[others["verdict"] == "undecided"]
    if len(undecided):
        hopeful = next(undecided.sort_values("estimate", ascending=False).itertuples())
        details.insert(
            0, f"The most promising is {arm_name(hopeful)}, at {_change(hopeful)} in {metric_name(hopeful.metric)}."
        )
        return "For top-N lists, this data cannot decide: no transform is shown to beat doing nothing.", details
    if worse:
        return "For top-N lists, leave the ratings as they are: no transform helps.", details
    return "For top-N lists, it makes no difference.", details


def _change(row: Any) -> str:
    if not row.reference_value:
        return f"{row.estimate:+.3f}"
    estimate, low, high = (f"{value / row.reference_value:+.1%}" for value in (row.estimate, row.low, row.high))
    return (estimate if math.isnan(row.low) else f"{estimate} (interval {low} to {high})").replace("-", "−")


def _where(metric: str, metrics: Any) -> str:
    return f" {_MEANINGS[metric_meaning(metric)]}" if metrics.nunique() > 1 else ""


def _gain_of(rows: Any, metrics: Any) -> str:
    gains = "; ".join(_change(row) + _where(row.metric, metrics) for row in rows.itertuples())
    return f"Against doing nothing, {metric_name(rows['metric'].iloc[0])} changes by {gains}."


def _best_under(rows: Any, metrics: Any) -> str:
    best = next(rows[rows["best"]].itertuples())
    tied = [arm_name(row) for row in rows[rows["tied_with_best"] & ~rows["best"]].itertuples()]
    gain = "" if best.verdict == "reference" else f", at {_change(best)} in {metric_name(best.metric)}"
    company = f"Tied with it: {', '.join(tied)}" if tied else "No other is tied with it"
    return f"Best{_where(best.metric, metrics)}: {arm_name(best)}{gain}. {company}."


def _for_ratings(rows: Any) -> list[str]:
    if rows["low"].isna().all():
        return []
    better = rows[rows["verdict"] == "better"].sort_values("value")
    for row in better.itertuples():
        return [f"For predicting ratings, {arm_name(row)} lowers RMSE: {_change(row)}."]
    costs = [f" WCC changes RMSE by {_change(row)}." for row in rows[rows["transform"] == "wcc"].itertuples()]
    return ["For predicting ratings, no transform is shown to beat the ratings as they are." + "".join(costs)]


def _against_popularity(verdicts: Any, pick: Any) -> list[str]:
    baseline = verdicts[(verdicts["model"] == "popularity") & (verdicts["metric"] == pick.metric)]
    return [
        f"Plain popularity scores higher than that ranking model here ({value:.3f} against {pick.value:.3f})."
        for value in baseline["value"]
        if value > pick.value
    ]


def _commands(data: DatasetResults, pick: Any, file: str | None) -> list[str]:
    file = file or data.entry.get("path") or "RATINGS_FILE"
    reading = ReadOptions(**{key: data.entry[key] for key in ReadOptions.model_fields if key in data.entry})
    shared = [f"./{file}" if file.startswith("-") else file, *reading.as_flags(), "--transform", pick.transform]
    shared += [] if math.isnan(pick.threshold) else ["--threshold", f"{pick.threshold:.10g}"]
    chosen = "".join(data.tuning.loc[data.tuning["cell"] == pick.cell, "chosen"].mode().head(1))
    features = [] if math.isnan(pick.features) else [f"features={pick.features:.0f}"]
    settings = [word for setting in (*features, *pick.settings.split(), *chosen.split()) for word in ("--set", setting)]
    return [
        shlex.join(["ratinglab", "recommend", *shared, "--model", pick.model, *settings, "-o", "recommendations.csv"]),
        shlex.join(["ratinglab", "transform", *shared, "-o", "training.csv"]),
    ]
