"""A preference score p_u · q_i: the ALS of Hu, Koren and Volinsky, from the `implicit` package."""

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from implicit.recommender_base import ModelFitError
from scipy.sparse import csr_matrix

from ratinglab.errors import RatinglabError
from ratinglab.kernels import one_blas_thread
from ratinglab.models.base import Context, Fitted, from_factors
from ratinglab.models.confidence import signed_weights
from ratinglab.transforms import Training


def fit(
    training: Training, context: Context, *, features: int, regularization: float, alpha: float, iterations: int
) -> Fitted:
    ratings = training.ratings
    known_users, known_items = ratings.user_counts() > 0, ratings.item_counts() > 0
    matrix = csr_matrix((signed_weights(training), ratings.items, ratings.offsets), (ratings.n_users, ratings.n_items))
    with one_blas_thread():
        model = AlternatingLeastSquares(
            factors=features,
            regularization=regularization,
            alpha=alpha,
            iterations=iterations,
            num_threads=context.threads,
            random_state=int(context.rng().integers(2**31)),
        )
        try:
            model.fit(matrix[known_users][:, known_items], show_progress=False)
        except ModelFitError:
            raise RatinglabError("The fit diverged. Raise the regularization, or lower alpha.") from None
    users, items = np.zeros((ratings.n_users, features)), np.zeros((ratings.n_items, features))
    users[known_users], items[known_items] = model.user_factors, model.item_factors
    # Dislikes alone solve to a zero vector, which ranks nothing.
    return from_factors(users, items, ratings.select(training.likes()).user_counts() > 0, known_items)
