"""Fitted models as plain arrays. They need NumPy alone, so a saved recommender starts at once."""

from pkgutil import resolve_name

from ratinglab.models.scorers.base import Arrays, Scorer

# By their `kind`, so that a file can name one without running code.
SCORERS = {
    "own-first": "ratinglab.models.scorers.base:OwnFirst",
    "same-for-all": "ratinglab.models.scorers.base:SameForAll",
    "dense-linear": "ratinglab.models.scorers.linear:DenseLinear",
    "sparse-linear": "ratinglab.models.scorers.linear:SparseLinear",
    "low-rank-linear": "ratinglab.models.scorers.factors:LowRankLinear",
    "solved-factors": "ratinglab.models.scorers.factors:SolvedFactors",
    "regressed-factors": "ratinglab.models.scorers.factors:RegressedFactors",
}
USERS_OWN = "users-own"  # the kind that only the user's model can restore, by `Model.restored`


def restored_scorer(kind: str, arrays: Arrays) -> Scorer:
    scorer: type[Scorer] = resolve_name(SCORERS[kind])
    return scorer.restored(arrays)
