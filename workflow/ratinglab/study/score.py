"""How a saved recommender did on the events after its training, scored as a study scores one window."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.durations import DAY, in_words, spell_moment
from ratinglab.data.folds import SERVED, Serve, Split
from ratinglab.data.ratings import Floats
from ratinglab.data.readers.columns import GAIN
from ratinglab.data.readers.later import Options
from ratinglab.data.scale import DeclaredScale
from ratinglab.data.splitters.windows import Untestable, Windows
from ratinglab.data.target import EVERY_KIND
from ratinglab.errors import RatinglabError
from ratinglab.evaluation.arm import Arm, Search
from ratinglab.evaluation.backtest import Backtest, EarlierSteps, Scoring
from ratinglab.evaluation.lookup import find_metric, find_model, find_transform
from ratinglab.evaluation.metrics import Metric, Ndcg, Rmse
from ratinglab.evaluation.protocols import Evaluator, Predictions
from ratinglab.recommender.histories import parsed_log
from ratinglab.recommender.ids import ItemIds
from ratinglab.recommender.lists import NO_ITEM, Lists
from ratinglab.recommender.queries import ParsedLog
from ratinglab.recommender.trained import Trained
from ratinglab.study.recipe import Forecast, RecipeFile
from ratinglab.study.serving import threads_for
from ratinglab.study.statistics import FEWEST_USERS
from ratinglab.threads import Memo

_SIMPLE_LISTS = ("trending", "own-items", "popularity")


@dataclass(frozen=True)
class Score:
    metric: str  # its key, such as ndcg@10
    value: float
    cases: int  # users with a history and a relevant item
    baselines: dict[str, float]  # each simple list's value on the same cases
    behind: list[str]  # the simple lists that did better, by over two standard errors
    start: str  # the end of training, in UTC
    end: str
    days: float
    serve: Serve
    forecast: Forecast | None
    is_renewed: bool = False  # in the study, but neither here nor in the forecast

    def lines(self) -> list[str]:
        served = SERVED[self.serve]
        lists = ", ".join(f"{name} {value:.4f}" for name, value in self.baselines.items())
        return [
            f"{self.metric} is {self.value:.4f} on {self.cases:,} cases, served {served} in the {in_words(self.days)} "
            f"from {self.start[:10]} to {self.end[:10]}.",
            f"Simple lists on the same cases: {lists}.",
            self._forecast_in_words(),
            self._advice(),
        ]

    def _forecast_in_words(self) -> str:
        if (forecast := self.forecast) is None:
            return "The recipe holds no forecast for this metric."
        folds = (
            "folds, which were no forecast," if forecast.horizon is None else f"windows of {in_words(forecast.horizon)}"
        )
        spread = "" if forecast.low is None else f" Its {folds} ran from {forecast.low:.4f} to {forecast.high:.4f}."
        stale = ", like this test without `update`" if self.is_renewed else ""
        return f"The study measured {forecast.value:.4f}{stale}.{spread}"

    def _advice(self) -> str:
        if self.cases < FEWEST_USERS:
            return "These are too few cases to judge by. Score again when more events have come."
        if self.behind:
            return f"The list {self.behind[0]} did clearly better. If a new model does no better, run `compare` again."
        return "No simple list did clearly better."


def reading_of(trained: Trained) -> Options:
    """The options that it was trained with, and the column by which the study weighed a hit."""
    options, gain = trained.recipe["reading"], trained.recipe.get("gain_column")
    return options | ({"columns": [*options.get("columns", []), f"{GAIN}={gain}"]} if gain else {})


def score_of(trained: Trained, dataset: Dataset, warn: Callable[[str], None]) -> Score:
    """`dataset` has the events before the end of training too: they are the users' histories."""
    recipe, dataset = RecipeFile.checked(trained.recipe, "The recommender's recipe"), dataset.without_test_file()
    parsed_log(dataset, trained.form, trained.ids, None, warn)  # refuses ids that are spelled otherwise
    if recipe.gain_column and GAIN not in dataset.columns:
        warn(f"The study weighed each hit by the column {recipe.gain_column!r}. Without it, all hits count alike.")
        recipe = recipe.model_copy(update={"gain_column": "", "forecast": None})
    scale, metric = recipe.scale, _metric_of(recipe)
    if not scale.counts:
        dataset = replace(dataset, declared=DeclaredScale((scale.low, scale.high), scale.like))
    split = _later_window(trained, recipe, dataset)
    backtest = partial(Backtest, dataset, split.folds, recipe.seed, threads_for(dataset), target=split.target)

    def values(run: Backtest, model: str, search: Search | None) -> Floats:
        [result] = run.run(Arm(find_transform("none"), find_model(model), metric, search), Scoring([metric.top]))
        return result.scores["fair"].by_user[metric.key]

    ours = values(backtest(earlier=EarlierSteps(predictions=partial(_saved_lists, trained))), "trending", None)
    is_case, simple = ~np.isnan(ours), backtest(memo=Memo(), lead_in=split.lead_in)
    names = [name for name in _SIMPLE_LISTS if not (find_model(name).lists_own_items and recipe.exclude == "seen")]
    theirs = {name: values(simple, name, Search() if split.lead_in else None)[is_case] for name in names}
    gains = {name: (one - ours[is_case]) * (-1 if metric.lower_is_better else 1) for name, one in theirs.items()}
    assert dataset.times is not None and trained.seen_until is not None
    last = float(dataset.times.max())
    return Score(
        metric=metric.key,
        value=float(ours[is_case].mean()),
        cases=int(np.count_nonzero(is_case)),
        baselines={name: float(one.mean()) for name, one in theirs.items()},
        behind=[name for name, gain in gains.items() if gain.mean() > 2 * gain.std() / np.sqrt(len(gain))],
        start=spell_moment(trained.seen_until, with_clock=True),
        end=spell_moment(last, with_clock=True),
        days=(last - trained.seen_until) / DAY,
        serve=recipe.serve or "batch",
        forecast=recipe.forecast if recipe.forecast and recipe.forecast.metric == metric.key else None,
        is_renewed=bool(recipe.refresh),
    )


