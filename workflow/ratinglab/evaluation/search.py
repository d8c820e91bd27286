"""Choosing an arm's settings on validation rows. Nothing here is given a test event.

A `Tuner` picks the holdouts for each fold, and starts a `Searcher` on them. That searches the model's settings with the
`Optimiser`, and a rule's dials with a `CoordinateSearch`. Both are scored by one `Objective`.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from weakref import WeakSet

import numpy as np

from ratinglab.components import Settings, Undefined
from ratinglab.data.durations import DAY
from ratinglab.data.fading import half_lives
from ratinglab.data.folds import Fold
from ratinglab.data.log import History
from ratinglab.data.ratings import Floats
from ratinglab.data.splitters.windows import have_enough_cases, validation_windows
from ratinglab.evaluation.arm import Arm, Search
from ratinglab.evaluation.large_logs import is_large, is_searched_on_sample, needs_sample
from ratinglab.evaluation.metrics import Ndcg, Rmse
from ratinglab.evaluation.optimiser import Optimiser
from ratinglab.evaluation.protocols import Evaluator
from ratinglab.evaluation.records import Attempt
from ratinglab.evaluation.reranking import trending_lists
from ratinglab.evaluation.trials import Candidate, Trials, declared_scale
from ratinglab.models.base import Diverged, Fitted, Size
from ratinglab.threads import Memo
from ratinglab.transforms.base import Dial, RulePart, Situation
from ratinglab.transforms.fixed_cutoff import Threshold
from ratinglab.transforms.plain import Log, Presence, Unchanged

# In standard errors of the gain: to switch a dial on, to move one that is on, and to keep a part.
_TO_ENTER, _TO_MOVE, _TO_STAY = 1.7, 0.7, 1.0
_TO_LEAVE, _TO_GO_FURTHER = 1.7, 1.0  # to leave the defaults, and to pass over a trial nearer the start
_LEAST_SHARE = 0.002  # of the score; a smaller gain is not worth a more complicated rule
_RULE_TRIALS_A_SETTING = 3
_SHORT_BUDGET = 4  # a search of no more trials is not taken up again in later windows
_SHORTEST_HALF_LIFE = 1 / 32  # of the time for which a simple list is served. Earlier windows may be far shorter
_PLAIN_RULES = (Unchanged(), Presence(), Log(), Threshold())
_CASES_FOR_A_MODEL, _WINDOWS_FOR_A_MODEL = 300, 2  # its settings change a score smoothly, so few cases show the way


@dataclass(frozen=True)
class Choice:
    """What a search chose, and what it tried."""

    of_transform: Settings = field(default_factory=dict)
    of_model: Settings = field(default_factory=dict)
    on_edge: list[str] = field(default_factory=list)  # settings at an end of their range, so a better may lie beyond
    attempts: list[Attempt] = field(default_factory=list)
    parts: list[RulePart] = field(default_factory=list)  # of the rule, which the search could turn


@dataclass(frozen=True)
class Validation:
    """What a choice scored on the rows that chose it. Nothing, if there are none or it could not be fitted."""

    score: float | None = None
    cases: int = 0
    values: Floats | None = None  # of each user, NaN where they have none; or each holdout's RMSE

    @classmethod
    def of(cls, values: Floats) -> Validation:
        cases = int(np.count_nonzero(~np.isnan(values)))
        return cls(float(np.nanmean(values)), cases, values) if cases else cls()


def model_budget(arm: Arm) -> int:
    """How many trials the model's settings get."""
    if arm.search is None:
        return 0
    space = arm.model_space()
    return (arm.search.budget or 4 + 4 * len(space)) if space else max(len(arm.listed()), 1)


