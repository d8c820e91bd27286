"""A user's own model: a matrix in, and out something that scores users."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Self, cast

import numpy as np

from ratinglab import user_code
from ratinglab.data.items import padded
from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.errors import RatinglabError
from ratinglab.models.base import Context, Fitted, Model
from ratinglab.models.implicit_package import fit_factors
from ratinglab.models.scorers import USERS_OWN
from ratinglab.models.scorers.base import Arrays, Scorer
from ratinglab.models.solvers.linear import SparseProduct
from ratinglab.models.solvers.panels import FAINTEST
from ratinglab.models.solvers.sparse import with_items
from ratinglab.transforms.base import Training
from ratinglab.transforms.weights import Reads, as_matrix, model_input

_LARGEST = 1e30  # leaves room above it for any number of items to stay apart
TO_BE_SAVED = (
    "To be saved, a model's `fit` returns an object with the methods `score(queries)` and `arrays()`, and the model "
    "has a method `restore(arrays)` that makes that object again."
)
_OWN = "own_"  # begins the names of a user's arrays
_SETTINGS = ("factors", "regularization", "alpha", "iterations", "learning_rate", "neg_prop", "K", "K1", "B")


def adopt_model(given: Any) -> Model:
    """A function, a class or an object of the user's, or an unfitted model of the `implicit` package."""
    classes = inspect.getmro(given if inspect.isclass(given) else type(given))
    if not any(one.__module__.startswith("implicit.") for one in classes):
        if inspect.isfunction(given) and given.__module__.startswith("implicit."):  # a factory, as in implicit.als
            return adopt_model(given())
        return user_code.adopted(given, CustomModel, "fit")
    model, name = given() if inspect.isclass(given) else given, user_code.name_of(given)
    if any(getattr(model, fitted, None) is not None for fitted in ("item_factors", "similarity")):
        raise RatinglabError(f"The model {name!r} has been fitted, perhaps on test ratings. Pass a new one.")
    reads = Reads.WEIGHTS if hasattr(model, "alpha") or hasattr(model, "similarity") else Reads.LIKES
    if type(model).__name__ in ("BM25Recommender", "TFIDFRecommender"):  # their weighting is undefined below 0
        reads = Reads.LIKES
    plain = {key: value for key, value in vars(model).items() if isinstance(value, int | float) and key in _SETTINGS}
    attributes = {"__module__": __name__, "unfitted": model, "reads": reads, "settings": property(lambda self: plain)}
    return type(name, (_FromImplicit,), attributes | {"meaning": "your model from the implicit package"})()


class CustomModel(Model):
    """The class form of a model. Its fields are its settings, and `space` gives the `Range` of those to search."""

    is_reentrant = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.reads = Reads(cls.reads)  # a user may write "likes"

    def fit(self, weights: Any) -> Any:
        """A users × items CSR matrix in. Out, either of:

        - a function from an array of row numbers to those users' scores;
        - an object whose `score(queries)` scores any rows like those of `weights`. To be saved, it has `arrays()`,
          a dict of NumPy arrays, from which the model's `restore(arrays)` makes it again.
        """
        raise NotImplementedError("a Model needs a method `fit`")

    def train(self, training: Training, context: Context) -> Fitted:
        ratings, what = model_input(training, self.reads), f"The model {self.name!r}"
        with user_code.blamed(what):
            fitted = copy.deepcopy(self).fit(as_matrix(ratings))
        if not callable(fitted):
            scorer = OwnScorer(fitted, ratings.item_counts() > 0, self)
            return Fitted(scorer.together(ratings), for_query=scorer.together, scorer=lambda: scorer)
        unknown_users = ratings.user_counts() == 0

        def scores(users: Ints) -> Floats:
            with user_code.blamed(what):
                given = fitted(users.copy())
            block = _checked_scores(given, (len(users), ratings.n_items), what)
            block[unknown_users[users]] = np.nan
            return block

        return Fitted(scores)

    def restored(self, arrays: Arrays) -> Scorer:
        restore = _restore_of(self)
        with user_code.blamed(f"The model {self.name!r}"):
            own = {key.removeprefix(_OWN): value for key, value in arrays.items() if key.startswith(_OWN)}
            fitted = restore(own)
        return OwnScorer(fitted, arrays["known"], self)


def _restore_of(model: Model) -> Callable[[Arrays], Any]:
    """The model's own, or that of the class, object or function that the user gave."""
    for owner in (model, *model.users_object):
        if hasattr(owner, "restore"):
            with user_code.blamed(f"The model {model.name!r}"):
                fresh: Any = owner() if inspect.isclass(owner) else copy.deepcopy(owner)
            return cast(Callable[[Arrays], Any], fresh.restore)
    raise RatinglabError(f"The model {model.name!r} has no method `restore`. {TO_BE_SAVED}")


