"""A preference score p_u · q_i + b_i, by Bayesian personalised ranking, from the `implicit` package."""

from pydantic import Field, PositiveFloat, PositiveInt

from ratinglab.components import Range
from ratinglab.models.base import Context, Features, Fitted, Model, Size
from ratinglab.models.implicit_package import FEATURES, fit_factors
from ratinglab.transforms.base import Training
from ratinglab.transforms.weights import Reads, model_input


class Bpr(Model):
    name = "bpr"
    meaning = "matrix factorization that ranks likes above the rest, from the implicit package (BPR)"
    reads = Reads.LIKES  # it ignores values, and would learn a dislike as a like
    libraries = ("implicit", "scipy")
    space = {
        "features": FEATURES,
        "regularization": Range(1e-5, 1, log=True, start=0.01),
        "learning_rate": Range(5e-4, 0.5, log=True, start=0.03),
    }

    features: Features = 32
    regularization: float = Field(default=0.01, ge=0)
    learning_rate: PositiveFloat = 0.03
    iterations: PositiveInt = 100

    def train(self, training: Training, context: Context) -> Fitted:
        from implicit.cpu.bpr import BayesianPersonalizedRanking  # slow to import, and planning does not need it

        model = BayesianPersonalizedRanking(
            factors=self.features,
            regularization=self.regularization,
            learning_rate=self.learning_rate,
            iterations=self.iterations,
            num_threads=1,  # on more, no fit can be repeated
            random_state=context.model_seed(),
        )
        return fit_factors(model, model_input(training, self.reads))

    def memory(self, size: Size) -> int:
        return 40 * size.rows + 8000 * (size.users + size.items)

    def seconds(self, size: Size) -> float:
        return 3e-7 * self.iterations * size.rows * max(self.features / 128, 1)
