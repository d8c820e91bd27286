"""Small synthetic datasets, and short ways to run an arm on them."""

import resource
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd

from ratinglab.data.folds import FIT, TEST, Fold
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.read import read_dataset
from ratinglab.data.splitters.base import FoldRequest
from ratinglab.evaluation.arm import Search
from ratinglab.evaluation.backtest import Backtest, Scoring
from ratinglab.evaluation.lookup import find_splitter
from ratinglab.models.base import Context
from ratinglab.tasks import make_arm


def synthetic(users=60, items=50, each=20, seed=0):
    rng = np.random.default_rng(seed)
    tastes, traits = rng.normal(size=(users, 2)), rng.normal(size=(items, 2))
    rows = [
        (user + 1, item + 1, np.clip(round(3.4 + 0.8 * tastes[user] @ traits[item] + rng.normal(0, 0.6)), 1, 5))
        for user in range(users)
        for item in rng.choice(items, each, replace=False)
    ]
    return frame(rows)


def frame(rows):
    return pd.DataFrame(rows, columns=["user", "item", "rating", "time"][: len(rows[0])])


def dataset_of(rows, test=None, **options):
    def as_frame(table):
        return frame(table) if isinstance(table, list) else table

    return read_dataset(as_frame(rows), ReadOptions(**options), as_frame(test))


def rows_of(dataset, ratings=None):
    ratings = dataset.ratings() if ratings is None else ratings
    triples = zip(ratings.users(), ratings.items, ratings.values.tolist(), strict=True)
    return [(dataset.user_ids[user], dataset.item_ids[item], value) for user, item, value in triples]


def numeric_ids(dataset):
    """Each event's user id and item id."""
    events = dataset.events
    return np.array(dataset.user_ids, int)[events.users()], np.array(dataset.item_ids, int)[events.items]


def labels_for(is_test):
    return np.where(is_test, TEST, FIT).astype(np.int8)


def split(dataset, name, seed=0, repeat=0, **settings):
    """The part that each event belongs to."""
    return find_splitter(name).with_settings(settings).fold(dataset, FoldRequest(seed, repeat)).labels


def train_and_test(dataset, labels):
    return dataset.ratings(Fold(labels).train), dataset.ratings(Fold(labels).test)


def trial(dataset, model, transform="none", labels=None, top=(10,), seed=0, repeat=0, tuned=False, **settings):
    arm = make_arm(model, transform, settings, dataset.declared)
    fold = Fold(labels_for(dataset.held_out) if labels is None else labels, repeat, repeat)
    return Backtest(dataset, [fold], seed).run(replace(arm, search=Search()) if tuned else arm, Scoring(list(top)))[0]


def all_scores(dataset, model, transform="none", threads=1, **settings):
    """users × items, from a fit on the training rows."""
    arm = make_arm(model, transform, settings, dataset.declared)
    history, context = dataset.without_test_file().history(), Context(dataset.item_ids, threads=threads)
    fitted = arm.model.train(arm.transform.training(history, context.rng("transform")), context)
    return fitted.scores(np.arange(history.ratings.n_users))


def dense(ratings):
    matrix = np.full((ratings.n_users, ratings.n_items), np.nan)
    matrix[ratings.users(), ratings.items] = ratings.values
    return matrix


@contextmanager
def file_size_limit(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def planted(users=300, items=120, each=30, seed=0):
    """Synthetic. A user rates 4 or 5 within their own of six genres, and 1 or 2 within another, whichever it is.

    So low ratings say nothing of what else a user will like, and a rule that drops them is best.
    """
    rng, genre = np.random.default_rng(seed), np.arange(items) % 6
    rows = []
    for user in range(users):
        own, other = rng.choice(6, 2, replace=False)
        for which, count, ratings in ((own, each * 2 // 5, (4, 5)), (other, each * 3 // 5, (1, 2, 3))):
            rows += [
                (user, item, rng.choice(ratings))
                for item in rng.choice(np.flatnonzero(genre == which), count, replace=False)
            ]
    return frame(rows).assign(time=10**9 + rng.permutation(len(rows)) * 3600)
