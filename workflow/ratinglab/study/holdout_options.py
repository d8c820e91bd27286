"""What lists should find, and on which windows: the same keys in flags, in Python and in a catalogue entry."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import Field, PositiveInt

from ratinglab.data.durations import Days, seconds_of
from ratinglab.data.folds import Serve
from ratinglab.data.splitters.base import Splitter
from ratinglab.data.target import Exclude, Target
from ratinglab.schema import Schema
from ratinglab.study.spec import Several

_OF_WINDOWS = ("horizon", "windows", "until", "serve")


class HoldoutOptions(Schema):
    target: Annotated[list[Annotated[str, Field(coerce_numbers_to_str=True)]], *Several] = Field(default_factory=list)
    exclude: Exclude | None = None  # by default `target` where one is named, and else `seen`
    horizon: Days | None = None
    windows: PositiveInt | None = None
    until: datetime | None = None
    serve: Serve | None = None

    @classmethod
    def given(cls, options: dict[str, Any]) -> "HoldoutOptions":
        """None stands for an option that was not given."""
        return HoldoutOptions.checked({key: one for key, one in options.items() if one is not None}, "The options")

    def wanted(self) -> Target:
        return Target(tuple(self.target), self.exclude or ("target" if self.target else "seen"))

    def of_windows(self) -> dict[str, Any]:
        settings = {key: getattr(self, key) for key in _OF_WINDOWS if getattr(self, key) is not None}
        return settings | ({"until": seconds_of(self.until)} if self.until else {})

    def applied_to(self, splitter: Splitter) -> Splitter:
        """A splitter that has no such settings stays as it is."""
        return splitter.with_settings(self.of_windows()) if set(_OF_WINDOWS) <= splitter.settings.keys() else splitter
