"""A user's own model: a matrix in, and out a function from users to their scores."""

import copy
import inspect
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from ratinglab import user_code
from ratinglab.data.ratings import Floats, Ints
from ratinglab.errors import RatinglabError
from ratinglab.models.base import Context, Fitted, Model
from ratinglab.models.implicit_package import fit_factors
from ratinglab.transforms.base import Training
from ratinglab.transforms.weights import Reads, as_matrix, model_input


class CustomModel(Model):
    """The class form of a model. Its fields are its settings, and `space` gives the `Range` of those to search."""

    is_reentrant = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        cls.reads = Reads(cls.reads)  # a user may write "likes"

    def fit(self, weights: Any) -> Callable[[Ints], Any]:
        """A users × items CSR matrix in; out, a function from an array of row numbers to those users' scores."""
        raise NotImplementedError("a Model needs a method `fit`")

    def train(self, training: Training, context: Context) -> Fitted:
        ratings, what = model_input(training, self.reads), f"The model {self.name!r}"
        with user_code.blamed(what):
            score = copy.deepcopy(self).fit(as_matrix(ratings))
        if not callable(score):
            raise RatinglabError(f"{what} returned {type(score).__name__}, not a function from users to their scores.")
        unknown_users = ratings.user_counts() == 0

        def scores(users: Ints) -> Floats:
            with user_code.blamed(what):
                given = score(users.copy())
                block = np.array(given.toarray() if hasattr(given, "toarray") else given, np.float32, order="C")
            if block.shape != (len(users), ratings.n_items):
                raise RatinglabError(
                    f"{what} gave scores of shape {block.shape}, not {(len(users), ratings.n_items)}: "
                    "a row for each user asked for, and a column for each item."
                )
            block[np.isneginf(block)] = np.nan
            block[unknown_users[users]] = np.nan
            return block

        return Fitted(scores)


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
            return Fitted(lambda users: (matrix[users] @ model.similarity).toarray().astype(np.float32))
        seeded = isinstance(model.random_state, int)
        model.random_state = model.random_state + context.repeat if seeded else context.model_seed()
        return fit_factors(model, weights)


def adopt_model(given: Any) -> Model:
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


_SETTINGS = ("factors", "regularization", "alpha", "iterations", "learning_rate", "neg_prop", "K", "K1", "B")
