"""Lists that need no model: trending, own items, popular and random."""

import numpy as np

from ratinglab.components import Range, Settings
from ratinglab.data.durations import Days
from ratinglab.data.fading import half_lives, scaled_sums
from ratinglab.data.log import History
from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.models.base import Context, Fitted, Model, Size, from_item_scores
from ratinglab.models.scorers.base import OwnFirst
from ratinglab.transforms.base import Training, Transform
from ratinglab.transforms.decay import EventCounts
from ratinglab.transforms.weights import Reads, model_input


class Trending(Model):
    """An item's sum, over users, of the fade of their latest event with it."""

    name = "trending"
    meaning = "the same items for everyone, those that most users met lately"
    is_random = False
    is_baseline = True
    is_renewed = True
    space = {"half_life": Range(1e-6, 1e6, log=True, bounded=True)}

    half_life: Days | None = None  # without one, or without times, nothing fades

    def rule(self, given: Transform) -> Transform:
        return EventCounts(half_life=self.half_life)

    def starts(self, history: History) -> list[Settings]:
        return [{"half_life": days} for days in (None, *reversed(half_lives(history.log)))]

    def train(self, training: Training, context: Context) -> Fitted:
        return from_item_scores(_sums(training.ratings))

    def seconds(self, size: Size) -> float:
        return 1e-7 * size.rows

    def list_seconds(self, size: Size) -> float:
        return 1e-5


class OwnItems(Trending):
    """The user's own sum of fades for each item, and then `trending`."""

    name = "own-items"
    meaning = "each user's own items, the most often and most recently met first, and then what is trending"
    lists_own_items = True

    ties_to: str | None = None  # a kind of event: ties go to the item with most users who had one

    def rule(self, given: Transform) -> Transform:
        return EventCounts(half_life=self.half_life, counted=self.ties_to)

    def starts(self, history: History) -> list[Settings]:
        """Without times or an order, most of a user's items tie, so it matters how ties are broken."""
        if history.log.is_ordered or "ties_to" in self.fixed:
            return super().starts(history)
        return [{"half_life": None, "ties_to": kind} for kind in (None, *history.kinds)]

    def train(self, training: Training, context: Context) -> Fitted:
        scorer = OwnFirst(_sums(training.ratings))
        return Fitted(scorer.for_query(training.ratings), for_query=scorer.for_query, scorer=lambda: scorer)


def _sums(weights: Ratings) -> Floats:
    return scaled_sums(np.bincount(weights.items, weights.values, weights.n_items))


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


class RandomOrder(Model):
    name = "random"
    meaning = "a random order"
    why_no_scorer = "draws each user's order by their number"
    is_baseline = True

    def train(self, training: Training, context: Context) -> Fitted:
        def scores(users: Ints) -> Floats:
            draws = (context.rng(f"scores of user {user}") for user in users.tolist())
            return np.stack([rng.random(training.ratings.n_items, dtype=np.float32) for rng in draws])

        return Fitted(scores)
