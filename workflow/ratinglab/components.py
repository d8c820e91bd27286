"""What transforms, models, metrics and splitters have in common: a name, typed settings and a search space."""

import math
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Self

from ratinglab.errors import RatinglabError
from ratinglab.schema import Schema

Settings = dict[str, Any]

_USUAL_STEP = 0.12


class Undefined(RatinglabError):
    """A component cannot run on this data. A comparison skips its arms, and says why."""


class NothingLeft(Undefined):
    """A transform left nothing to train on."""


@dataclass(frozen=True)
class Range:
    """The values that the search may give a setting."""

    low: float
    high: float
    log: bool = False  # steps are ratios, not differences
    whole: bool = False
    among: tuple[float, ...] = ()  # if there are any, the only values to try
    start: float | None = None  # the first value tried; by default the middle
    cost: float = 0.0  # the share of the score that a doubling must gain, where it makes a fit slower
    bounded: bool | Literal["below"] = False  # nothing lies beyond its ends, so a choice there is no edge
    step: float | None = None  # a ratio or difference that should change the score; by default 12% of the range
    follows: tuple[tuple[str, float], ...] = ()  # other settings, with how many steps it takes along for one of theirs
    with_squares: bool = False  # its best value is in proportion to the mean square of the training weights

    def __post_init__(self) -> None:
        if not self.low < self.high or (self.log and self.low <= 0):
            raise RatinglabError(f"A Range needs low < high, and with log=True a low above 0: {self}.")

    def at(self, position: float) -> float:
        """The value that lies `position` of the way from `low` to `high`, to three digits."""
        low, high = self._scaled(self.low), self._scaled(self.high)
        value = low + position * (high - low)
        if self.among:
            return min(self.among, key=lambda one: abs(self._scaled(one) - value))
        value = math.exp(value) if self.log else value
        if self.whole:
            return round(value)
        digits = 2 - math.floor(math.log10(value if self.log else self.high - self.low))
        return min(max(round(value, digits), self.low), self.high) + 0.0

    def position(self, value: float) -> float:
        low, high = self._scaled(self.low), self._scaled(self.high)
        return (self._scaled(value) - low) / (high - low)

    def nearest(self, value: float) -> float:
        return self.at(self.position(value))

    def step_share(self) -> float:
        """The step, as a share of the range."""
        if self.step is None:
            return _USUAL_STEP
        return self._scaled(self.step) / (self._scaled(self.high) - self._scaled(self.low))

    def first(self) -> float:
        return self.at(0.5) if self.start is None else self.start

    def is_edge(self, value: float) -> bool:
        position = self.position(value)
        return (position <= 0.02 and not self.bounded) or (position >= 0.98 and self.bounded is not True)

    def up_to(self, most: float) -> "Range":
        """Without the values above `most`. It keeps the one at which a search starts."""
        if most >= self.high:
            return self
        among = tuple(value for value in self.among if value <= max(most, self.first()))
        return replace(self, high=among[-1] if among else max(most, self.first()), among=among)

    def _scaled(self, value: float) -> float:
        return math.log(value) if self.log else value


class Component(Schema):
    """Its fields are its settings. One that is given is fixed, and the search leaves it alone."""

    kind: ClassVar[str]  # transform, model, metric or split
    name: ClassVar[str]
    meaning: ClassVar[str] = ""  # in plain words
    space: ClassVar[dict[str, Range]] = {}
    libraries: ClassVar[tuple[str, ...]] = ()  # an upgrade of these reruns its cells
    # Of a user's component: `file.py:name`, or "" if it came as an object; and a digest of its code.
    users_source: ClassVar[str | None] = None
    users_digest: ClassVar[str] = ""
    users_object: ClassVar[tuple[Any, ...]] = ()  # as it was given; in a tuple, or a function would become a method

    @property
    def settings(self) -> Settings:
        return self.model_dump()

    @property
    def fixed(self) -> Settings:
        return self.model_dump(include=self.model_fields_set)

    def with_settings(self, settings: Settings) -> Self:
        if not settings:
            return self
        return self.checked(self.fixed | settings, f"Settings of {self.name}")

    def spec(self) -> "Spec":
        built_in = next(kind for kind in type(self).__mro__ if kind.__module__ != "ratinglab.user_code")
        source = f"{built_in.__module__}:{built_in.__name__}" if self.users_source is None else self.users_source
        return Spec(self.name, source, self.fixed, self.users_digest)


@dataclass(frozen=True)
class Spec:
    """A component as plain data, from which a job makes it again."""

    name: str
    source: str
    fixed: Settings
    users_digest: str = ""  # empty for a built-in
