"""What every transform is given, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from ratinglab.components import Component, NothingLeft, Range, Settings
from ratinglab.data.log import History
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.data.scale import DeclaredScale, Scale
from ratinglab.data.target import Target

BLEND = "blend"  # in stored results, the part that stands for all signals but the model
Restore = Callable[[Ints, Floats], Floats]  # users' predictions, back on the rating scale


@dataclass(frozen=True)
class Situation:
    """What decides which parts of a rule can matter."""

    target: Target = field(default_factory=Target)
    is_forecast: bool = False
    served_for: float = 0.0  # days, until a list's counters are next renewed


@dataclass(frozen=True)
class Dial:
    """One number of a rule, and the values that it may take."""

    key: str
    ladder: tuple[float, ...]  # ascending
    probes: tuple[float, ...] = ()  # tried while it is at rest. With none, it moves only once its part is on
    rest: float | None = 0.0  # where it does nothing
    entry: str | None = None  # for a setting that is a mapping
    needs: Settings = field(default_factory=dict)  # other settings, which are given these values if they are 0 or None

    def value(self, settings: Settings) -> float | None:
        if self.entry is None:
            return settings.get(self.key, self.rest)
        return settings.get(self.key, {}).get(self.entry, self.rest)

    def turned(self, settings: Settings, value: float) -> Settings:
        needed = {key: one for key, one in self.needs.items() if not settings.get(key)}
        own = value if self.entry is None else settings.get(self.key, {}) | {self.entry: value}
        return settings | needed | {self.key: own}

    def neighbours(self, value: float) -> list[float]:
        return [one for one in self.ladder if one < value][-1:] + [one for one in self.ladder if one > value][:1]


@dataclass(frozen=True)
class RulePart:
    """Dials that the search switches on and off together, and whose gain the report states."""

    name: str
    dials: tuple[Dial, ...]
    off: Settings = field(default_factory=dict)  # what takes it away; empty if it always stays

    def is_on(self, settings: Settings) -> bool:
        return not self.off or any(settings.get(key, value) != value for key, value in self.off.items())

    def keys(self) -> set[str]:
        return {*self.off, *(dial.key for dial in self.dials)}

    def but_for(self, fixed: Settings) -> "RulePart":
        """Without the settings that the user fixed."""

        def free(settings: Settings) -> Settings:
            return {key: value for key, value in settings.items() if key not in fixed}

        dials = tuple(replace(dial, needs=free(dial.needs)) for dial in self.dials if dial.key not in fixed)
        return RulePart(self.name, dials, free(self.off))


@dataclass(frozen=True)
class Treatment:
    """What a transform makes of each training row. What it leaves out stays as it is."""

    keep: Bools | None = None
    values: Floats | None = None
    scale: Scale | None = None  # of the new values
    dislikes: Bools | None = None  # besides those of the rating scale
    weights: Floats | None = None  # where the values are not what a like weighs. A negative one is a dislike's
    restore: Restore | None = None
    overrules_scale: bool = False  # even a thumbs-down is a dislike only if `dislikes` says so
    off_scale: bool = False  # known only now: predictions of these values are no ratings
    fades: Floats | None = None  # multiply the weights, which are then scaled again

    @classmethod
    def votes(cls, positive: Bools, overrules_scale: bool = False) -> "Treatment":
        return cls(values=positive, scale=Scale(0, 1, like=1), dislikes=~positive, overrules_scale=overrules_scale)


@dataclass(frozen=True)
class Training:
    """Transformed ratings. `weights.model_input` turns them into what a model reads."""

    ratings: Ratings
    scale: Scale  # of these values, which need not be the rating scale
    dislikes: Bools | None = None  # rows that must never count as likes
    restore: Restore | None = None
    weights: Floats | None = None  # by default, the values' strengths on their scale
    mean_like: float | None = None  # what the likes' weights are divided by, if a recipe has pinned it
    off_scale: bool = False
    fades: Floats | None = None  # of each row
    item_factors: Floats | None = None  # of each item; they multiply the weights as fades do

    def likes(self) -> Bools:
        return np.ones(len(self.ratings), dtype=np.bool_) if self.dislikes is None else ~self.dislikes


@dataclass(frozen=True)
class Blend:
    """score = model(query) + own × query + trend × trending + conversion × the item's share of target events.

    Each of the four is scaled to a largest size of 1. These weights are fixed, in place of a learned ranking.
    """

    own: float = 0.0
    trend: float = 0.0
    trend_half_life: float | None = None
    conversion: float = 0.0


class Transform(Component):
    """A built-in is a subclass with `treat`, and a line in `registry.TRANSFORMS`."""

    kind = "transform"
    meaning_for_counts: ClassVar[str] = ""  # where `meaning`, which speaks of ratings, does not fit
    advice: ClassVar[str] = ""  # how to apply what was chosen; it may name {values}, {threshold}, {half_life}, {worth}
    changes_nothing: ClassVar[bool] = False
    learns_weights: ClassVar[bool] = False  # what each value weighs is a finding
    on_scale: ClassVar[bool] = True  # predictions are ratings, or are mapped back to ratings
    is_control: ClassVar[bool] = False  # it explains a result, and is never advised
    is_plain: ClassVar[bool] = False  # a user could apply it without a study
    is_searched: ClassVar[bool] = False  # it means nothing until its settings are chosen on validation rows
    leads: ClassVar[bool] = False  # it can be any of the fixed rules, so those far behind it need no test
    tuned_starts: ClassVar[int] = 1  # so many of its first `starts` each get a search of the model's settings
    needs_forecast: ClassVar[bool] = False  # a generated list holds it only where the split is one
    after_fit: ClassVar[frozenset[str]] = frozenset()  # its settings that touch only the query or the scores

    def treat(self, history: History, rng: np.random.Generator) -> Treatment:
        raise NotImplementedError

    def treat_query(self, history: History, rng: np.random.Generator) -> Treatment:
        """What it makes of the histories that lists are asked for. No user's rows may depend on another's."""
        return self.treat(history, rng)

    def has_own_query(self) -> bool:
        """A training user's query differs from their training weights."""
        return False

    def item_factors(self, history: History) -> Floats | None:
        """What it learns of each item from the training events. Weights are multiplied by it, in queries too."""
        return None

    def blend(self) -> Blend | None:
        return None

    def learns_ranking(self) -> bool:
        """Signals beside the model reorder its lists, by weights that are learned on validation rows."""
        return False

    def parts(self, history: History, situation: Situation) -> list[RulePart]:
        """If it has any, the search turns their dials one at a time, in place of its `search_space`."""
        return []

    def needs_history(self) -> bool:
        """A rating's fate depends on its user's other ratings."""
        return False

    def why_not(self, declared: DeclaredScale, ranks_only: bool) -> str:
        """Why it means nothing on such data, or for a model of ratings; "" if it does."""
        return ""

    def suits(self, declared: DeclaredScale, ranks_only: bool) -> bool:
        """Whether a generated list of transforms should hold it."""
        return not self.why_not(declared, ranks_only)

    def pinned(self, history: History) -> Self:
        """With every number that it would take from the whole of the data as a setting."""
        return self

    def cutoff(self, history: History) -> float | None:
        """Its training threshold, if it has one."""
        return None

    def search_space(self, scale: Scale) -> dict[str, Range]:
        return self.space

    def starts(self, history: History, situation: Situation) -> list[Settings]:
        """Settings that the search tries first."""
        return [{key: values.first() for key, values in self.search_space(history.scale).items()}]

    def training(self, history: History, rng: np.random.Generator, may_be_empty: bool = False) -> Training:
        """`may_be_empty` is for a recipe, which may be applied to a few ratings that hold no like."""
        training = self._applied(self.treat(history, rng), history, may_be_empty)
        return replace(training, item_factors=self.item_factors(history))

    def query(
        self,
        history: History,
        rng: np.random.Generator,
        mean_like: float | None = None,
        item_factors: Floats | None = None,
    ) -> Training:
        """`mean_like` and `item_factors` are those of training."""
        return self._applied(self.treat_query(history, rng), history, True, mean_like, item_factors)

    def _applied(
        self,
        treatment: Treatment,
        history: History,
        may_be_empty: bool,
        mean_like: float | None = None,
        item_factors: Floats | None = None,
    ) -> Training:
        ratings, scale, keep = history.ratings, history.scale, treatment.keep
        if history.kinds and not treatment.overrules_scale and not ratings.values.all():
            keep = (ratings.values != 0) & (True if keep is None else keep)  # a kind that weighs 0 is no dislike
        dislikes = treatment.dislikes
        if not treatment.overrules_scale and (of_scale := scale.is_dislike(ratings.values)).any():
            dislikes = of_scale if dislikes is None else dislikes | of_scale
        ratings = ratings if treatment.values is None else ratings.with_values(treatment.values)
        weights, fades = treatment.weights, treatment.fades
        if keep is not None and not 0 < np.count_nonzero(keep) == len(keep):
            if not may_be_empty and not keep.any():
                cutoff = self.cutoff(history)
                why = "" if cutoff is None else f": none reaches the threshold {cutoff:g}"
                raise NothingLeft(f"The transform {self.name!r} leaves no ratings{why}.")
            ratings = ratings.select(keep)
            dislikes, weights, fades = (_kept(by_row, keep) for by_row in (dislikes, weights, fades))
        scale = treatment.scale or scale
        return Training(
            ratings, scale, dislikes, treatment.restore, weights, mean_like, treatment.off_scale, fades, item_factors
        )


def _kept(by_row: Any, keep: Bools) -> Any:
    return None if by_row is None else by_row[keep]


def cutoffs_to_try(history: History, most: int) -> list[float]:
    """The lowest rating that is a like, and then the ratings that drop equal shares of the data, from none up."""
    values, like = history.ratings.values, history.scale.like
    levels = np.unique(values)
    likes = [] if like is None else levels[levels >= like][:1].tolist()
    if len(levels) > most:
        levels = np.quantile(values, np.arange(most) / most, method="lower")
    return list(dict.fromkeys([*likes, *levels.tolist()]))
