"""Filters that make a derived dataset out of a whole one."""

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.ratings import Bools, Ratings
from ratinglab.data.sampling import draw_among, draw_within_users, share_of
from ratinglab.errors import RatinglabError


def kept(dataset: Dataset, pairs: Bools, what: str) -> Dataset:
    if not pairs.any():
        raise RatinglabError(f"{what} leaves none of the {len(pairs):,} ratings.")
    return dataset.select(dataset.for_events(pairs))


def k_core(dataset: Dataset, least: int) -> Dataset:
    """A test file has no say in which ratings are trained on. It keeps its rows among the core's users and items."""
    if dataset.held_out is None:
        return kept(dataset, core(dataset.ratings(), least), f"The {least}-core")
    train, events = k_core(dataset.without_test_file(), least).events, dataset.events
    return dataset.select(events.for_rows(train.user_counts() > 0) & (train.item_counts() > 0)[events.items])


def core_members(ratings: Ratings, least: int) -> tuple[Bools, Bools]:
    """Marks the users and the items of the k-core."""
    inner = ratings.select(core(ratings, least))
    return inner.user_counts() > 0, inner.item_counts() > 0


def core(ratings: Ratings, least: int) -> Bools:
    """The k-core: the largest part in which every user and every item has `least` ratings."""
    keep = np.ones(len(ratings), dtype=np.bool_)
    while True:
        part = ratings.select(keep)
        enough = part.for_rows(part.user_counts() >= least) & (part.item_counts() >= least)[part.items]
        if enough.all():
            return keep
        keep[np.flatnonzero(keep)[~enough]] = False


def thin(ratings: Ratings, per_user: float, per_item: float, rng: np.random.Generator) -> Bools:
    """Draw items, then users, then ratings within each user, to come near both mean numbers of ratings.

    Thinning cannot add ratings, so data that starts below a target stays below it.
    """
    users, items = ratings.user_counts() > 0, ratings.item_counts() > 0
    n_users, n_items = np.count_nonzero(users), np.count_nonzero(items)
    enough_for_users = n_items * per_user * n_users / len(ratings)
    items = draw_among(items, round(max(n_users * per_user / per_item, enough_for_users)), rng)
    users = draw_among(users, round(np.count_nonzero(items) * per_item / per_user), rng)
    keep = ratings.for_rows(users) & items[ratings.items]
    part = ratings.select(keep)
    counts = part.user_counts()
    share = min(1.0, per_user * int(np.count_nonzero(counts)) / max(len(part), 1))
    keep[np.flatnonzero(keep)] = draw_within_users(part, np.maximum(share_of(counts, share), 1), rng)
    return keep


def thin_to_density(ratings: Ratings, density: float, rng: np.random.Generator) -> Bools:
    """Keep the same share of each user's ratings. Items that lose all of theirs raise the density a little."""
    cells = int(np.count_nonzero(ratings.user_counts())) * int(np.count_nonzero(ratings.item_counts()))
    share = min(1.0, density * cells / len(ratings))
    return draw_within_users(ratings, share_of(ratings.user_counts(), share), rng)
