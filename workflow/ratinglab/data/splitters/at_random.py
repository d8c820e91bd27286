"""Splits that draw each user's test rows at random."""

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.folds import Dependence
from ratinglab.data.ratings import Bools
from ratinglab.data.sampling import generator
from ratinglab.data.splitters.base import TEST_SHARE, FoldRequest, Splitter, drawn, random_share
from ratinglab.errors import RatinglabError


class Random(Splitter):
    name = "random"
    meaning = "a random fifth of each user's ratings is held out, anew in each repeat. It is no forecast"

    def test_rows(self, dataset: Dataset, request: FoldRequest) -> Bools:
        return random_share(dataset, request.target, TEST_SHARE, request.rng("test"))


class KFold(Splitter):
    name = "kfold"
    meaning = "each user's ratings are dealt into folds at random, so that each is tested once. It is no forecast"
    dependence = Dependence.PARTITION

    def test_rows(self, dataset: Dataset, request: FoldRequest) -> Bools:
        if request.count < 2:
            raise RatinglabError("The split 'kfold' needs `repeats` of 2 or more: they are its folds.")
        return drawn(dataset, request.target, lambda part: self._dealt(part, request))

    def usual_folds(self, rows: int, quick: bool) -> int:
        return 3 if quick or rows >= 500_000 else 5

    def _dealt(self, dataset: Dataset, request: FoldRequest) -> Bools:
        ratings, rng = dataset.ratings(), generator(request.seed, "folds")
        shuffled = np.argsort(ratings.users() + rng.random(len(ratings)) / 2, kind="stable")
        # Dealing goes on from user to user, so the odd ratings do not all fall to the first fold.
        held = np.zeros(len(ratings), dtype=np.bool_)
        held[shuffled[request.index :: request.count]] = True
        return dataset.for_events(held)


class Sessions(Splitter):
    name = "sessions"
    meaning = (
        "whole sessions are dealt into folds at random, and each step is foretold from the steps before it. It is no "
        "forecast"
    )
    dependence = Dependence.PARTITION

    def is_by_step(self) -> bool:
        return True

    def test_rows(self, dataset: Dataset, request: FoldRequest) -> Bools:
        if request.count < 2:
            raise RatinglabError("The split 'sessions' needs `repeats` of 2 or more: they are its folds.")
        dealt = generator(request.seed, "folds").permutation(dataset.events.n_users) % request.count
        return dataset.events.for_rows(dealt == request.index)

    def usual_folds(self, rows: int, quick: bool) -> int:
        return 3 if quick or rows >= 500_000 else 5
