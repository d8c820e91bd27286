"""Rules under which an event fades with age."""

from dataclasses import replace

import numpy as np

from ratinglab.components import Settings, Undefined
from ratinglab.data.durations import Days
from ratinglab.data.fading import fade, fades, half_lives
from ratinglab.data.log import History
from ratinglab.data.scale import DeclaredScale, Scale
from ratinglab.transforms.base import Dial, RulePart, Situation, Transform, Treatment

_ANY_WEIGHTS = Scale(0, 1, like=None)


class Decay(Transform):
    """Each pair weighs 2^(−age / half-life) of its latest event, in training and in the query."""

    name = "decay"
    meaning = "weigh each item of a user by how recent their latest event with it is"
    advice = "count each user's items alike, but halve their weight every {half_life}"
    on_scale = False
    is_searched = True
    needs_forecast = True

    half_life: Days | None = None

    def needs_history(self) -> bool:
        return True

    def why_not(self, declared: DeclaredScale, ranks_only: bool) -> str:
        return "" if ranks_only else "'decay' gives weights for ranking, which a rating model cannot read."

    def has_own_query(self) -> bool:
        return True

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        return self._faded(history, by_user=False)

    def treat_query(self, history: History, rng: np.random.Generator) -> Treatment:
        return self._faded(history, by_user=True)

    def _faded(self, history: History, by_user: bool) -> Treatment:
        log = history.log
        if log.times is None:
            raise Undefined("The rule 'decay' needs times.")
        present = Treatment.votes(np.ones(len(history.ratings), dtype=np.bool_), overrules_scale=True)
        return replace(present, fades=log.by_pair(np.maximum, fades(log, self.half_life, by_user)))

    def starts(self, history: History, situation: Situation) -> list[Settings]:
        ladder = half_lives(history.log)
        return [{"half_life": ladder[-place]} for place in (3, 6)] if ladder else [{}]

    def parts(self, history: History, situation: Situation) -> list[RulePart]:
        ladder = half_lives(history.log)
        longer = tuple(ladder[-1] * times for times in (2, 4)) if ladder else ()
        return [RulePart("age", (Dial("half_life", ladder + longer, rest=None),))] if ladder else []


class EventCounts(Transform):
    """What the simple lists are made of, from events of any kind.

    In training, which makes the trend, a pair weighs the fade of its latest event. In a query it weighs their sum.
    """

    name = "event-counts"
    on_scale = False

    half_life: Days | None = None
    counted: str | None = None  # the one kind that counts in training; the others then only break ties

    def has_own_query(self) -> bool:
        return True

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        log = history.log
        if self.counted is None and not log.each_event_votes:
            latest = fade(log.aged_votes[1], self.half_life or np.inf)  # the same, with less work on a large log
            return Treatment(values=latest, scale=_ANY_WEIGHTS, overrules_scale=True)
        faded = fades(log, self.half_life)
        if self.counted is not None:
            by_kind = [1.0 if kind.casefold() == self.counted.casefold() else 1e-6 for kind in log.kind_names()]
            faded *= np.array(by_kind)[log.kind_codes()]
        return Treatment(values=log.votes(faded), scale=_ANY_WEIGHTS, overrules_scale=True)

    def treat_query(self, history: History, rng: np.random.Generator) -> Treatment:
        """Only the order of a user's sums matters, and their ranks survive float32 whatever the half-life."""
        ratings, sums = history.ratings, history.log.by_pair(np.add, fades(history.log, self.half_life, by_user=True))
        ranks = np.unique(ratings.users() + 1j * sums, return_inverse=True)[1]
        lowest = ratings.for_rows(ratings.reduce_by_user(np.minimum, ranks, empty=0))
        return Treatment(values=1 + ranks - lowest, scale=_ANY_WEIGHTS, overrules_scale=True)
