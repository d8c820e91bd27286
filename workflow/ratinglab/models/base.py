"""What every model is given, and what it gives back."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal, Self, get_args, get_origin

import numpy as np
from pydantic import Field

from ratinglab.components import Component, Range, Settings
from ratinglab.data.log import History
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.data.sampling import generator
from ratinglab.errors import RatinglabError, advice
from ratinglab.machine import available_memory, spell_bytes
from ratinglab.models.scorers.base import Arrays, SameForAll, Scorer
from ratinglab.models.scorers.reached import SameScores, Scores
from ratinglab.transforms.base import Training, Transform
from ratinglab.transforms.weights import Reads

Features = Annotated[int, Field(ge=1, le=1024)]


class Diverged(RatinglabError):
    """These settings give no usable fit. A search records that, and goes on."""


@dataclass(frozen=True)
class Context:
    item_ids: list[str]
    seed: int = 0
    repeat: int = 0
    threads: int = 1

    def rng(self, purpose: str = "model") -> np.random.Generator:
        return generator(self.seed, purpose, self.repeat)

    def model_seed(self) -> int:
        """For a library that takes an integer."""
        return int(self.rng().integers(2**31))


@dataclass(frozen=True)
class Fitted:
    scores: Scores  # of the users that it was trained on
    floor: float = -np.inf  # an item that scores less is never recommended
    users_at_once: int = 16  # the fewest for which `scores` is fast
    # Both are None if the model knows only the users that it was trained on.
    for_query: Callable[[Ratings], Scores] | None = None  # `scores` for any users' weights, fast
    scorer: Callable[[], Scorer] | None = None  # the form that is reported, saved and served
    factors: tuple[Floats, Floats] | None = None  # of the users and of the items, if a score is their dot product


@dataclass(frozen=True)
class Size:
    """Of a dataset, known or estimated."""

    rows: int
    users: int
    items: int

    @classmethod
    def of(cls, ratings: Ratings) -> Self:
        return cls(
            len(ratings), int(np.count_nonzero(ratings.user_counts())), int(np.count_nonzero(ratings.item_counts()))
        )


class Model(Component):
    """A built-in is a subclass with `train`, and a line in `registry.MODELS`."""

    kind = "model"
    reads: ClassVar[Reads] = Reads.WEIGHTS
    is_random: ClassVar[bool] = True  # two seeds give two fits
    is_baseline: ClassVar[bool] = False  # advice must not lose to it
    is_logged: ClassVar[bool] = False  # its lists are another system's, so it can be compared with but not served
    is_renewed: ClassVar[bool] = False  # it is made of the trend at its `half_life`, which new events renew
    lists_own_items: ClassVar[bool] = False  # so it means nothing where those are kept out of a list
    is_reentrant: ClassVar[bool] = True  # two fits may be in use at once
    trial_share: ClassVar[float] = 1.0  # what a trial of the search takes, as a share of `seconds`
    why_no_scorer: ClassVar[str] = "predicts ratings from what it keeps of each user"  # if its fit has none

    def train(self, training: Training, context: Context) -> Fitted:
        raise NotImplementedError

    def trainer(self, training: Training, context: Context) -> Callable[[Self], Fitted]:
        """For the search: fits models of this kind, sharing the work that no searched setting changes."""
        return lambda model: model.train(training, context)

    def restored(self, arrays: Arrays) -> Scorer:
        """Of a user's own model: its saved scorer. A built-in scorer is restored by its `kind`, with no model."""
        raise RatinglabError(f"The model {self.name!r} is not the one that this recommender was trained with.")

    def space_on(self, size: Size) -> dict[str, Range]:
        """Its `space`, less the settings that would take too long or too much memory on data of this size."""
        return self.space

    def first_trial(self, training: Training) -> Settings:
        """The settings that the search tries first."""
        return {key: values.first() for key, values in self.space.items()}

    def pinned(self, training: Training) -> Settings:
        """The settings that a fit takes from its data and its machine. A recipe keeps them as they were tested."""
        return {}

    def rule(self, given: Transform) -> Transform:
        """What weighs the events for it: the arm's rule, unless it is a simple list with a weighing of its own."""
        return given

    def starts(self, history: History) -> list[Settings]:
        """Settings to try before any search, for a model whose fit costs next to nothing."""
        return []

    def ranks_only(self) -> bool:
        """Its scores are no ratings."""
        return self.reads is not Reads.RATINGS

    def why_not(self, transform: Transform, counts: bool) -> str:
        """Why these settings mean nothing with that transform or on counts; "" if they do."""
        return ""

    def limit(self, size: Size) -> str:
        """What it leaves out on data of this size, if anything."""
        return ""

    def memory(self, size: Size) -> int:
        """The bytes that a fit needs beside the ratings."""
        return 1000 * (size.users + size.items)

    def seconds(self, size: Size) -> float:
        """Roughly, one fit on one core of a middling machine."""
        return 4e-7 * size.rows

    def list_seconds(self, size: Size) -> float:
        """The same for one user's list."""
        return 2e-9 * size.items


