"""A user's own split."""

from dataclasses import replace
from typing import Any

import numpy as np

from ratinglab import user_code
from ratinglab.data.dataset import Dataset
from ratinglab.data.ratings import Bools
from ratinglab.data.splitters.base import FoldRequest, Splitter
from ratinglab.errors import RatinglabError


class CustomSplitter(Splitter):
    """The class form of a split. Validation rows are cut from the training rows by the same method."""

    def hold_out(self, events: Any, fold: int) -> Any:
        """A DataFrame of user, item and time, without the ratings, in; out, True for each row to hold out."""
        raise NotImplementedError("a Splitter needs a method `hold_out`")

    def test_rows(self, dataset: Dataset, request: FoldRequest) -> Bools:
        events = replace(dataset, duplicates=None).history().frame(values=False)
        with user_code.blamed(f"The split {self.name!r}"):
            marks = self.hold_out(events, request.index)
            held = np.asarray(marks.reindex(range(len(dataset.events))) if hasattr(marks, "reindex") else marks)
        if held.dtype != np.bool_ or held.shape != (len(dataset.events),):
            raise RatinglabError(f"The split {self.name!r} must return True or False for each row that it is given.")
        return held

    def validation_rows(self, train: Dataset, request: FoldRequest) -> Bools:
        return self.test_rows(train, request)


def adopt_splitter(given: Any) -> Splitter:
    return user_code.adopted(given, CustomSplitter, "hold_out")
