"""The built-in scorers by their `kind`, so that a file can name one without running code."""

from pkgutil import resolve_name

from ratinglab.errors import RatinglabError
from ratinglab.models.scorers.base import Arrays, Scorer

SCORERS = {
    "own-first": "ratinglab.models.scorers.own_first:OwnFirst",
    "same-for-all": "ratinglab.models.scorers.base:SameForAll",
    "dense-linear": "ratinglab.models.scorers.linear:DenseLinear",
    "sparse-linear": "ratinglab.models.scorers.linear:SparseLinear",
    "low-rank-linear": "ratinglab.models.scorers.factors:LowRankLinear",
    "solved-factors": "ratinglab.models.scorers.factors:SolvedFactors",
    "regressed-factors": "ratinglab.models.scorers.factors:RegressedFactors",
}
USERS_OWN = "users-own"  # the kind that only the user's model can restore, by `Model.restored`


def restored_scorer(kind: str, arrays: Arrays) -> Scorer:
    if kind not in SCORERS:
        raise RatinglabError(f"No built-in model is stored as {kind!r}.")
    scorer: type[Scorer] = resolve_name(SCORERS[kind])
    return scorer.restored(arrays)
