"""The splits that the two papers and their datasets prescribe."""

from typing import Literal

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.ratings import Bools, Ints
from ratinglab.data.sampling import generator, mahout_doubles
from ratinglab.data.splitters.base import TEST_SHARE, FoldRequest, Splitter
from ratinglab.errors import RatinglabError


class UsersItems(Splitter):
    """Users and items are each dealt into fifths, which take turns. After five repeats they are dealt anew."""

    name = "users-items"
    meaning = (
        "the ratings by a fifth of the users of a fifth of the items are held out, as in the second paper, "
        "and the fifths take turns"
    )

    def test_rows(self, dataset: Dataset, request: FoldRequest) -> Bools:
        users, items = self._drawn(dataset, request)
        return dataset.events.for_rows(users) & items[dataset.events.items]

    def rankable_items(self, dataset: Dataset, request: FoldRequest) -> Bools:
        return self._drawn(dataset, request)[1]

    def _drawn(self, dataset: Dataset, request: FoldRequest) -> tuple[Bools, Bools]:
        """The test users and the test items."""
        deal, turn = divmod(request.index, round(1 / TEST_SHARE))
        rng = generator(request.seed, "test", deal)

        def fifth(counts: Ints) -> Bools:
            shuffled = rng.permutation(np.flatnonzero(counts))
            start, end = (round(len(shuffled) * TEST_SHARE * k) for k in (turn, turn + 1))
            drawn = np.zeros(len(counts), dtype=np.bool_)
            drawn[shuffled[start:end]] = True
            return drawn

        return fifth(dataset.events.user_counts()), fifth(dataset.events.item_counts())


class Mahout(Splitter):
    """The first repeat is the split of Mahout's evaluator. Later ones read on in the same stream."""

    name = "mahout"
    meaning = "the ratings that Mahout's evaluator draws are held out"

    def test_rows(self, dataset: Dataset, request: FoldRequest) -> Bools:
        ratings = dataset.ratings()
        starts = ratings.offsets[:-1][ratings.user_counts() > 0]
        draws = len(ratings) + len(starts)
        doubles = mahout_doubles(draws, skip=draws * request.index)
        for_ratings = np.delete(doubles, starts + np.arange(len(starts)))  # Mahout spends one draw on each user
        return dataset.for_events(for_ratings >= 1 - TEST_SHARE)


class Given(Splitter):
    name = "given"
    meaning = "the test file is held out"
    uses_test_file = True

    serve: Literal["next"] | None = None

    def usual_folds(self, rows: int, quick: bool) -> int:
        return 5 if rows < 500_000 else 1  # they differ in their seeds alone, which matter little on so much data

    def is_by_step(self) -> bool:
        return self.serve is not None

    def test_rows(self, dataset: Dataset, request: FoldRequest) -> Bools:
        if dataset.held_out is None:
            raise RatinglabError("The split 'given' needs a test file: --test, or `test` in the catalogue entry.")
        train, test = (dataset.events.select(rows) for rows in (~dataset.held_out, dataset.held_out))
        for role, ids, counts in (
            ("user", dataset.user_ids, (train.user_counts(), test.user_counts())),
            ("item", dataset.item_ids, (train.item_counts(), test.item_counts())),
        ):
            if not np.minimum(*counts).any() and not (role == "user" and self.serve):
                known, unknown = (ids[int(np.argmax(one > 0))] for one in counts)
                raise RatinglabError(
                    f"No {role} of the test ratings is in the training ratings, so no model could be tested. "
                    f"Do both spell their {role} ids alike? Training has ids such as {known!r}, and test {unknown!r}."
                )
        return dataset.held_out
