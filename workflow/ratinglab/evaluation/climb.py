"""Learning a rule one part after another. A part must earn its place, case by case, on the validation rows."""

from ratinglab.components import Settings
from ratinglab.evaluation.attempts import Attempts, Candidate, Gain
from ratinglab.transforms.parts import Dial, RulePart

# In standard errors of the gain: to switch a dial on, to move one that is on, and to keep a part.
_TO_ENTER, _TO_MOVE, _TO_STAY = 1.7, 0.7, 1.0
_LEAST_SHARE = 0.002  # of the score; a smaller gain is not worth a more complicated rule


class Climb:
    def __init__(self, attempts: Attempts, parts: list[RulePart], start: Candidate) -> None:
        self._attempts, self.best = attempts, start
        after_fit = attempts.arm.transform.after_fit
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
            gains |= {value: self._attempts.gain(candidate(value), start) for value in waiting}
            best = max(gains, key=lambda value: gains[value].share)
            waiting = [] if best is None or best == now else dial.neighbours(best)
        if best is not None and _is_worth(gains[best], _TO_ENTER if enters else _TO_MOVE):
            self.best = candidate(best)

    def _prune(self, parts: list[RulePart]) -> None:
        for part in reversed(parts):
            if part.off and part.is_on(self.best.of_transform):
                simpler = self._with_rule(self.best, self.best.of_transform | part.off)
                loss = self._attempts.gain(simpler, self.best, may_give_up=False)
                if not _is_worth(Gain(-loss.share, -loss.errors), _TO_STAY):
                    self.best = simpler

    def _with_rule(self, candidate: Candidate, rule: Settings) -> Candidate:
        return self._attempts.latest.moved_along(candidate, rule)


def _is_worth(gain: Gain, errors: float) -> bool:
    return gain.share >= _LEAST_SHARE and gain.errors >= errors
