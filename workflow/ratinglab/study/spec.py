"""What a study asks: the same object from YAML, from flags and from Python."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from ratinglab.components import Settings
from ratinglab.data.dataset import Dataset
from ratinglab.data.durations import Days, seconds_of
from ratinglab.data.folds import Serve
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.columns import GAIN, without_gain
from ratinglab.data.readers.format import as_text
from ratinglab.data.splitters.base import Splitter
from ratinglab.data.target import Exclude, Target
from ratinglab.errors import RatinglabError
from ratinglab.schema import Schema

DEFAULT = "default"  # among transforms or models: the stock ones that suit the data
Paper = Literal["first-paper", "second-paper"]
Threshold = float | Annotated[str, Field(pattern=r"^(like|\d+(\.\d+)?%)$")]
_OF_TARGET = ("target", "exclude", "only", "without", "max_repeats", "gain")
_OF_WINDOWS = ("horizon", "windows", "until", "serve", "refresh")


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _distinct(values: list[Any]) -> list[Any]:
    return list({value if isinstance(value, str | float | int) else id(value): value for value in values}.values())


Several = (BeforeValidator(as_list), AfterValidator(_distinct))


class Grid(Schema):
    """Every transform at every combination of one model's settings."""

    model: str
    transforms: Annotated[list[str], *Several] = Field(default=["none"])
    reference: str = "none"
    settings: dict[str, Any] = Field(default_factory=dict)
    thresholds: Annotated[list[Threshold], *Several] = Field(default=["like"], min_length=1)
    tuned: bool = False
    derived: Annotated[list[str], *Several] = Field(default_factory=list)


class Study(Schema):
    """Either `grids`, or a comparison: every transform with every model, each searched for `metric`.

    A component is a name, `file.py:name`, `package.module:name` or, from Python, the object itself.
    """

    title: str = ""
    transforms: Annotated[list[Any], *Several] = Field(default=[DEFAULT], min_length=1)
    models: Annotated[list[Any], *Several] = Field(default=[DEFAULT], min_length=1)
    settings: dict[str, Settings] = Field(default_factory=dict)  # fixed, by the name of a model or a transform
    reference: Any = None  # the user's own: a rule, a simple list, or the name of another system's lists
    signals: Annotated[list[Any], *Several] = Field(default_factory=list)  # the user's own, for the learned ranking
    metric: Any = None  # by default the first of `metrics`, or nDCG@10
    relevant: Literal["liked", "own-mean", "graded"] | None = None
    budget: PositiveInt | None = None
    split: Any = None
    drop_behind: bool | Literal["other-models"] = False  # do not test default arms that are unlikely to win
    sweep: dict[str, Annotated[list[Any], Field(min_length=2)]] = Field(default_factory=dict)  # by `rule.setting`
    against: str | None = None  # the rule that a paper's table marks the others against; by default the reference
    per_user: bool = False  # write each user's values

    grids: dict[Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w-]{0,59}$")], Grid | None] | None = None
    top: Annotated[list[PositiveInt], *Several] = Field(default=[10], min_length=1)
    protocols: list[Literal["published", "fair"]] = Field(default=["published", "fair"], min_length=1)
    metrics: list[str] = Field(default_factory=list)
    figures: list[str] = Field(default_factory=list)
    claims: Paper | None = None

    @field_validator("settings", mode="before")
    @classmethod
    def _nest_dotted_keys(cls, settings: Any) -> Any:
        if not isinstance(settings, dict):
            return settings
        nested: dict[str, Any] = {}
        for key, value in settings.items():
            owner, dot, setting = str(key).partition(".")
            if not dot and not isinstance(value, dict):
                raise ValueError(f"say whose setting {key!r} is, as in ease.regularization")
            nested[owner] = nested.get(owner, {}) | ({setting: value} if dot else value)
        return nested

    @model_validator(mode="after")
    def _has_one_form(self) -> Self:
        if self.grids is not None and (
            both := self.model_fields_set & {"transforms", "models", "settings", "reference", "signals", "sweep"}
        ):
            raise ValueError(f"`{min(both)}` belongs in each grid of a study that has `grids`")
        if plain := [key for key in self.sweep if "." not in key]:
            raise ValueError(f"say whose setting {plain[0]!r} is, as in decay.half_life")
        for metric in self.metrics:
            if metric.rpartition("@")[2].isdecimal() and int(metric.rpartition("@")[2]) not in self.top:
                raise ValueError(f"the metric {metric} needs its list length in `top`")
        return self


