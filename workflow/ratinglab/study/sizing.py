"""What a study may take in time and memory, and what `compare` decides from a dataset's size and times."""

import timeit
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.durations import spell_moment
from ratinglab.data.folds import Dependence, Split, Window
from ratinglab.data.splitters.base import Splitter
from ratinglab.data.splitters.windows import Untestable
from ratinglab.data.target import Target
from ratinglab.errors import RatinglabError
from ratinglab.evaluation import large_logs
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.large_logs import LARGE_LOG, SEARCHED_CASES, SEARCHED_EVENTS
from ratinglab.evaluation.logged import LoggedLists, ShownLists
from ratinglab.evaluation.lookup import find_splitter
from ratinglab.evaluation.search import model_budget
from ratinglab.machine import reserve_for_data
from ratinglab.models.base import Model, Size
from ratinglab.study.plan import Setup
from ratinglab.study.spec import DEFAULT, HoldoutOptions, Study
from ratinglab.study.statistics import FEWEST_USERS

_BYTES_A_RATING = 72
_RULE_TRIALS_A_START = 7  # `learned` has three starts and about twenty such trials
_SECONDS_A_RANKED_LIST, _LISTS_AN_EVENT, _MOST_LISTS = 1e-3, 0.07, 40_000
_SHUFFLE_SECONDS = 0.0005  # on the core for which models state their seconds
_SAMPLE, _QUICK_SAMPLE = 20_000, 5_000  # users that are scored
_WITHOUT_WINDOWS = "For a test that is no forecast, give `--split kfold` and no option of the windows."
_EVENTS_A_VISIT, _LONGEST_VISIT = 12, 6 * 3600  # the most of a typical one, and seconds
_QUICK_MODEL, _QUICK_BUDGET = "ease", 4


def cell_seconds(arm: Arm, size: Size, splitter: Splitter, repeats: int, scored_users: int | None = None) -> float:
    """On one core of a middling machine."""
    repeats = 1 if splitter.uses_test_file and not arm.model.is_random else repeats  # the others would be the same
    tested = repeats * _fit_and_lists(arm.model, size, scored_users)
    if arm.transform.learns_ranking() and splitter.dependence is not Dependence.PARTITION:  # there, it is rare
        tested += _SECONDS_A_RANKED_LIST * min(size.rows * _LISTS_AN_EVENT, _MOST_LISTS * repeats)
    return tested + search_seconds(arm, size, splitter, repeats, scored_users)


def cell_seconds_at_most(arm: Arm, size: Size, splitter: Splitter, repeats: int) -> float:
    """If the search goes to the most features, which on sparse data costs tens of times the usual."""
    features = replace(arm, size=size).model_space().get("features") if arm.model.users_source is None else None
    widest = arm.model.with_settings({"features": int(features.high)} if features else {})
    return cell_seconds(arm, size, splitter, repeats) * widest.seconds(size) / (arm.model.seconds(size) or 1)


def search_seconds(arm: Arm, size: Size, splitter: Splitter, repeats: int, scored_users: int | None = None) -> float:
    """A trial counts as part of a fit."""
    trials = model_budget(arm) if arm.is_searched() else 0
    if arm.searches_rule():
        starts = arm.transform.tuned_starts
        trials += (starts - 1) * trials // 2 + starts * _RULE_TRIALS_A_START
    searches = splitter.searches(repeats)
    if splitter.dependence is Dependence.PERIODS and size.rows >= LARGE_LOG and not arm.model.is_baseline:
        share = min(SEARCHED_EVENTS / size.rows, 1)  # a sample of users still meets most items
        size = Size(round(share * size.rows), round(share * size.users), round(share**0.2 * size.items))
        searches, scored_users = 1, SEARCHED_CASES
    return searches * trials * arm.model.trial_share * _fit_and_lists(arm.model, size, scored_users)


def _fit_and_lists(model: Model, size: Size, scored_users: int | None) -> float:
    return model.seconds(size) + min(size.users, scored_users or size.users) * model.list_seconds(size)


def slowness() -> float:
    """This machine's time for a task, over that of the middling one. Processors in use differ threefold."""
    rng, cards = np.random.default_rng(0), np.arange(2**12)  # few, so that memory plays no part
    return min(timeit.repeat(lambda: rng.shuffle(cards), number=10, repeat=100)) / _SHUFFLE_SECONDS


def cell_group(arm: Arm) -> str:
    """Cells of one group must not run side by side in one process."""
    return "" if arm.model.is_reentrant else "a user's model"


def data_bytes(size: Size) -> int:
    return size.rows * _BYTES_A_RATING


def cell_bytes(arm: Arm, size: Size, fits_held: int = 1) -> int:
    return data_bytes(size) + fits_held * arm.model.memory(size)


@dataclass(frozen=True)
class Sizing:
    study: dict[str, Any]  # the keys of a `Study`, but for its split
    split: Any
    repeats: int
    scored_users: int | None
    holdout: HoldoutOptions
    splitter: Splitter  # `split`, with the options of `holdout`
    made: Split
    warnings: list[str]
    target: Target
    lists: list[Model]  # other systems'

    @property
    def windows(self) -> list[Window]:
        return _windows_of(self.made)

    def setup(self, dataset: Dataset) -> Setup:
        return Setup(
            dataset.declared,
            exclude=self.target.exclude,
            is_forecast=self.splitter.is_forecast,
            has_values=dataset.declared.counts and bool(dataset.format.values),
            has_gain=bool(self.target.gain),
            lists=self.lists,
        )


