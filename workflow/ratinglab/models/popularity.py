"""An item's score is its number of likes."""

from ratinglab.models.base import Context, Fitted, Model, Size, from_item_scores
from ratinglab.transforms.base import Training
from ratinglab.transforms.weights import Reads, model_input


class Popularity(Model):
    name = "popularity"
    meaning = "the same most popular items for everyone"
    reads = Reads.LIKES
    is_random = False
    is_baseline = True

    def train(self, training: Training, context: Context) -> Fitted:
        return from_item_scores(model_input(training, self.reads).item_counts().astype(float))

    def list_seconds(self, size: Size) -> float:
        return 1e-5
