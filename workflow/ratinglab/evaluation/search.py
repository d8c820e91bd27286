"""Choosing an arm's settings. Nothing here is given a test event."""

from dataclasses import dataclass, field

import numpy as np

from ratinglab.components import Settings, Undefined
from ratinglab.data.history import History
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.attempts import Attempts, Candidate, HoldoutTrials
from ratinglab.evaluation.climb import Climb
from ratinglab.evaluation.optimiser import Optimiser
from ratinglab.evaluation.records import Attempt
from ratinglab.transforms.parts import RulePart, Situation

_RULE_TRIALS_A_SETTING = 3


@dataclass(frozen=True)
class Choice:
    of_transform: Settings = field(default_factory=dict)
    of_model: Settings = field(default_factory=dict)
    on_edge: list[str] = field(default_factory=list)  # settings at an end of their range, so a better may lie beyond
    attempts: list[Attempt] = field(default_factory=list)
    parts: list[RulePart] = field(default_factory=list)  # of the rule, which the search could turn


def model_budget(arm: Arm) -> int:
    if arm.search is None:
        return 0
    space = arm.model_space()
    return (arm.search.budget or 4 + 4 * len(space)) if space else max(len(arm.listed()), 1)


class Searcher:
    """One search, on validation holdouts. The model's settings get the same number of trials in every arm."""

    def __init__(self, arm: Arm, holdouts: list[HoldoutTrials], situation: Situation) -> None:
        self._arm, self._attempts, self._situation = arm, Attempts(arm, holdouts), situation
        self._past = holdouts[0].evaluator.holdout.past
        self._optimisers: dict[str, Optimiser] = {}
        parts = arm.transform.parts(self._past, situation) if arm.searches_rule() else []
        self._parts = [free for part in parts if (free := part.but_for(arm.transform.fixed)).dials]

    def afresh(self) -> Choice:
        """A rule with settings of its own is searched halfway through the model's trials, in extra trials.

        The first half is repeated for its first few starts, since settings that suit a rule which keeps all ratings
        do not suit one which drops half.
        """
        arm, rules = self._arm, rule_starts(self._arm, self._past, self._situation)
        budget = model_budget(arm)
        first = (budget + 1) // 2 if arm.searches_rule() and arm.model_space() else budget
        best = self._highest([self._tuned(rule, arm.listed(), first) for rule in rules[: arm.transform.tuned_starts]])
        if self._parts:
            others = [self._attempts.latest.moved_along(best, rule) for rule in rules[arm.transform.tuned_starts :]]
            best = self._climbed(self._highest([best, *others]), budget - first)
        elif arm.searches_rule():
            best = self._tuned(self._optimised(rules, best), [best.of_model], budget - first + 1)
        return self._choice(best)

    def onward(self, last: Choice, may_refit: bool, may_tune: bool) -> Choice:
        """For a later window, from where the last search ended. With `may_tune`, the model gets a few trials."""
        best = Candidate(last.of_transform, last.of_model)
        trials = max(model_budget(self._arm) // 4, 1) if may_tune else 0
        if self._parts and not may_refit:
            climb = Climb(self._attempts, self._parts, best)
            climb.without_refits()
            best = climb.best
        elif self._parts:
            best = self._climbed(best, trials)
        elif (may_refit and may_tune) or self._arm.model.starts(self._past):
            best = self._tuned(best.of_transform, self._arm.listed() or [best.of_model], trials + 1)
        return self._choice(best)

    def _climbed(self, start: Candidate, model_trials: int) -> Candidate:
        """The query and the blend come first, since they decide what the training weights are good for."""
        if np.isnan(self._attempts.score(start)):
            return start
        climb = Climb(self._attempts, self._parts, start)
        climb.without_refits()
        before = climb.best
        climb.with_refits()
        climb.best = self._highest(
            [climb.best, self._tuned(climb.best.of_transform, [climb.best.of_model], model_trials + 1)]
        )
        if climb.best != before:
            climb.without_refits()
        return climb.best

    def _optimised(self, rules: list[Settings], best: Candidate) -> Settings:
        transform, search = self._arm.transform, self._arm.search
        space = transform.search_space(self._past.scale)
        space = {key: values for key, values in space.items() if key not in transform.fixed}
        optimiser = Optimiser(space, lambda rule: self._attempts.score(Candidate(rule, best.of_model)))
        for start in (best.of_transform, *rules):
            optimiser.attempt(start)
        optimiser.run(search.budget if search and search.budget else _RULE_TRIALS_A_SETTING * (len(space) + 1))
        return optimiser.best()

    def _tuned(self, rule: Settings, starts: list[Settings], trials: int) -> Candidate:
        space = self._arm.model_space()
        if space and (every := self._arm.model.starts(self._past)):
            return self._highest([Candidate(rule, one) for one in every])
        score = self._attempts.score  # not through `self`: a circle of references would keep the fits in memory
        optimiser = self._optimisers.setdefault(
            str(rule), Optimiser(space, lambda one: score(Candidate(rule, one), for_a_model=True))
        )
        for start in starts or [first_trial(self._arm, self._attempts.latest, rule)]:
            optimiser.attempt(start)
        optimiser.run(trials - 1)
        return Candidate(rule, optimiser.best())

    def _highest(self, candidates: list[Candidate]) -> Candidate:
        if len(candidates) == 1:
            return candidates[0]
        return max(candidates, key=lambda one: np.nan_to_num(self._attempts.score(one), nan=-np.inf))

    def _choice(self, best: Candidate) -> Choice:
        self._attempts.refuse_if_all_failed()
        attempts = list(self._attempts.made.values())
        return Choice(best.of_transform, best.of_model, _edges(self._arm, best), attempts, self._parts)


def rule_starts(arm: Arm, history: History, situation: Situation) -> list[Settings]:
    if not arm.searches_rule():
        return [{}]
    fixed = arm.transform.fixed
    return [{key: one[key] for key in one if key not in fixed} for one in arm.transform.starts(history, situation)]


def first_trial(arm: Arm, trials: HoldoutTrials, rule: Settings) -> Settings:
    """The model's settings that a search begins with. They are taken from training rows alone."""
    space = arm.model_space()
    try:
        start = arm.model.first_trial(trials.weighed(Candidate(rule, {})).training)
    except Undefined:  # the trial will record why
        return {key: values.first() for key, values in space.items()}
    return {key: start[key] for key in space}


def _edges(arm: Arm, best: Candidate) -> list[str]:
    rule, of_model = best.of_transform, best.of_model
    edges = [key for key, one in arm.model_space().items() if of_model[key] is not None and one.is_edge(of_model[key])]
    edges += [key for key, values in arm.transform.space.items() if key in rule and values.is_edge(rule[key])]
    for key in sorted({key for one in arm.listed() for key in one} & of_model.keys()):
        tried = {one[key] for one in arm.listed() if key in one}
        if len(tried) > 1 and of_model[key] in (min(tried), max(tried)):
            edges.append(key)
    return edges
