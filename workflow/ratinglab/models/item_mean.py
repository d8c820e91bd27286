"""r̂ = the item's mean rating."""

from ratinglab.models.base import Context, Fitted, from_item_scores
from ratinglab.transforms import Training


def fit(training: Training, context: Context) -> Fitted:
    return from_item_scores(training.ratings.item_means())
