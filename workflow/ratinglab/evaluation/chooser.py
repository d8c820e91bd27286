"""Which rows choose the settings for each fold of one arm."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from ratinglab.components import Undefined
from ratinglab.data.fading import half_lives, trending
from ratinglab.data.folds import Fold
from ratinglab.data.ratings import Floats
from ratinglab.data.splitters.windows import validation_windows
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.attempts import HoldoutTrials
from ratinglab.evaluation.memo import Memo
from ratinglab.evaluation.metrics.lists import Ndcg
from ratinglab.evaluation.protocols import Evaluator
from ratinglab.evaluation.search import Choice, Searcher, first_trial, rule_starts
from ratinglab.models.base import from_item_scores
from ratinglab.transforms.parts import Situation


class Chooser:
    """A window's settings are chosen on earlier windows, and any other fold's on its validation rows."""

    def __init__(self, arm: Arm, evaluator: Callable[[Fold, bool], Evaluator], memo: Memo, folds: list[Fold]) -> None:
        """`folds` begin with the windows that come before the test."""
        self._arm, self._evaluator, self._memo, self._folds = arm, evaluator, memo, folds
        self._trials: dict[tuple[int, bool], HoldoutTrials] = {}
        self._choices: dict[int, Choice] = {}
        self._trends: dict[tuple[int, float | None], Floats] = {}

    def choice(self, fold: Fold) -> Choice:
        if not self._arm.is_searched():
            return Choice()
        if fold.searched_on not in self._choices:
            holdouts = self._validation(fold)
            if not holdouts:
                return self._unsearched(fold)
            holdout = holdouts[0].evaluator.holdout
            situation = Situation(holdout.target, holdout.is_forecast, self.trend_half_life(fold))
            searcher, earlier = Searcher(self._arm, holdouts, situation), list(self._choices.values())
            # A refit is the costly kind of trial, so it waits until the windows tested so far have doubled.
            may_refit = len(earlier) > 1 and len(earlier).bit_count() == 1
            is_later = fold.window is not None and bool(earlier)
            self._choices[fold.searched_on] = searcher.onward(earlier[-1], may_refit) if is_later else searcher.afresh()
            for one in holdouts:  # but the latest windows' fits may serve the next search
                if fold.window is None or not self._choices[fold.searched_on].parts or one is holdouts[-1]:
                    one.release()
        return self._choices[fold.searched_on]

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

    def _validation(self, fold: Fold) -> list[HoldoutTrials]:
        if fold.window is None:
            return [self._on(next((one for one in self._folds if one.index == fold.searched_on), fold), True)]
        windows = validation_windows([one for one in self._folds if one.window and one.window.end <= fold.window.start])
        wanted = {one.index for one in (*windows, fold)}
        self._trials = {key: trials for key, trials in self._trials.items() if key[0] in wanted}
        holdouts = []
        for window in windows:
            with suppress(Undefined):  # a sample of users may have nobody in it
                holdouts.append(self._on(window, for_search=False))
        return holdouts

    def _on(self, fold: Fold, for_search: bool) -> HoldoutTrials:
        if (key := (fold.index, for_search)) not in self._trials:
            self._trials[key] = HoldoutTrials(self._arm, self._evaluator(fold, for_search), self._memo)
        return self._trials[key]

    def _unsearched(self, fold: Fold) -> Choice:
        """With no earlier window to choose on, the search's first trial stands."""
        arm, trials = self._arm, self.on_test(fold)
        holdout = trials.evaluator.holdout
        rule = rule_starts(arm, holdout.past, Situation(holdout.target, holdout.is_forecast))[0]
        starts = arm.listed() or (arm.model.starts(holdout.past) if arm.model_space() else [])
        return Choice(rule, starts[0] if starts else first_trial(arm, trials, rule))
