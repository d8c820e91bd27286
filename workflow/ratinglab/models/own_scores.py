"""Checking the scores that a user's own model gives, and narrowing them to float32 with their order kept."""

from typing import Any

import numpy as np

from ratinglab.data.ratings import Floats
from ratinglab.errors import RatinglabError

_LARGEST = 1e30  # leaves room above it for any number of items to stay apart


def checked_scores(given: Any, shape: tuple[int, int], what: str) -> Floats:
    try:
        block = np.asarray(given.toarray() if hasattr(given, "toarray") else given)
        block = np.array(block, np.float32 if block.dtype == np.float32 else np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise RatinglabError(f"{what} gave scores that are not a table of numbers: {error}") from error
    if block.shape != shape:
        raise RatinglabError(
            f"{what} gave scores of shape {block.shape}, not {shape}: "
            "a row for each user asked for, and a column for each item."
        )
    block[np.isneginf(block)] = np.nan
    return block if block.dtype == np.float32 else narrowed(block)


def narrowed(block: Floats) -> Floats:
    """In float32. Where rounding would make two scores of a row equal, the higher moves up to the next float."""
    narrow = _rounded(block)
    inexact = np.flatnonzero(((narrow != block) & ~np.isnan(block)).any(axis=1))
    ordered = np.sort(block[inexact], axis=1)
    rounded = _rounded(ordered)
    merged = (ordered[:, 1:] > ordered[:, :-1]) & (rounded[:, 1:] == rounded[:, :-1])
    for row in inexact[merged.any(axis=1)]:
        finite = np.isfinite(block[row])
        distinct, places = np.unique(block[row, finite], return_inverse=True)
        # The bits of a float's size count the floats from 0 up to it.
        steps = np.abs(_rounded(distinct)).view(np.int32) * np.sign(distinct).astype(np.int64)
        ranks = np.arange(len(steps))
        steps = np.maximum.accumulate(steps - ranks) + ranks
        narrow[row, finite] = np.copysign(np.abs(steps).astype(np.int32).view(np.float32), steps)[places]
    return narrow


def _rounded(scores: Floats) -> Floats:
    return np.where(np.isinf(scores), scores, scores.clip(-_LARGEST, _LARGEST)).astype(np.float32)
