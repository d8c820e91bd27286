"""Trying an arm's settings on held-out rows, with as little work as each change needs."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ratinglab.components import Settings, Undefined
from ratinglab.data.ratings import Floats
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.fits import Weighed, blend_of
from ratinglab.evaluation.protocols import Evaluator
from ratinglab.evaluation.records import Attempt
from ratinglab.machine import has_room_for
from ratinglab.models.base import Diverged, Fitted, Model, Size
from ratinglab.threads import Memo
from ratinglab.transforms.base import Transform
from ratinglab.transforms.weights import model_input

_CASES_FOR_A_MODEL, _WINDOWS_FOR_A_MODEL = 300, 2  # its settings change a score smoothly, so few cases show the way


@dataclass(frozen=True)
class Candidate:
    of_transform: Settings
    of_model: Settings


@dataclass(frozen=True)
class Gain:
    """Of one candidate over another, on the same cases."""

    share: float = -math.inf  # of the other's score
    errors: float = -math.inf  # in standard errors


class HoldoutTrials:
    """One arm's trials on one holdout. A trial that changes only the query or the blend costs no refit."""

    def __init__(
        self,
        arm: Arm,
        evaluator: Evaluator,
        memo: Memo,
        fallback: Fitted | None = None,
        beside: Iterable["HoldoutTrials"] = (),
    ) -> None:
        """`beside` are the arm's trials on all of its holdouts, whose fits take memory too."""
        self.arm, self.evaluator, self._memo, self._fallback = arm, evaluator, memo, fallback
        self._beside, self._size = beside, Size.of(evaluator.train)
        self._values: dict[str, Floats] = {}
        self._squares: dict[str, float] = {}
        self._weighed: tuple[str, Weighed] | None = None
        self._fitted: tuple[str, Fitted] | None = None

    def values(self, candidate: Candidate) -> Floats:
        """The arm's metric for each user, NaN where they have none."""
        if (key := str(candidate)) not in self._values:
            self._values[key] = self._score(candidate)
        return self._values[key]

    def weighed(self, candidate: Candidate) -> Weighed:
        rule, model = self._parts(candidate)
        if self._weighed is None or self._weighed[0] != _fit_key(rule):
            self.release()  # frees the last solver before the next is made
            self._weighed = _fit_key(rule), Weighed(rule, model, self.evaluator.holdout, self.evaluator.context)
        return self._weighed[1]

    def adopt(self, candidate: Candidate, weighed: Weighed, fitted: Fitted) -> None:
        """A fit that was made elsewhere serves the trials that need no other."""
        rule, model = self._parts(candidate)
        self._weighed, self._fitted = (_fit_key(rule), weighed), (str(model.settings), fitted)

    def moved_along(self, candidate: Candidate, rule: Settings) -> Candidate:
        """The candidate with another rule. Weights that are less even need more regularization, in proportion."""
        moved = Candidate(rule, candidate.of_model)
        if _fit_key(self._parts(moved)[0]) == _fit_key(self._parts(candidate)[0]):
            return moved
        space = {key: values for key, values in self.arm.model_space().items() if values.with_squares}
        try:
            ratio = 1 / self._mean_square(candidate) * self._mean_square(moved) if space else 1.0
        except Undefined:  # its trial will record why
            return moved
        if abs(math.log(ratio)) < 0.2:  # too little to change a score
            return moved
        own = candidate.of_model
        return Candidate(rule, own | {key: values.nearest(own[key] * ratio) for key, values in space.items()})

    def release(self) -> None:
        self._weighed = self._fitted = None

    def make_room(self) -> None:
        """For a fit here, and one in another thread. The other holdouts' fits are then made again when needed."""
        holding = [one for one in self._beside if one is not self and one._weighed]
        if holding and not has_room_for(2 * self.arm.model.memory(self._size)):
            for one in holding:
                one.release()

    def _mean_square(self, candidate: Candidate) -> float:
        rule, model = self._parts(candidate)
        if (key := _fit_key(rule)) not in self._squares:
            weights = model_input(self.weighed(candidate).training, model.reads).values
            self._squares[key] = float(np.mean(np.square(weights, dtype=np.float64)))
        return self._squares[key]

    def _parts(self, candidate: Candidate) -> tuple[Transform, Model]:
        arm = self.arm.with_settings(candidate.of_transform, candidate.of_model)
        return arm.rule(), arm.model

    def _score(self, candidate: Candidate) -> Floats:
        rule, model = self._parts(candidate)
        weighed, metric = self.weighed(candidate), self.arm.metric
        queried = weighed.queried(rule)

        def score() -> Floats:
            if self._fitted is None or self._fitted[0] != str(model.settings):
                self._fitted = None
                self.make_room()
                self._fitted = str(model.settings), weighed.trainer(model)
            lists = queried.tried(self.evaluator, self._fitted[1], blend_of(rule, weighed.holdout))
            return self.evaluator.values(lists, weighed.training, metric, self._fallback)

        return self._memo.get(
            lambda: (
                self.evaluator,
                self._fallback,
                weighed.digest,
                queried.digest,
                rule.blend(),
                str(model.spec()),
                str(metric.spec()),
            ),
            score,
        )


def _fit_key(rule: Transform) -> str:
    return str({key: value for key, value in rule.settings.items() if key not in rule.after_fit})


class Attempts:
    """One search's trials, on all of its validation holdouts, the latest first."""

    def __init__(self, arm: Arm, holdouts: list[HoldoutTrials]) -> None:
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

    def refuse_if_all_failed(self) -> None:
        if self._failure and all(attempt.value is None for attempt in self.made.values()):
            raise self._failure

    def _record(self, candidate: Candidate, value: float | None, error: Exception | None = None) -> None:
        self.made[str(candidate)] = Attempt(candidate.of_transform, candidate.of_model, value, str(error or ""))
        self._failure = self._failure or error


def _in_errors(differences: Floats) -> float:
    return float(differences.mean() / (differences.std() / math.sqrt(len(differences)) or 1e-12))
