"""Choosing an arm's settings. Nothing here is given a test rating."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ratinglab.components import Settings, Undefined
from ratinglab.data.history import History
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.memo import Memo
from ratinglab.evaluation.optimiser import Optimiser
from ratinglab.evaluation.protocols import Evaluator
from ratinglab.evaluation.records import Attempt
from ratinglab.models.base import Diverged, Fitted, Model
from ratinglab.transforms.weights import input_digest

_RULE_TRIALS_A_SETTING = 3


@dataclass(frozen=True)
class Choice:
    of_transform: Settings = field(default_factory=dict)
    of_model: Settings = field(default_factory=dict)
    on_edge: list[str] = field(default_factory=list)  # settings at an end of their range, so a better may lie beyond
    attempts: list[Attempt] = field(default_factory=list)


def model_budget(arm: Arm) -> int:
    if arm.search is None:
        return 0
    space = arm.model_space()
    return (arm.search.budget or 4 + 4 * len(space)) if space else max(len(arm.listed()), 1)


def search(arm: Arm, validation: Evaluator, memo: Memo) -> Choice:
    """The model's settings get the same number of trials in every arm.

    A rule with settings of its own is searched halfway through those, in extra trials. The first half is repeated for
    its first few starts, since settings that suit a rule which keeps all ratings do not suit one which drops half.
    """
    trials, history = _Attempts(arm, validation, memo), validation.truth.history
    rules = _rule_starts(arm, history)
    budget = model_budget(arm)
    first = (budget + 1) // 2 if arm.searches_rule() and arm.model_space() else budget
    tuned = [(rule, trials.search_model(rule, arm.listed(), first)) for rule in rules[: arm.transform.tuned_starts]]
    rule, of_model = max(tuned, key=lambda pair: np.nan_to_num(trials.score(*pair), nan=-np.inf))
    if arm.searches_rule():
        space = arm.transform.search_space(history.scale)
        space = {key: values for key, values in space.items() if key not in arm.transform.fixed}
        optimiser = Optimiser(space, lambda settings: trials.score(settings, of_model))
        for start in (rule, *rules):
            optimiser.attempt(start)
        optimiser.run(
            arm.search.budget if arm.search and arm.search.budget else _RULE_TRIALS_A_SETTING * (len(space) + 1)
        )
        rule = optimiser.best()
        of_model = trials.search_model(rule, [of_model], budget - first + 1)
    trials.refuse_if_all_failed()
    return Choice(rule, of_model, _edges(arm, rule, of_model), list(trials.attempts.values()))


def _rule_starts(arm: Arm, history: History) -> list[Settings]:
    if not arm.searches_rule():
        return [{}]
    fixed = arm.transform.fixed
    return [{key: one[key] for key in one if key not in fixed} for one in arm.transform.starts(history)]


def _edges(arm: Arm, rule: Settings, of_model: Settings) -> list[str]:
    edges = [key for key, values in arm.model_space().items() if values.is_edge(of_model[key])]
    edges += [key for key, values in arm.transform.space.items() if key in rule and values.is_edge(rule[key])]
    for key in sorted({key for one in arm.listed() for key in one} & of_model.keys()):
        tried = {one[key] for one in arm.listed() if key in one}
        if len(tried) > 1 and of_model[key] in (min(tried), max(tried)):
            edges.append(key)
    return edges


class _Attempts:
    def __init__(self, arm: Arm, validation: Evaluator, memo: Memo) -> None:
        self.arm, self.validation, self.memo = arm, validation, memo
        self.attempts: dict[str, Attempt] = {}
        self._prepared: _Prepared | None = None
        self._failure: Exception | None = None
        self._optimisers: dict[str, Optimiser] = {}

    def search_model(self, rule: Settings, starts: list[Settings], trials: int) -> Settings:
        space = self.arm.model_space()
        optimiser = self._optimisers.setdefault(str(rule), Optimiser(space, lambda one: self.score(rule, one)))
        for start in starts or [self._start(rule)]:
            optimiser.attempt(start)
        optimiser.run(trials - 1)
        return optimiser.best()

    def score(self, rule: Settings, of_model: Settings) -> float:
        """Higher is better, and NaN is a failure."""
        key, metric = str((rule, of_model)), self.arm.metric
        if key not in self.attempts:
            try:
                self.attempts[key] = Attempt(rule, of_model, self._value(rule, of_model))
            except (Diverged, Undefined) as error:
                self.attempts[key], self._failure = Attempt(rule, of_model, None, str(error)), self._failure or error
        value = self.attempts[key].value
        return math.nan if value is None else -value if metric.lower_is_better else value

    def _start(self, rule: Settings) -> Settings:
        space = self.arm.model_space()
        try:
            start = self.arm.model.first_trial(self._prepare(rule).training)
        except Undefined:  # the trial will record why
            return {key: values.first() for key, values in space.items()}
        return {key: start[key] for key in space}

    def _prepare(self, rule: Settings) -> "_Prepared":
        if self._prepared is None or self._prepared.rule != rule:
            self._prepared = None  # frees the last solver before the next is made
            self._prepared = _Prepared(self.arm, rule, self.validation)
        return self._prepared

    def _value(self, rule: Settings, of_model: Settings) -> float:
        prepared, model, metric = self._prepare(rule), self.arm.model.with_settings(of_model), self.arm.metric
        value = self.memo.get(
            lambda: (self.validation, prepared.digest, str(model.spec()), str(metric.spec())),
            lambda: self.validation.value(prepared.trainer(model), prepared.training, metric),
        )
        if math.isnan(value):
            raise Undefined(f"{model.name} cannot be tuned: the validation rows give no {metric.key}.")
        return value

    def refuse_if_all_failed(self) -> None:
        if self._failure and all(attempt.value is None for attempt in self.attempts.values()):
            raise self._failure


class _Prepared:
    """One rule's training data, and the work on it that the model's trials share."""

    def __init__(self, arm: Arm, rule: Settings, validation: Evaluator) -> None:
        self.rule, self._model, self._context = rule, arm.model, validation.context
        transform = arm.transform.with_settings(rule)
        self.training = transform.training(validation.truth.history, self._context.rng("transform"))

    @cached_property
    def trainer(self) -> Callable[[Model], Fitted]:
        return self._model.trainer(self.training, self._context)

    @cached_property
    def digest(self) -> str:
        return input_digest(self.training, self._model.reads)