def sized(
    dataset: Dataset,
    asked: Study,
    quick: bool,
    holdout: HoldoutOptions | None = None,
    seed: int = 0,
    lists: Mapping[str, Any] | None = None,
) -> Sizing:
    """`lists` has a path or a table for each name."""
    study = {key: getattr(asked, key) for key in Study.model_fields if key in asked.model_fields_set}
    size, holdout = Size.of(dataset.events), holdout or HoldoutOptions()
    reserve_for_data(data_bytes(size))
    warnings = list[str]()
    target, named = holdout.target_on(dataset), study.pop("split", None)
    if not named and not holdout.serve and not holdout.refresh and _are_visits(dataset):
        holdout = holdout.model_copy(update={"serve": "next"})
        otherwise = "`--split leave-one-out`" if dataset.times is None else "`--serve live`"
        otherwise = "`--split given`" if dataset.held_out is not None else otherwise
        warnings.append(
            f"These look like short visits, so each next step is tested. If they are not, give {otherwise}."
        )
    split = named or _usual_split(dataset, holdout)
    splitter, made = _checked_splitter(split, dataset, holdout), None
    if splitter.dependence is Dependence.PERIODS:
        try:
            made = splitter.split(dataset, seed, splitter.usual_folds(size.rows, quick), target)
            windows = _windows_of(made)
            if (cut := len(windows) + len(made.left_out)) < (holdout.windows or 0):
                warnings.append(f"So many events share their times that {cut} windows were cut, not {holdout.windows}.")
            if not named and not holdout.of_windows():
                _refuse_too_few_cases(windows, size)
        except Untestable as reason:
            if named or holdout.of_windows():
                raise RatinglabError(f"{reason} {_WITHOUT_WINDOWS}") from None
            warnings.append(f"{reason} So the split is kfold, which is no forecast.")
            split, splitter, made = "kfold", holdout.applied_to(find_splitter("kfold")), None
    is_default = asked.transforms == [DEFAULT]  # whoever adds a rule wants to see it beside all the others
    if size.rows >= (large_logs.RACED_LOG if is_default else large_logs.LARGE_LOG):
        study = {"drop_behind": True} | study
    if quick:
        study = {"models": ["biased-als" if asked.metric == "rmse" else _QUICK_MODEL], "budget": _QUICK_BUDGET} | study
    is_huge = size.rows >= large_logs.ONE_MODEL_LOG and study.get("drop_behind")
    if is_huge and "models" not in study and asked.metric != "rmse":
        study["models"] = [_QUICK_MODEL]
        warnings.append("On a log this large, EASE is the only model. To try the others too, give `--model default`.")
    sample = _QUICK_SAMPLE if quick else _SAMPLE
    repeats, scored = splitter.usual_folds(size.rows, quick), sample if size.users > sample else None
    made = made or splitter.split(dataset, seed, repeats, target)
    logged = [_logged(name, source, dataset, _windows_of(made)) for name, source in (lists or {}).items()]
    return Sizing(study, split, repeats, scored, holdout, splitter, made, warnings, target, logged)


def _windows_of(split: Split) -> list[Window]:
    return [fold.window for fold in split.folds if fold.window]


def _logged(name: str, source: Any, dataset: Dataset, windows: list[Window]) -> Model:
    shown = ShownLists.read(name, source)
    shown.refuse_other_ids(dataset)
    if windows and (first := float(shown.times.min())) > windows[-1].end:
        raise RatinglabError(
            f"The lists {name!r} begin at {spell_moment(first, True)}, after the last window. A case is scored on a "
            "list that was made before it."
        )
    return LoggedLists.of(shown)


def _usual_split(dataset: Dataset, holdout: HoldoutOptions) -> str:
    if dataset.held_out is not None:
        return "given"
    if "time" in dataset.readings[0]["columns"] or holdout.needs_windows():
        return "windows"
    return "sessions" if holdout.serve == "next" else "leave-one-out" if dataset.is_ordered else "kfold"


def _are_visits(dataset: Dataset) -> bool:
    """Users have few events, mostly one at a time, and with times nine in ten of them never come back."""
    events, times = dataset.events, dataset.times
    counts = events.user_counts()
    if not dataset.declared.counts or not dataset.is_ordered or np.median(counts[counts > 0]) > _EVENTS_A_VISIT:
        return False
    steps = 1 + events.reduce_by_user(np.maximum, dataset.steps_back, empty=-1)
    if np.count_nonzero(steps > 1) < FEWEST_USERS or steps.sum() < 0.8 * len(events):
        return False
    if times is None:
        return True
    spans = events.reduce_by_user(np.maximum, times, empty=0) - events.reduce_by_user(np.minimum, times, empty=0)
    return bool(np.quantile(spans[steps > 1], 0.9) < min(_LONGEST_VISIT, np.ptp(times) / 10))


def _checked_splitter(split: Any, dataset: Dataset, holdout: HoldoutOptions) -> Splitter:
    plain = find_splitter(split)
    if dataset.held_out is not None and not plain.uses_test_file:
        raise RatinglabError("A test file is the split. Leave out --split, or the test file.")
    splitter = holdout.checked_for(plain)
    splitter.check_times(dataset)
    return splitter


def _refuse_too_few_cases(windows: list[Window], size: Size) -> None:
    if (cases := sum(window.cases for window in windows)) < FEWEST_USERS <= size.users:
        raise Untestable(f"The times give too little order: the latest windows hold only {cases} cases.")