def from_factors(users: Floats, items: Floats, known_users: Bools, known_items: Bools) -> Fitted:
    """Scores p_u · q_i, for the users and items that the model knows."""
    users, items = users.astype(np.float32, order="C"), items.astype(np.float32, order="C")
    for factors, known in ((users, known_users), (items, known_items)):
        if not (np.abs(factors[known]) < 1e17).all():  # so that no product overflows either
            raise Diverged("The fit diverged. Raise the regularization, or lower the learning rate.")
        factors[~known] = np.nan
    by_feature = np.ascontiguousarray(items.T)
    return Fitted(lambda some: users[some] @ by_feature, users_at_once=64, factors=(users, items))


def from_item_scores(scores: Floats) -> Fitted:
    """The same scores for every user."""
    for_all = SameScores(scores.astype(np.float32))
    return Fitted(for_all, for_query=lambda query: for_all, scorer=lambda: SameForAll(for_all.by_item))


def random_factors(counts: Ints, features: int, deviation: float, rng: np.random.Generator) -> Floats:
    """Only those with a training rating draw, so an id that occurs in test rows alone shifts nothing."""
    factors = np.zeros((len(counts), features), dtype=np.float32)
    factors[counts > 0] = rng.normal(0, deviation, (np.count_nonzero(counts), features))
    return factors


def standardised(ratings: Ratings) -> tuple[Ratings, float, float]:
    """(r − mean) / deviation, with both. A regularization then means the same on any scale and in any arm."""
    mean, deviation = float(ratings.values.mean()), float(ratings.values.std())
    deviation = deviation if deviation > 1e-9 else 1.0
    return ratings.with_values((ratings.values - mean) / deviation), mean, deviation


def from_biased_factors(users: Floats, items: Floats, ratings: Ratings, mean: float, deviation: float) -> Fitted:
    """Scores mean + deviation · (p_u · q_i + b_u + b_i), each bias being its factors' last column."""
    return from_factors(
        np.column_stack([users[:, :-1] * deviation, users[:, -1] * deviation + mean, np.ones(len(users))]),
        np.column_stack([items[:, :-1], np.ones(len(items)), items[:, -1] * deviation]),
        ratings.user_counts() > 0,
        ratings.item_counts() > 0,
    )


def refuse_too_large(models: Iterable[Model], size: Size, in_study: bool = False) -> None:
    available = available_memory()
    for model in models:
        if (needed := model.memory(size)) > available:
            owner = f"{model.name}." if in_study else ""
            ways = [advice("--set", f"{owner}{key}={value}") for key, value in _smaller(model, size, available // 2)]
            raise RatinglabError(
                f"The model {model.name!r} needs about {spell_bytes(needed)} of memory for this data, and "
                f"{spell_bytes(available)} are available. "
                + (f"It would fit with {' or '.join(ways)}." if ways else "Choose another, or give it more memory.")
            )


def _smaller(model: Model, size: Size, memory: int) -> Iterator[tuple[str, Any]]:
    """Each setting that lets the model fit, with a value: another of its choices, or a number halved often enough."""
    for key, about in type(model).model_fields.items():
        value = getattr(model, key)
        halves = [value >> times for times in range(1, value.bit_length())] if type(value) is int else []
        with suppress(RatinglabError):  # below the setting's range
            for other in get_args(about.annotation) if get_origin(about.annotation) is Literal else halves:
                if model.with_settings({key: other}).memory(size) <= memory:
                    yield key, other
                    break
