"""The models: where each is implemented, its settings, and the settings that tuning tries."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from ratinglab.errors import unknown
from ratinglab.schema import Schema

Features = Annotated[int, Field(ge=1, le=1024)]


class AlsWr(Schema):
    features: Features = 10
    regularization: PositiveFloat = 0.05
    iterations: PositiveInt = 10
    init: Literal["random", "mahout"] = "random"
    pairing: Literal["correct", "mahout"] = "correct"


class BiasedAls(Schema):
    features: Features = 20
    regularization: PositiveFloat = 0.08
    iterations: PositiveInt = 10


class Svdpp(Schema):
    features: Features = 20
    regularization: float = Field(default=0.05, ge=0)
    iterations: PositiveInt = 30
    learning_rate: PositiveFloat = 0.015


class ImplicitAls(Schema):
    features: Features = 20
    regularization: float = Field(default=0.01, ge=0)
    alpha: PositiveFloat = 5.0
    iterations: PositiveInt = 15


class UserKnn(Schema):
    neighbors: int = Field(default=150, ge=1, le=1_000_000)
    aggregation: Literal["deviation", "count"] = "deviation"
    min_overlap: PositiveInt = 1
    thresholded: bool = False  # recommend only predictions ≥ θ


@dataclass(frozen=True)
class Model:
    module: str  # in this package, with a function `fit`
    reads: Literal["ratings", "likes"]  # a model of ratings predicts them; a model of likes only ranks
    settings: type[Schema] = Schema
    candidates: tuple[dict[str, Any], ...] = ()


def _regularizations(*values: float) -> tuple[dict[str, Any], ...]:
    return tuple({"regularization": value} for value in values)


# With four candidates a square would put each on an edge, so alpha and λ rise together.
_CONFIDENCES = tuple(
    {"alpha": alpha, "regularization": penalty} for alpha, penalty in ((1.5, 3), (3, 10), (6, 30), (12, 90))
)

MODELS = {
    "als-wr": Model("als_wr", "ratings", AlsWr, _regularizations(0.06, 0.15, 0.35, 0.8)),
    "biased-als": Model("biased_als", "ratings", BiasedAls, _regularizations(0.04, 0.08, 0.16, 0.32)),
    "svdpp": Model("svdpp", "ratings", Svdpp, _regularizations(0.025, 0.05, 0.1, 0.2)),
    "implicit-als": Model("implicit_als", "likes", ImplicitAls, _CONFIDENCES),
    "user-knn": Model("user_knn", "ratings", UserKnn),
    "bias": Model("bias", "ratings"),
    "user-mean": Model("user_mean", "ratings"),
    "item-mean": Model("item_mean", "ratings"),
    "popularity": Model("popularity", "likes"),
    "random": Model("random_order", "likes"),
}


def find_model(name: str) -> Model:
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[name]
