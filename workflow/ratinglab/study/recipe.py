"""A recipe as it is stored: the chosen arm, with every number pinned. Reading one runs no code."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from ratinglab.components import Settings, Spec
from ratinglab.data.durations import Days
from ratinglab.data.folds import Serve
from ratinglab.data.options import ReadOptions
from ratinglab.data.profile import Profile
from ratinglab.data.readers.columns import GAIN
from ratinglab.data.readers.format import Format
from ratinglab.data.readers.later import REMEMBERED, remembered
from ratinglab.data.scale import Scale
from ratinglab.data.target import Exclude, Target
from ratinglab.errors import RatinglabError, unknown
from ratinglab.files import read_json, write_json
from ratinglab.recommender.ranking import Ranking
from ratinglab.recommender.signals import SIGNALS, Content, Price
from ratinglab.recommender.storage import converted_recipe
from ratinglab.schema import Schema
from ratinglab.study.results import CellInfo, CellResult, ComponentInfo

FORMAT = 3


class StoredComponent(Schema):
    name: str
    settings: Settings = Field(default_factory=dict)
    # Of a user's own. They are only ever shown and compared: the user names the code again to apply it.
    source: str | None = None
    digest: str = ""

    @classmethod
    def of(cls, part: ComponentInfo, settings: Settings) -> Self:
        if not part.spec.users_digest:  # a study numbers a built-in that it holds twice
            return cls(name=re.sub(r"-\d+$", "", part.spec.name), settings=settings)
        return cls(name=part.spec.name, settings=settings, source=part.spec.source, digest=part.spec.users_digest)


class StoredSplit(Schema):
    """What cuts the tested folds again, with the recipe's seed and target."""

    splitter: StoredComponent
    repeats: PositiveInt  # the folds that were asked for. A window with no case is left out
    core: PositiveInt | None = None
    declared: dict[str, Any] = Field(default_factory=dict)  # the reading options that the pinned scale replaces

    @classmethod
    def of(cls, splitter: Spec, repeats: int, core: int | None) -> Self:
        return cls(splitter=StoredComponent.of(ComponentInfo(splitter), splitter.fixed), repeats=repeats, core=core)


class StoredFold(Schema):
    """Each fold chooses its own settings."""

    of_transform: Settings
    of_model: Settings
    training_rows: NonNegativeInt  # by which other data is noticed


class Forecast(Schema):
    """What the study measured for this arm, to set beside how it does later."""

    metric: str  # the key of the one that decided, such as ndcg@10
    value: float
    low: float | None = None  # the lowest and the highest score of a window or fold
    high: float | None = None
    cases: NonNegativeInt = 0
    baselines: dict[str, float] = Field(default_factory=dict)  # the simple lists' scores on the same cases
    horizon: Days | None = None  # the mean length of a window