class OwnScorer(Scorer):
    """What a user's `fit` or `restore` returned."""

    kind = USERS_OWN

    def __init__(self, fitted: Any, known: Bools, model: Model) -> None:
        self._fitted, self._known, self._model, self._what = fitted, known, model, f"The model {model.name!r}"
        self._count = len(known)  # of the catalogue's items
        if not callable(getattr(fitted, "score", None)):
            raise RatinglabError(
                f"{self._what} returned {type(fitted).__name__}, not a function from users to their scores, "
                "nor an object with a method `score`."
            )

    def together(self, query: Ratings) -> Callable[[Ints], Floats]:
        """Many users in one call, which may round otherwise than one at a time."""
        counts = self._known[query.items] & ((query.values != 0) | (self._model.reads is Reads.RATINGS))
        matrix = as_matrix(query.select(counts))

        def scores(users: Ints) -> Floats:
            rows = matrix[users]
            silent = np.diff(rows.indptr) == 0
            with user_code.blamed(self._what):
                given = self._fitted.score(rows)
            block = _checked_scores(given, (len(users), len(self._known)), self._what)
            block[silent] = np.nan
            return block

        return scores

    def scores(self, items: Ints, weights: Floats) -> Floats:
        inside = items < len(self._known)
        query = Ratings(np.array([0, inside.sum()]), items[inside], weights[inside], len(self._known))
        return padded(self.together(query)(np.zeros(1, dtype=np.int64))[0], self._count, np.nan)

    def widened(self, count: int) -> Self:
        wider = copy.copy(self)
        wider._count = count
        return wider

    def arrays(self) -> Arrays:
        if not hasattr(self._fitted, "arrays"):
            raise RatinglabError(f"{self._what} cannot be saved. {TO_BE_SAVED}")
        _restore_of(self._model)  # rather now than when the file is needed
        with user_code.blamed(self._what):
            own = {key: np.asarray(value) for key, value in self._fitted.arrays().items()}
        for key, value in own.items():
            if not isinstance(key, str) or value.dtype.kind not in "biuf":
                raise RatinglabError(
                    f"{self._what} cannot be saved: `arrays()` must give arrays of numbers under names, and {key!r} "
                    "is not one. Give a sparse matrix as its data, indices and indptr."
                )
        return {"known": self._known} | {_OWN + key: value for key, value in own.items()}


def _checked_scores(given: Any, shape: tuple[int, int], what: str) -> Floats:
    try:
        block = np.asarray(given.toarray() if hasattr(given, "toarray") else given)
        block = np.array(block, np.float32 if block.dtype == np.float32 else np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise RatinglabError(f"{what} gave scores that are not a table of numbers: {error}") from error
    if block.shape != shape:
        raise RatinglabError(
            f"{what} gave scores of shape {block.shape}, not {shape}: "
            "a row for each user asked for, and a column for each item."
        )
    block[np.isneginf(block)] = np.nan
    return block if block.dtype == np.float32 else narrowed(block)


def narrowed(block: Floats) -> Floats:
    """In float32. Where rounding would make two scores of a row equal, the higher moves up to the next float."""
    narrow = _rounded(block)
    inexact = np.flatnonzero(((narrow != block) & ~np.isnan(block)).any(axis=1))
    ordered = np.sort(block[inexact], axis=1)
    rounded = _rounded(ordered)
    merged = (ordered[:, 1:] > ordered[:, :-1]) & (rounded[:, 1:] == rounded[:, :-1])
    for row in inexact[merged.any(axis=1)]:
        finite = np.isfinite(block[row])
        distinct, places = np.unique(block[row, finite], return_inverse=True)
        # The bits of a float's size count the floats from 0 up to it.
        steps = np.abs(_rounded(distinct)).view(np.int32) * np.sign(distinct).astype(np.int64)
        ranks = np.arange(len(steps))
        steps = np.maximum.accumulate(steps - ranks) + ranks
        narrow[row, finite] = np.copysign(np.abs(steps).astype(np.int32).view(np.float32), steps)[places]
    return narrow


def _rounded(scores: Floats) -> Floats:
    return np.where(np.isinf(scores), scores, scores.clip(-_LARGEST, _LARGEST)).astype(np.float32)


class _FromImplicit(Model):
    """An unfitted model of the `implicit` package, with all its settings fixed. Each fit takes a copy."""

    libraries = ("implicit", "scipy")
    unfitted: ClassVar[Any]

    def train(self, training: Training, context: Context) -> Fitted:
        model, weights = copy.deepcopy(self.unfitted), model_input(training, self.reads)
        model.num_threads = 1
        if hasattr(model, "similarity"):
            matrix = as_matrix(weights).astype(np.float64)
            with user_code.blamed(f"The model {self.name!r}"):
                model.fit(matrix, show_progress=False)
            return _from_similarities(model.similarity, weights)
        seeded = isinstance(model.random_state, int)
        model.random_state = model.random_state + context.repeat if seeded else context.model_seed()
        return fit_factors(model, weights)


def _from_similarities(similarity: Any, weights: Ratings) -> Fitted:
    known, matrix = weights.item_counts() > 0, as_matrix(weights).astype(np.float64)
    kept = similarity[known][:, known].tocsr().astype(np.float32)
    kept.data[np.abs(kept.data) < FAINTEST] = 0
    kept.eliminate_zeros()
    rows = Ratings(kept.indptr.astype(np.int64), kept.indices.astype(np.int32), kept.data, kept.shape[1])
    product = SparseProduct(rows, known, with_items(weights, known), weights.item_counts()[known])
    return replace(product.fitted(), scores=lambda users: (matrix[users] @ similarity).toarray().astype(np.float32))
