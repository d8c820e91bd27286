"""The second paper's recommenders, by the names that claims and figures give them."""

from dataclasses import dataclass

NEIGHBORS = 150  # the paper's K


@dataclass(frozen=True)
class KnnArm:
    name: str
    transform: str
    aggregation: str
    thresholded: bool = False


THRESHOLDED = KnnArm("ratings averaged, only predicted likes listed", "none", "deviation", thresholded=True)
RATINGS_AVERAGED = KnnArm("ratings averaged", "none", "deviation")
RATINGS_COUNTED = KnnArm("ratings, likes counted", "none", "count")
VOTES_AVERAGED = KnnArm("P/N votes averaged", "binarize", "deviation")
VOTES_COUNTED = KnnArm("P/N votes counted", "binarize", "count")
ARMS = (VOTES_COUNTED, THRESHOLDED, RATINGS_AVERAGED, RATINGS_COUNTED, VOTES_AVERAGED)
