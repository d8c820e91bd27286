"""What a trial leaves for judging and for a recipe. Reading these loads no kernel and no user's code."""

from dataclasses import dataclass, field

from ratinglab.components import Settings
from ratinglab.data.scale import Scale

WITHOUT = " without "  # joins a metric's key and a part of a learned rule, for its value with that part taken away
UNRENEWED, SOONER = " unrenewed", " renewed sooner"  # follow a metric's key, for its value at another refresh
TIMES_SOONER = 4


@dataclass(frozen=True)
class Measure:
    """What judging needs to know of a metric. It is stored with the results, so judging runs no user's code."""

    key: str  # as in the result files: ndcg_own_mean@10
    label: str  # nDCG@10
    meaning: str
    lower_is_better: bool = False
    top: int | None = None  # None for an error of predictions


@dataclass(frozen=True)
class Attempt:
    of_transform: Settings
    of_model: Settings
    value: float | None  # on the validation rows; None if the fit failed
    failure: str = ""


@dataclass(frozen=True)
class Worth:
    """What one rating, or one stretch of a fine scale, came to weigh."""

    rating: float
    weight: float  # the mean over its rows, with 0 for one that was dropped
    rows: int


@dataclass(frozen=True)
class TrainingFacts:
    """The numbers that a fit took from its training rows."""

    scale: Scale
    of_transform: Settings
    mean_like: float | None
    needs_history: bool
    ratings_a_user: float
    seed: int
    model_seed: int
    digest: str  # of the model's input
    worth: list[Worth]
    query_digest: str = ""  # of the queries and the blend, where they are not the training weights
    trend_half_life: float | None = None  # of the list for a user who cannot be ranked for
    of_model: Settings = field(default_factory=dict)  # those that the fit took from its data, such as EASE's form


@dataclass(frozen=True)
class ExampleEvent:
    item: str
    kind: str  # empty where the data has no kinds
    value: float  # the rating, or the amount
    days_before: float | None  # the moment of the list, where there is one


@dataclass(frozen=True)
class ExampleList:
    """One user's list, with what came before and after it."""

    items_met: int  # in their history
    latest: list[ExampleEvent]
    listed: list[str]
    is_hit: list[bool]
    targets: list[str]  # the first few
    target_count: int