class RecipeFile(Schema):
    format: Literal[3] = 3
    transform: StoredComponent
    model: StoredComponent
    reads: Literal["ratings", "weights", "likes"]
    scale: Scale
    dislikes: str  # in words, for the reader
    mean_like: PositiveFloat | None = None  # what the likes' weights are divided by
    needs_history: bool = False
    ratings_a_user: NonNegativeFloat = 0  # in the ratings that were tested
    seed: NonNegativeInt = 0
    repeat: NonNegativeInt = 0
    model_seed: NonNegativeInt = 0  # the `random_state` of the fit that was tested
    reading: dict[str, Any] = Field(default_factory=dict)
    fields: Format = Field(default_factory=Format)  # as the reader found them
    profile: Profile | None = None  # of that data
    target: list[str] = Field(default_factory=list)  # kinds of event; none stands for all, or on ratings the likes
    exclude: Exclude = "seen"
    only: list[str] | None = None  # the ids of the only items that a list may hold
    without: list[str] = Field(default_factory=list)
    max_repeats: NonNegativeInt | None = None
    gain_column: str = ""  # what a hit was weighed by. Only `score` reads it
    serve: Serve | None = None  # how it was tested, if on windows or by step
    trend_half_life: Days | None = None  # of the list for a user who cannot be ranked for
    each_event_votes: bool = False  # how the trend that was tested counts; otherwise each user votes once
    gain: float | None = None  # over the reference rule with this model, as a share of that
    gain_without_blend: float | None = None  # what the weights alone gave, where there are other signals
    forecast: Forecast | None = None
    split: StoredSplit | None = None
    folds: list[StoredFold] = Field(default_factory=list)
    refresh: Days | None = None  # how often it was renewed in the test
    own_signals: list[StoredComponent] = Field(default_factory=list)
    ranking: Ranking | None = None

    @model_validator(mode="before")
    @classmethod
    def _converted(cls, given: Any) -> Any:
        """Here and not in `load`, since a stored decision holds recipes too."""
        is_old = isinstance(given, dict) and given.get("format") in (1, 2)
        return converted_recipe(given) if is_old and isinstance(given.get("reading", {}), dict) else given

    @model_validator(mode="after")
    def _has_its_signals(self) -> Self:
        known = [*SIGNALS, *(one.name for one in self.own_signals)]
        for name in (name for name in (self.ranking.signals if self.ranking else ()) if name not in known):
            raise unknown("signal", name, known)
        return self

    @field_validator("scale")
    @classmethod
    def _rising(cls, scale: Scale) -> Scale:
        if scale.low > scale.high:
            raise ValueError(f"its low, {scale.low:g}, is above its high, {scale.high:g}")
        return scale

    @field_validator("reading")
    @classmethod
    def _lasting(cls, reading: dict[str, Any]) -> dict[str, Any]:
        for key in reading.keys() - REMEMBERED:
            raise unknown("option", key, REMEMBERED)
        return reading

    @classmethod
    def of(cls, cell: CellResult) -> Self:
        """With the settings that were chosen last, and so on the most rows."""
        info, last = cell.info, cell.latest
        trained = last.trained
        assert trained is not None
        return cls(
            transform=StoredComponent.of(info.transform, trained.of_transform),
            model=StoredComponent.of(info.model, info.settings | last.chosen | trained.of_model),
            reads=info.reads,  # type: ignore[arg-type]
            scale=trained.scale,
            dislikes=trained.scale.dislikes_in_words(),
            mean_like=trained.mean_like,
            needs_history=trained.needs_history,
            ratings_a_user=round(trained.ratings_a_user, 2),
            seed=trained.seed,
            repeat=len(cell.repeats) - 1,
            model_seed=trained.model_seed,
            target=list(info.target.kinds),
            exclude=info.target.exclude,
            only=None if info.target.only is None else list(info.target.only),
            without=list(info.target.without),
            max_repeats=info.target.max_repeats,
            gain_column=info.target.gain,
            serve=info.windows[-1].serve if info.windows else "next" if info.by_step else None,
            refresh=info.windows[-1].refresh if info.windows else None,
            own_signals=[StoredComponent.of(one, one.spec.fixed) for one in info.own_signals if last.ranking],
            ranking=last.ranking,
            trend_half_life=trained.trend_half_life,
            folds=[
                StoredFold(
                    of_transform=one.trained.of_transform,
                    of_model=info.settings | one.chosen | one.trained.of_model,
                    training_rows=rows,
                )
                for one in cell.repeats
                if one.trained and (rows := int(one.overall["fair"].get("training_rows", 0)))
            ],
        )

    @classmethod
    def untested(cls, scale: Scale) -> Self:
        """For data that is too little to test anything."""
        none, popularity = StoredComponent(name="none"), StoredComponent(name="popularity")
        return cls(transform=none, model=popularity, reads="likes", scale=scale, dislikes=scale.dislikes_in_words())

    def with_untested_model(self, dropped: CellInfo) -> Self:
        """With a model that was dropped, at the settings that its search chose."""
        assert dropped.drop
        model = StoredComponent.of(dropped.model, dropped.settings | dropped.drop.chosen)
        return self.model_copy(update={"model": model, "gain": None, "forecast": None, "folds": []})

    def wanted(self) -> Target:
        only = None if self.only is None else tuple(self.only)
        return Target(tuple(self.target), self.exclude, only, tuple(self.without), self.max_repeats)

    def needs_items(self) -> bool:
        return bool(self.ranking and self.ranking.signals.keys() & {Content.name, Price.name})

    def kinds(self) -> list[str]:
        """Of event: those of its data or, in a recipe with no profile, those that its rule weighs."""
        return list(self.profile.kinds if self.profile else self.transform.settings.get("kinds") or ())

    def with_format(self, readings: list[dict[str, Any]]) -> Self:
        """From the accounts of how its data was read."""
        fields, profile = Format.found_in(readings), readings[0].get("profile") if readings else None
        fields = replace(fields, columns={role: name for role, name in fields.columns.items() if role != GAIN})
        return self.model_copy(update={"fields": fields, "profile": profile and Profile(**profile)})

    def read_with(self, options: dict[str, Any]) -> Self:
        checked = ReadOptions.checked(options, "Reading options").model_dump(mode="json", exclude_defaults=True)
        return self.model_copy(update={"reading": remembered(checked)})

    def save(self, path: Path) -> None:
        write_json(path, self.model_dump(mode="json"))

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            content = read_json(path)
        except OSError as error:
            raise RatinglabError(f"Cannot read {path}: {error.strerror}") from None
        except ValueError:
            raise RatinglabError(f"{path} is no recipe: it is not JSON. `compare` leaves one as recipe.json.") from None
        if isinstance(content, dict) and isinstance(content.get("format"), int) and content["format"] > FORMAT:
            raise RatinglabError(f"{path} has format {content['format']}, from a later ratinglab. Upgrade to read it.")
        return cls.checked(content, f"The recipe {path}")
