"""A user's own split."""

from typing import Any

import numpy as np

from ratinglab import user_code
from ratinglab.data.dataset import Dataset
from ratinglab.data.ratings import Bools
from ratinglab.data.splitters.base import FoldRequest, Splitter
from ratinglab.errors import RatinglabError

_PARTS = ("train", "test", "unused")


class CustomSplitter(Splitter):
    """The class form of a split. Validation rows are cut from the training rows by the same method, if it finds any."""

    def hold_out(self, events: Any, fold: int) -> Any:
        """A DataFrame of user, item, time and event, without the ratings, in.

        Out, for each row, True to hold it out and False to train on it; or "train", "test" or "unused".
        """
        raise NotImplementedError("a Splitter needs a method `hold_out`")

    def test_and_unused_rows(self, dataset: Dataset, request: FoldRequest) -> tuple[Bools, Bools | None]:
        with user_code.blamed(f"The split {self.name!r}"):
            marks = self.hold_out(dataset.history().events_frame(values=False), request.index)
            marks = np.asarray(marks.reindex(range(len(dataset.events))) if hasattr(marks, "reindex") else marks)
        if marks.shape == (len(dataset.events),):
            if marks.dtype == np.bool_:
                return marks, None
            if set(map(str, set(marks.tolist()))) <= set(_PARTS):
                return marks == "test", marks == "unused"
        raise RatinglabError(
            f"The split {self.name!r} must return True or False for each row that it is given, "
            f"or else one of {', '.join(map(repr, _PARTS))}."
        )

    def validation_rows(self, train: Dataset, request: FoldRequest) -> Bools | None:
        held, unused = self.test_and_unused_rows(train, request)
        is_usable = held.any() and not held.all() and (unused is None or not unused.any())
        return held if is_usable else None


def adopt_splitter(given: Any) -> Splitter:
    return user_code.adopted(given, CustomSplitter, "hold_out")
