"""An item's score is its number of likes, and before any transform every rating is one."""

from ratinglab.models.base import Context, Fitted, from_item_scores
from ratinglab.transforms import Training


def fit(training: Training, context: Context) -> Fitted:
    return from_item_scores(training.ratings.select(training.likes()).item_counts().astype(float))
