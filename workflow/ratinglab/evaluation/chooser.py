"""Which rows choose the settings for each fold of one arm."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from weakref import WeakSet

import numpy as np

from ratinglab.components import Undefined
from ratinglab.data.fading import half_lives, trending
from ratinglab.data.folds import Fold
from ratinglab.data.ratings import Floats
from ratinglab.data.splitters.windows import have_enough_cases, validation_windows
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.attempts import Candidate, HoldoutTrials
from ratinglab.evaluation.large_logs import is_large, is_searched_on_sample
from ratinglab.evaluation.memo import Memo
from ratinglab.evaluation.metrics.lists import Ndcg
from ratinglab.evaluation.protocols import Evaluator
from ratinglab.evaluation.search import Choice, Searcher, first_trial, rule_starts
from ratinglab.models.base import Diverged, Size, from_item_scores
from ratinglab.transforms.parts import Situation


class Chooser:
    """A window's settings are chosen on earlier windows, and any other fold's on its validation rows."""

    def __init__(self, arm: Arm, evaluator: Callable[[Fold, bool], Evaluator], memo: Memo, folds: list[Fold]) -> None:
        """`folds` begin with the windows that come before the test."""
        self._arm, self._evaluator, self._memo, self._folds = arm, evaluator, memo, folds
        self._trials: dict[tuple[int, bool], HoldoutTrials] = {}
        self._alive = WeakSet[HoldoutTrials]()  # weak, since a circle of references would keep their fits
        self._choices: dict[int, Choice] = {}
        self._trends: dict[tuple[int, float | None], Floats] = {}

    def choice(self, fold: Fold) -> Choice:
        if not self._arm.is_searched():
            return Choice()
        if fold.searched_on not in self._choices:
            is_later = fold.window is not None and bool(self._choices)
            holdouts = self._validation(fold) if is_later else self._for_whole_search(fold)
            if not holdouts:
                return self._unsearched(fold)
            holdout = holdouts[0].evaluator.holdout
            situation = Situation(holdout.target, holdout.is_forecast, self.trend_half_life(fold))
            if not is_later:
                self._arm = replace(self._arm, size=Size.of(self._evaluator(fold, False).train))
            searcher = Searcher(self._arm, holdouts, situation)
            self._choices[fold.searched_on] = self._onward(searcher, fold) if is_later else searcher.afresh()
            for one in holdouts:  # but the latest windows' fits may serve the next search
                if fold.window is None or not self._choices[fold.searched_on].parts or one is holdouts[-1]:
                    one.release()
        return self._choices[fold.searched_on]

    def validation_values(self, fold: Fold, choice: Choice) -> Floats:
        """What the first window's choice scored on each validation case. They are the same cases in every arm."""
        chosen, values = Candidate(choice.of_transform, choice.of_model), [np.empty(0)]
        for one in self._for_whole_search(fold):
            try:
                values.append(one.values(chosen))
            except (Diverged, Undefined):
                return np.empty(0)
            if not choice.parts:
                one.release()
        return np.concatenate(values)

    def _onward(self, searcher: Searcher, fold: Fold) -> Choice:
        """A refit is the costly kind of trial, so it waits until the windows tested so far have doubled."""
        searched = list(self._choices)
        may_refit = len(searched) > 1 and len(searched).bit_count() == 1 and not is_large(fold)
        first = next(one for one in self._folds if one.index == searched[0])
        may_tune = not have_enough_cases(self._windows_before(first))
        return searcher.onward(self._choices[searched[-1]], may_refit, may_tune)

    def on_test(self, fold: Fold) -> HoldoutTrials:
        """A window's trials are kept, since it will help to choose the settings of the next."""
        if fold.window is None:
            self._trials.clear()
        return self._on(fold, for_search=False)

    def trend_half_life(self, fold: Fold) -> float | None:
        """The trending list's best. A user who cannot be ranked for gets that list, and a blend starts from it."""
        if not self._arm.model.ranks_only() or (fold.window is None and not self._arm.searches_rule()):
            return None
        evaluators = [one.evaluator for one in self._validation(fold)]
        if not evaluators or not evaluators[0].holdout.is_forecast:
            return None
        ladder = [None, *reversed(half_lives(evaluators[0].holdout.past.log))]
        return max(ladder, key=lambda days: sum(np.nansum(self._trend_values(one, days)) for one in evaluators))

    def _trend_values(self, evaluator: Evaluator, half_life: float | None) -> Floats:
        def score() -> Floats:
            lists = from_item_scores(trending(evaluator.holdout.past.log, half_life))
            return evaluator.list_values(lists, Ndcg(top=self._arm.metric.top))

        if (key := (evaluator.context.repeat, half_life)) not in self._trends:
            self._trends[key] = self._memo.get(lambda: (evaluator, "trend", half_life, self._arm.metric.top), score)
        return self._trends[key]

    def _for_whole_search(self, fold: Fold) -> list[HoldoutTrials]:
        return self._validation(fold, is_searched_on_sample(self._arm.model, self._windows_before(fold)))

    def _validation(self, fold: Fold, on_sample: bool = False) -> list[HoldoutTrials]:
        if fold.window is None:
            return [self._on(next((one for one in self._folds if one.index == fold.searched_on), fold), True)]
        windows = self._windows_before(fold)
        wanted = {one.index for one in (*windows, fold)}
        self._trials = {key: trials for key, trials in self._trials.items() if key[0] in wanted}
        holdouts = []
        for window in windows:
            with suppress(Undefined):  # a sample of users may have nobody in it
                holdouts.append(self._on(window, for_search=on_sample))
        return holdouts

    def _windows_before(self, fold: Fold) -> list[Fold]:
        start = fold.window.start if fold.window else -np.inf
        return validation_windows([one for one in self._folds if one.window and one.window.end <= start])

    def _on(self, fold: Fold, for_search: bool) -> HoldoutTrials:
        if (key := (fold.index, for_search)) not in self._trials:
            evaluator = self._evaluator(fold, for_search)
            self._trials[key] = HoldoutTrials(self._arm, evaluator, self._memo, beside=self._alive)
            self._alive.add(self._trials[key])
        return self._trials[key]

    def _unsearched(self, fold: Fold) -> Choice:
        """With no earlier window to choose on, the search's first trial stands."""
        arm, trials = self._arm, self.on_test(fold)
        holdout = trials.evaluator.holdout
        rule = rule_starts(arm, holdout.past, Situation(holdout.target, holdout.is_forecast))[0]
        starts = arm.listed() or (arm.model.starts(holdout.past) if arm.model_space() else [])
        return Choice(rule, starts[0] if starts else first_trial(arm, trials, rule))
