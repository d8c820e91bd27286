"""A preference score p_u · q_i: the ALS of Hu, Koren and Volinsky, with confidence alpha × weight."""

from collections.abc import Callable
from math import sqrt
from typing import Self

from pydantic import Field, PositiveFloat, PositiveInt

from ratinglab.components import Range, Settings
from ratinglab.kernels import one_blas_thread
from ratinglab.models.base import Context, Features, Fitted, Model, Size
from ratinglab.models.implicit_package import FEATURES, fit_factors, from_preferences
from ratinglab.models.new_users import Solving
from ratinglab.models.solvers.implicit_cg import ImplicitSolver
from ratinglab.transforms.base import Training
from ratinglab.transforms.weights import Reads, model_input

_SEARCHED_PRODUCTS = 2**32  # (users + items) × features², which a step of the solver takes
_CACHED_ITEMS = 500  # the factors of so few stay in the processor's cache


class ImplicitAls(Model):
    name = "implicit-als"
    meaning = "matrix factorization of likes, from the implicit package (iALS)"
    trial_share = 0.25
    libraries = ("implicit", "scipy")
    # The best λ lies just under where it shrinks the factors to nothing, on a ridge that rises with the other two.
    space = {
        "regularization": Range(0.01, 10_000, log=True, step=1.6, follows=(("alpha", 1.5), ("features", 0.45))),
        "alpha": Range(0.05, 1000, log=True, start=3, step=2.5),
        "features": FEATURES,
    }

    features: Features = 20
    regularization: float = Field(default=0.01, ge=0)
    alpha: PositiveFloat = 5.0
    iterations: PositiveInt = 15

    def train(self, training: Training, context: Context) -> Fitted:
        from implicit.cpu.als import AlternatingLeastSquares  # slow to import, and planning does not need it

        with one_blas_thread():
            model = AlternatingLeastSquares(
                factors=self.features,
                regularization=self.regularization,
                alpha=self.alpha,
                iterations=self.iterations,
                num_threads=context.threads,
                random_state=context.model_seed(),
            )
        return fit_factors(model, model_input(training, self.reads))

    def trainer(self, training: Training, context: Context) -> Callable[[Self], Fitted]:
        """The same steps from the same start, in a faster kernel. `implicit` fits all that is reported."""
        weights = model_input(training, self.reads)
        solver, seed = ImplicitSolver(weights, context.threads), context.model_seed()

        def fit(model: Self) -> Fitted:
            factors = solver.factors(model.features, model.regularization, model.alpha, model.iterations, seed)
            return from_preferences(*factors, weights, Solving(factors[1], weights, model.regularization, model.alpha))

        return fit

    def space_on(self, size: Size) -> dict[str, Range]:
        return self.space | {"features": FEATURES.up_to(sqrt(_SEARCHED_PRODUCTS / max(size.users + size.items, 1)))}

    def first_trial(self, training: Training) -> Settings:
        """λ cuts off the singular values under it. Were it above them all, no small step would change the lists."""
        likes, first = Size.of(model_input(training, Reads.LIKES)), super().first_trial(training) | self.fixed
        if not likes.rows:
            return first
        of_noise = sqrt(likes.rows / likes.users) + sqrt(likes.rows / likes.items)  # the largest, for likes at random
        values = self.space["regularization"]
        return first | {"regularization": values.nearest(0.6 * first["alpha"] * of_noise)}

    def memory(self, size: Size) -> int:
        features = self.features if "features" in self.fixed else int(self.space_on(size)["features"].high)
        return 40 * size.rows + max(16 * features, 2000) * (size.users + size.items)

    def seconds(self, size: Size) -> float:
        width = max(self.features / 64, 1)
        a_row = 1e-6 if size.items < _CACHED_ITEMS else 3e-6
        return a_row * size.rows * width + 4e-5 * (size.users + size.items) * width**2