def _metric_of(recipe: RecipeFile) -> Metric:
    """The study's, if it is a built-in that scores lists. A recipe must not name code to run."""
    key = recipe.forecast.metric if recipe.forecast else ""
    with suppress(RatinglabError):
        if ":" not in key and not isinstance(metric := find_metric(key), Rmse) and not metric.rated_only:
            return metric
    return Ndcg()


def _later_window(trained: Trained, recipe: RecipeFile, dataset: Dataset) -> Split:
    if (latest := trained.seen_until) is None:
        raise RatinglabError("This model was trained without times, so no event is known to come after its training.")
    if (times := dataset.times) is None:
        raise RatinglabError(f"`score` needs times. {dataset.why_no_times}")
    until = f"The model has taken in events until {spell_moment(latest, with_clock=True)}"
    if not (is_later := times > latest).any():
        raise RatinglabError(f"{until}, and this log has none later. Score an older model, or a newer log.")
    if is_later.all():
        raise RatinglabError(f"{until}, and this log has none of those. Give the whole log: they are the histories.")
    start, end = (latest + float(times[is_later].min())) / 2, float(times.max()) + 1
    windows = Windows(horizon=(end - start) / DAY, windows=1, until=end, serve=recipe.serve or "batch")
    present = {kind.casefold() for kind in dataset.kind_names()}
    kinds = [kind for kind in recipe.target if kind.casefold() in present] or recipe.target or [EVERY_KIND]
    try:
        return windows.split(
            dataset, recipe.seed, 1, replace(recipe.wanted(), kinds=tuple(kinds), gain=recipe.gain_column)
        )
    except Untestable:
        raise RatinglabError(
            f"{until}. Since then, no user with a history has met an item that their list should have held. "
            "Score again when more events have come."
        ) from None


def _saved_lists(trained: Trained, evaluator: Evaluator) -> Predictions:
    """The very lists that the recommender serves, in the codes of the log."""
    holdout, truth = evaluator.holdout, evaluator.truth
    each = []
    for one in holdout.histories:
        history, codes = parsed_log(one.log, trained.form, trained.history_ids, None, lambda _: None)
        each.append(trained.recommend_all(ParsedLog(replace(history, now=one.now), codes), truth.length, None).lists)
    items, scores = (
        np.vstack(side)[truth.moments] for side in zip(*((one.items, one.scores) for one in each), strict=True)
    )
    codes = np.append(ItemIds(holdout.history.log.item_ids).codes_of(trained.ids.texts), NO_ITEM).astype(np.int32)
    lists = Lists.empty(len(items), truth.length)  # the model may know fewer items than a list holds
    lists.items[:, : items.shape[1]], lists.scores[:, : items.shape[1]] = codes[items], scores
    return Predictions(holdout, lists, np.full(len(evaluator.test), np.nan, dtype=np.float32), -np.inf)