def _file_or_ids(given: Any) -> Any:
    if isinstance(given, str | PathLike):
        return fspath(given)
    if hasattr(given, "columns") or not isinstance(given, Iterable):
        raise ValueError("give the name of a file, or a list or a column of item ids")
    return list(map(as_text, given.to_pylist() if hasattr(given, "to_pylist") else given))


Items = Annotated[str | list[str], BeforeValidator(_file_or_ids)]


class HoldoutOptions(Schema):
    target: Annotated[list[Annotated[str, Field(coerce_numbers_to_str=True)]], *Several] = Field(default_factory=list)
    exclude: Exclude | None = None  # by default `target` where one is named, and else `seen`
    only: Items | None = None
    without: Items | None = None
    max_repeats: NonNegativeInt | None = None
    gain: Annotated[str, Field(min_length=1, coerce_numbers_to_str=True)] | None = None
    core: PositiveInt | None = None
    horizon: Days | None = None
    windows: PositiveInt | None = None
    until: datetime | None = None
    serve: Serve | None = None
    refresh: Days | None = None

    @classmethod
    def given(cls, options: dict[str, Any]) -> "HoldoutOptions":
        """None stands for an option that was not given."""
        return HoldoutOptions.checked({key: one for key, one in options.items() if one is not None}, "The options")

    def wanted(self) -> Target:
        """But for `only` and `without`, which `target_on` reads."""
        exclude = self.exclude or ("target" if self.target else "seen")
        return Target(tuple(self.target), exclude, max_repeats=self.max_repeats, gain=self.gain or "")

    def target_on(self, dataset: Dataset) -> Target:
        only, without = _item_ids("only", self.only, dataset), _item_ids("without", self.without, dataset)
        target = replace(self.wanted(), only=only, without=without or ()).on(dataset)
        if not target.allowed(dataset.item_ids).any():
            raise RatinglabError("--only and --without leave no item for a list.")
        return target

    def of_target(self) -> dict[str, Any]:
        return self.model_dump(include=set(_OF_TARGET), exclude_defaults=True)

    def item_files(self) -> dict[str, str]:
        return {key: one for key, one in (("only", self.only), ("without", self.without)) if isinstance(one, str)}

    def reading(self, options: ReadOptions) -> ReadOptions:
        """With the column of the gain."""
        if self.gain is None:
            return options
        return options.model_copy(update={"columns": [*without_gain(options.columns or []), f"{GAIN}={self.gain}"]})

    def of_windows(self) -> dict[str, Any]:
        settings = {key: getattr(self, key) for key in _OF_WINDOWS if getattr(self, key) is not None}
        return settings | ({"until": seconds_of(self.until)} if self.until else {})

    def needs_windows(self) -> bool:
        return bool(self.of_windows()) and self.of_windows() != {"serve": "next"}

    def checked_for(self, plain: Splitter) -> Splitter:
        """`applied_to` it, if it takes all that was given."""
        splitter = self.applied_to(plain)
        if self.needs_windows() and not cuts_windows(plain):
            option = next(key for key, value in self.of_windows().items() if value != "next")
            raise RatinglabError(f"--{option} belongs to the split 'windows', not {plain.name!r}. Leave it out.")
        if self.serve == "next" and not (cuts_windows(plain) or splitter.is_by_step()):
            raise RatinglabError(f"--serve next takes the split windows, sessions or a test file, not {plain.name!r}.")
        return splitter

    def applied_to(self, splitter: Splitter) -> Splitter:
        """One that cuts no windows takes only the core, and perhaps a test by step."""
        of_windows = self.of_windows() if cuts_windows(splitter) else {}
        of_windows |= {"serve": "next"} if self.serve == "next" and "serve" in splitter.settings else {}
        return splitter.with_settings(of_windows | ({"training_core": self.core} if self.core else {}))


def cuts_windows(splitter: Splitter) -> bool:
    return set(_OF_WINDOWS) <= splitter.settings.keys()


def _item_ids(option: str, given: str | list[str] | None, dataset: Dataset) -> tuple[str, ...] | None:
    """Ids that the data lacks are kept, since later data may have them."""
    if given is None:
        return None
    known = set(dataset.item_ids)
    if isinstance(given, str):
        from ratinglab.data.readers.items import read_ids  # it imports Arrow, which most jobs do without

        given = read_ids(Path(given).expanduser(), dataset.format.columns.get("item", ""), known)
    elif given and known.isdisjoint(given):
        raise RatinglabError(f"--{option} names no item that the data has. It starts with {given[0][:60]!r}.")
    return tuple(sorted(set(given)))