def shortened(arm: Arm, start: Settings) -> Arm:
    """With a third of the trials, perhaps from where another arm's search ended."""
    return replace(arm, search=Search(max(model_budget(arm) // 3, 2), start=start)) if arm.model_space() else arm


class Tuner:
    """A window's settings are chosen on earlier windows, and any other fold's on its validation rows."""

    def __init__(self, arm: Arm, evaluator: Callable[[Fold, bool], Evaluator], memo: Memo, folds: list[Fold]) -> None:
        """`folds` begin with the windows that come before the test."""
        self._arm, self._evaluator, self._memo, self._folds = arm, evaluator, memo, folds
        self._trials: dict[tuple[int, bool], Trials] = {}
        self._alive = WeakSet[Trials]()  # weak, since a circle of references would keep their fits
        self._choices: dict[int, Choice] = {}
        self._validations: dict[int, Validation] = {}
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
            situation = Situation(holdout.target, holdout.is_forecast, _served_for(fold))
            if not is_later:
                self._arm = replace(self._arm, size=Size.of(self._evaluator(fold, False).train))
            searcher = Searcher(self._arm, holdouts, situation)
            self._choices[fold.searched_on] = self._resume(searcher, fold) if is_later else searcher.from_start()
            for one in holdouts:
                one.evaluator.holdout.past.release()
                if fold.window is None or not self._choices[fold.searched_on].parts or one is holdouts[-1]:
                    one.release()  # but the latest windows' fits may serve the next search
        return self._choices[fold.searched_on]

    def validation(self, fold: Fold, choice: Choice) -> Validation:
        """On the same cases in every arm. So where models are searched on a sample, a simple list is scored on it."""
        if fold.searched_on not in self._validations:
            self._validations[fold.searched_on] = Validation()
            with suppress(Diverged, Undefined):
                self._validations[fold.searched_on] = self._validated(choice, self.validation_trials(fold))
        return self._validations[fold.searched_on]

    def validation_trials(self, fold: Fold) -> list[Trials]:
        """The latest first."""
        return self._validation(fold, needs_sample(self._windows_before(fold)))

    def _validated(self, choice: Choice, holdouts: list[Trials]) -> Validation:
        scored = [np.empty(0)]
        for one in holdouts:
            scored.append(one.values(Candidate(choice.of_transform, choice.of_model)))
            if not choice.parts:
                one.release()
        found = Validation.of(np.concatenate(scored))
        if found.cases and isinstance(self._arm.metric, Rmse):
            return replace(found, cases=sum(len(one.evaluator.truth.users) for one in holdouts))
        return found

    def under_best_plain_rule(self, fold: Fold, choice: Choice) -> Validation:
        """The model's, so that it is not judged by one rule that may be weak. Each other rule gets two trials."""
        found, sign = [self.validation(fold, choice)], -1 if self._arm.metric.lower_is_better else 1
        evaluators = [one.evaluator for one in self._for_whole_search(fold)]
        for rule in _PLAIN_RULES if evaluators else ():
            if not isinstance(self._arm.transform, type(rule)) and rule.suits(declared_scale(evaluators[0]), True):
                arm = replace(self._arm, transform=rule)
                holdouts = [Trials(arm, evaluator, self._memo) for evaluator in evaluators]
                for of_model in (choice.of_model, _first_trial(arm, holdouts[0], {})):
                    with suppress(Diverged, Undefined):
                        found.append(self._validated(Choice({}, of_model), holdouts))
        return max(found, key=lambda one: -math.inf if one.score is None else sign * one.score)

    def after(self, last: Fold) -> tuple[Choice, float | None]:
        """The choice and the trend's half-life for a window that would follow the last."""
        assert last.window
        index, window = (
            last.index + 1,
            replace(last.window, start=last.window.end, end=2 * last.window.end - last.window.start),
        )
        following = replace(last, index=index, searched_on=index, window=window)
        return self.choice(following if self._choices else last), self.trend_half_life(following)

    def _resume(self, searcher: Searcher, fold: Fold) -> Choice:
        """A refit is the costly kind of trial, so it waits until the windows tested so far have doubled.

        Near the end it waits for the last window, so that the recipe has the gain.
        """
        searched = list(self._choices)
        done, left = len(searched), len(self._folds) - len(self._earlier(fold))
        is_due = not left or (done > 1 and done.bit_count() == 1 and 2 * left > done)
        may_refit = is_due and not is_large(fold)
        first = next(one for one in self._folds if one.index == searched[0])
        may_tune = model_budget(self._arm) > _SHORT_BUDGET and not have_enough_cases(self._windows_before(first))
        return searcher.resume(self._choices[searched[-1]], may_refit, may_tune)

    def on_test(self, fold: Fold) -> Trials:
        """A window's trials are kept, since it will help to choose the settings of the next. A sample's are not."""
        self._trials = {(k, sampled): one for (k, sampled), one in self._trials.items() if fold.window and not sampled}
        return self._on(fold, for_search=False)

    def trend_half_life(self, fold: Fold) -> float | None:
        """The trending list's best. A user who cannot be ranked for gets that list."""
        if not self._arm.model.ranks_only() or (fold.window is None and not self._arm.searches_rule()):
            return None
        evaluators = [one.evaluator for one in self._validation(fold)]
        if not evaluators or not evaluators[0].holdout.is_forecast:
            return None
        ladder = [None, *reversed(half_lives(evaluators[0].holdout.past.log))]
        best = max(ladder, key=lambda days: sum(np.nansum(self._trend_values(one, days)) for one in evaluators))
        for one in evaluators:
            one.holdout.past.release()
        return best

    def _trend_values(self, evaluator: Evaluator, half_life: float | None) -> Floats:
        def score() -> Floats:
            lists, metric = trending_lists(evaluator, half_life), Ndcg(top=self._arm.metric.top)
            return (
                evaluator.list_values(lists, metric)
                if isinstance(lists, Fitted)
                else evaluator.values_of(lists, metric)
            )

        if (key := (evaluator.context.repeat, half_life)) not in self._trends:
            self._trends[key] = self._memo.get(lambda: (evaluator, "trend", half_life, self._arm.metric.top), score)
        return self._trends[key]

    def _for_whole_search(self, fold: Fold) -> list[Trials]:
        return self._validation(fold, is_searched_on_sample(self._arm.model, self._windows_before(fold)))

    def _validation(self, fold: Fold, on_sample: bool = False) -> list[Trials]:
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
        return validation_windows(self._earlier(fold))

    def _earlier(self, fold: Fold) -> list[Fold]:
        start = fold.window.start if fold.window else -np.inf
        return [one for one in self._folds if one.window and one.window.end <= start]

    def _on(self, fold: Fold, for_search: bool) -> Trials:
        if (key := (fold.index, for_search)) not in self._trials:
            evaluator = self._evaluator(fold, for_search)
            self._trials[key] = Trials(self._arm, evaluator, self._memo, beside=self._alive)
            self._alive.add(self._trials[key])
        return self._trials[key]

    def _unsearched(self, fold: Fold) -> Choice:
        """With no earlier window to choose on, the model's defaults stand, and the rule's first start."""
        arm, holdout = self._arm, self.on_test(fold).evaluator.holdout
        rule = _rule_starts(arm, holdout.past, Situation(holdout.target, holdout.is_forecast))[0]
        return Choice(rule, next(iter(arm.listed()), arm.defaults()))


class Searcher:
    """One search, on validation holdouts. The model's settings get the same number of trials in every arm."""

    def __init__(self, arm: Arm, holdouts: list[Trials], situation: Situation) -> None:
        self._arm, self._objective, self._situation = arm, Objective(arm, holdouts), situation
        self._past = holdouts[0].evaluator.holdout.past
        self._optimisers: dict[str, Optimiser] = {}
        parts = arm.transform.parts(self._past, situation) if arm.searches_rule() else []
        self._has_parts = bool(parts)  # though the user may have fixed them all
        self._parts = [free for part in parts if (free := part.but_for(arm.transform.fixed)).dials]

    def from_start(self) -> Choice:
        """A rule with settings of its own is searched halfway through the model's trials, in extra trials.

        The first half is repeated for its first few starts, since settings that suit a rule which keeps all ratings
        do not suit one which drops half.
        """
        arm, rules = self._arm, _rule_starts(self._arm, self._past, self._situation)
        budget = model_budget(arm)
        first = (budget + 1) // 2 if arm.searches_rule() and arm.model_space() else budget
        tuned, firsts = arm.transform.tuned_starts, arm.listed()
        if arm.search and arm.search.start:
            tuned, firsts = 1, [arm.search.start, _first_trial(arm, self._objective.latest, rules[0])]
        starts = [self._best_model(rule, firsts, first) for rule in rules[:tuned]]
        best = self._highest(starts)
        if self._has_parts:
            others = [self._objective.latest.moved_along(best, rule) for rule in rules[tuned:]]
            best = self._by_coordinates(self._highest([best, *others]), budget - first)
        elif arm.searches_rule():
            best = self._if_clearly_better(Candidate(self._best_rule(rules, best), best.of_model), starts[0])
            best = self._best_model(best.of_transform, [best.of_model], budget - first + 1)
        return self._choice(best)

    def resume(self, last: Choice, may_refit: bool, may_tune: bool) -> Choice:
        """For a later window, from where the last search ended. With `may_tune`, the model gets a few trials."""
        best = Candidate(last.of_transform, last.of_model)
        trials = max(model_budget(self._arm) // 4, 1) if may_tune else 0
        if self._parts and may_refit and not self._arm.transform.learns_ranking():  # which learns from each window
            best = self._by_coordinates(best, trials)
        elif (may_refit and may_tune) or (not self._parts and self._arm.model.starts(self._past)):
            best = self._best_model(best.of_transform, self._arm.listed() or [best.of_model], trials + 1)
        return self._choice(best)

    def _by_coordinates(self, start: Candidate, model_trials: int) -> Candidate:
        """The query comes first, since it decides what the training weights are good for."""
        if np.isnan(self._objective.score(start)):
            return start
        search = CoordinateSearch(self._objective, self._parts, start)
        search.without_refits()
        before = search.best
        search.with_refits()
        search.best = self._best_model(search.best.of_transform, [search.best.of_model], model_trials + 1)
        if search.best != before:
            search.without_refits()
        return search.best

    def _best_rule(self, rules: list[Settings], best: Candidate) -> Settings:
        transform, search = self._arm.transform, self._arm.search
        space = transform.search_space(self._past.scale)
        space = {key: values for key, values in space.items() if key not in transform.fixed}
        optimiser = Optimiser(space, lambda rule: self._objective.score(Candidate(rule, best.of_model)))
        for start in (best.of_transform, *rules):
            optimiser.evaluate(start)
        optimiser.run(search.budget if search and search.budget else _RULE_TRIALS_A_SETTING * (len(space) + 1))
        return optimiser.best()

    def _best_model(self, rule: Settings, starts: list[Settings], trials: int) -> Candidate:
        space = self._arm.model_space()
        if space and (every := self._arm.model.starts(self._past)):
            shortest = self._situation.served_for * _SHORTEST_HALF_LIFE
            return self._highest(
                [Candidate(rule, one) for one in every if (one.get("half_life") or math.inf) >= shortest]
            )
        score = self._objective.score  # not through `self`: a circle of references would keep the fits in memory
        optimiser = self._optimisers.setdefault(
            str(rule), Optimiser(space, lambda one: score(Candidate(rule, one), for_a_model=True))
        )
        held = [one for one in starts if one != self._arm.defaults()]  # those may lie outside the space
        for start in held or [_first_trial(self._arm, self._objective.latest, rule)]:
            optimiser.evaluate(start)
        optimiser.run(trials - 1)
        found = Candidate(rule, optimiser.best())
        if not space or isinstance(self._arm.metric, Rmse):  # an error is one number, from all rows
            return found
        # Where the score is flat, the highest trial may lie far out by luck.
        tried = (Candidate(rule, one) for one in optimiser.nearest_first())
        found = next((one for one in tried if self._objective.errors_behind(one, found) < _TO_GO_FURTHER), found)
        return self._on_evidence(found, Candidate(rule, held[0]) if held else None)

    def _on_evidence(self, found: Candidate, held: Candidate | None) -> Candidate:
        """The best of many trials on few cases is often luck, so it must beat the defaults clearly, on all cases.

        Settings that an earlier search chose are `held` while they stay ahead of the defaults.
        """
        objective, default = self._objective, Candidate(found.of_transform, self._arm.defaults())
        if (
            held
            and not np.isnan(objective.score(default))
            and objective.gain(held, default, may_give_up=False).share > 0
        ):
            return self._if_clearly_better(found, held, _TO_MOVE)
        return self._if_clearly_better(found, default)

    def _if_clearly_better(self, found: Candidate, kept: Candidate, errors: float = _TO_LEAVE) -> Candidate:
        if found == kept or np.isnan(self._objective.score(kept)):
            return found
        return found if _is_worth(self._objective.gain(found, kept), errors) else kept

    def _highest(self, candidates: list[Candidate]) -> Candidate:
        if len(candidates) == 1:
            return candidates[0]
        return max(candidates, key=lambda one: np.nan_to_num(self._objective.score(one), nan=-np.inf))

    def _choice(self, best: Candidate) -> Choice:
        self._objective.refuse_if_all_failed()
        attempts = list(self._objective.made.values())
        return Choice(best.of_transform, best.of_model, _edges(self._arm, best), attempts, self._parts)


def _served_for(fold: Fold) -> float:
    window = fold.window
    return 0.0 if window is None else window.refresh or (window.end - window.start) / DAY


def _rule_starts(arm: Arm, history: History, situation: Situation) -> list[Settings]:
    if not arm.searches_rule():
        return [{}]
    fixed = arm.transform.fixed
    return [{key: one[key] for key in one if key not in fixed} for one in arm.transform.starts(history, situation)]


def _first_trial(arm: Arm, trials: Trials, rule: Settings) -> Settings:
    """The model's settings that a search begins with. They are taken from training rows alone."""
    space = arm.model_space()
    try:
        start = arm.model.first_trial(trials.training_set(Candidate(rule, {})).training)
    except Undefined:  # the trial will record why
        return {key: values.first() for key, values in space.items()}
    return {key: start[key] for key in space}


def _edges(arm: Arm, best: Candidate) -> list[str]:
    rule, of_model = best.of_transform, best.of_model
    searched = {} if of_model == arm.defaults() else arm.model_space()
    edges = [key for key, values in searched.items() if of_model[key] is not None and values.is_edge(of_model[key])]
    edges += [key for key, values in arm.transform.space.items() if key in rule and values.is_edge(rule[key])]
    for key in sorted({key for one in arm.listed() for key in one} & of_model.keys()):
        tried = {one[key] for one in arm.listed() if key in one}
        if len(tried) > 1 and of_model[key] in (min(tried), max(tried)):
            edges.append(key)
    return edges


class CoordinateSearch:
    """Turns a rule's dials one at a time, and keeps a change only if it gains clearly."""

    def __init__(self, objective: Objective, parts: list[RulePart], start: Candidate) -> None:
        self._objective, self.best = objective, start
        after_fit = objective.arm.transform.after_fit
        self._cheap = [part for part in parts if part.keys() <= after_fit]
        self._costly = [part for part in parts if part not in self._cheap]

    def without_refits(self) -> None:
        self._turn_all(self._cheap)
        self._prune(self._cheap)

    def with_refits(self) -> None:
        self._turn_all(self._costly)
        self._prune(self._costly)

    def _turn_all(self, parts: list[RulePart]) -> None:
        for part in parts:
            for dial in part.dials:
                if dial.probes or dial.key in self.best.of_transform or part.is_on(self.best.of_transform):
                    self._turn(dial)

    def _turn(self, dial: Dial) -> None:
        """From its probes or its neighbours, on along the ladder while the score rises."""
        start, now = self.best, dial.value(self.best.of_transform)
        enters = now == dial.rest and bool(dial.probes)
        gains: dict[float | None, Gain] = {now: Gain(0.0, 0.0)}

        def candidate(value: float) -> Candidate:
            return self._with_rule(start, dial.turned(start.of_transform, value))

        waiting = list(dial.probes if enters else dial.ladder[-1:] if now is None else dial.neighbours(now))
        best = now
        while waiting := [value for value in waiting if value not in gains]:
            gains |= {value: self._objective.gain(candidate(value), start) for value in waiting}
            best = max(gains, key=lambda value: gains[value].share)
            waiting = [] if best is None or best == now else dial.neighbours(best)
        if best is not None and _is_worth(gains[best], _TO_ENTER if enters else _TO_MOVE):
            self.best = candidate(best)

    def _prune(self, parts: list[RulePart]) -> None:
        for part in reversed(parts):
            if part.off and part.is_on(self.best.of_transform):
                simpler = self._with_rule(self.best, self.best.of_transform | part.off)
                loss = self._objective.gain(simpler, self.best, may_give_up=False)
                if not _is_worth(Gain(-loss.share, -loss.errors), _TO_STAY):
                    self.best = simpler

    def _with_rule(self, candidate: Candidate, rule: Settings) -> Candidate:
        return self._objective.latest.moved_along(candidate, rule)


def _is_worth(gain: Gain, errors: float) -> bool:
    return gain.share >= _LEAST_SHARE and gain.errors >= errors


@dataclass(frozen=True)
class Gain:
    """Of one candidate over another, on the same cases."""

    share: float = -math.inf  # of the other's score
    errors: float = -math.inf  # in standard errors


class Objective:
    """A candidate's score on all of a search's holdouts, the latest first. It keeps a record of each trial."""

    def __init__(self, arm: Arm, holdouts: list[Trials]) -> None:
        self.arm, self.holdouts, self.latest = arm, holdouts, holdouts[0]
        self.made: dict[str, Attempt] = {}
        self._sign = -1 if arm.metric.lower_is_better else 1
        self._failure: Exception | None = None
        cases = np.cumsum([np.count_nonzero(one.evaluator.holdout.cases()) for one in holdouts])
        self._shares_seen = cases / max(cases[-1], 1)
        self._for_a_model = holdouts[: min(int(np.searchsorted(cases, _CASES_FOR_A_MODEL)) + 1, _WINDOWS_FOR_A_MODEL)]

    def score(self, candidate: Candidate, for_a_model: bool = False) -> float:
        """Higher is better, and NaN is a failure."""
        try:
            holdouts = self._for_a_model if for_a_model else self.holdouts
            values = np.concatenate([one.values(candidate) for one in holdouts])
            if np.isnan(values).all():
                raise Undefined(
                    f"{self.arm.model.name} cannot be tuned: the validation rows give no {self.arm.metric.key}."
                )
        except (Diverged, Undefined) as error:
            self._record(candidate, None, error)
            return math.nan
        self._record(candidate, value := float(np.nanmean(values)))
        return self._sign * value

    def gain(self, candidate: Candidate, over: Candidate, may_give_up: bool = True) -> Gain:
        """A candidate that is unlikely to end a standard error ahead is not tried on the remaining holdouts."""
        base, differences = self._sign * self.score(over), np.empty(0)
        is_hopeless = False
        for one, seen in zip(self.holdouts, self._shares_seen, strict=True):
            try:
                more = self._sign * (one.values(candidate) - one.values(over))
            except (Diverged, Undefined) as error:
                self._record(candidate, None, error)
                return Gain()
            differences = np.concatenate([differences, more[~np.isnan(more)]])
            if may_give_up and seen < 1 and len(differences) >= 30:
                is_hopeless = _in_errors(differences) < math.sqrt(seen) - 1.2 * math.sqrt(1 - seen)
            if is_hopeless:
                break
        if not len(differences):
            return Gain()
        self._record(candidate, base + self._sign * float(differences.mean()))
        if is_hopeless:
            return Gain()
        return Gain(float(differences.mean()) / (abs(base) or 1e-9), _in_errors(differences))

    def errors_behind(self, candidate: Candidate, best: Candidate) -> float:
        """Of two trials of the model's settings, on the cases that scored them."""
        behind = self._sign * np.concatenate([one.values(best) - one.values(candidate) for one in self._for_a_model])
        return _in_errors(behind[~np.isnan(behind)])

    def refuse_if_all_failed(self) -> None:
        if self._failure and all(attempt.value is None for attempt in self.made.values()):
            raise self._failure

    def _record(self, candidate: Candidate, value: float | None, error: Exception | None = None) -> None:
        self.made[str(candidate)] = Attempt(candidate.of_transform, candidate.of_model, value, str(error or ""))
        self._failure = self._failure or error


def _in_errors(differences: Floats) -> float:
    return float(differences.mean() / (differences.std() / math.sqrt(len(differences)) or 1e-12))
