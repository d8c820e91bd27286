"""Scores X B for sparse weights X and a dense B.

B is stored in panels of 64 columns. A panel stays in the cache while all users of a call pass over it, and a
user's 64 sums stay in registers.
"""

import numpy as np

from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.kernels import kernel
from ratinglab.models.scorers.base import aligned_zeros
from ratinglab.models.solvers.simd import LANES, add_each, load_each, splat_at, splat_each, store

PANEL = 64
_PARTS = tuple(range(0, PANEL, LANES))
_ZEROS = (np.float32(0),) * len(_PARTS)
USERS_AT_ONCE = 512  # every call reads all of B from memory, so it should serve many users
FAINTEST = 1e-26  # of B. Less, times the faintest weight, would be a denormal number, which is 30 times slower


def empty_panels(rows: int, columns: int) -> Floats:
    """Zeros. B[i, j] belongs at [j // PANEL, i, j % PANEL]."""
    return aligned_zeros(-(-columns // PANEL), rows, PANEL)


def panel_scores(weights: Ratings, users: Ints, panels: Floats, codes: Ints, n_items: int) -> Floats:
    """Column j of B scores the item `codes[j]`. Other items are NaN."""
    shape = (len(users), n_items)
    scores = np.empty(shape, np.float32) if len(codes) == n_items else np.full(shape, np.nan, np.float32)
    begins, ends = weights.offsets[users], weights.offsets[users + 1]
    _multiply(begins, ends, weights.items, weights.values, panels, codes, scores)
    return scores


@kernel
def _multiply(
    begins: Ints, ends: Ints, items: Ints, values: Floats, panels: Floats, codes: Ints, scores: Floats
) -> None:
    spilled = np.empty(PANEL, dtype=np.float32)
    for panel in range(len(panels)):
        first, top = panel * PANEL, panel * panels.shape[1]
        columns = min(PANEL, len(codes) - first)
        for k in range(len(begins)):
            sums = splat_each(_ZEROS)
            for row in range(begins[k], ends[k]):
                start = (top + items[np.uint64(row)]) * PANEL  # unsigned, which spares the test for a negative index
                sums = add_each(sums, splat_at(values, row), load_each(panels, _PARTS, start))
            for part in range(len(_PARTS)):
                store(spilled, part * LANES, sums[part])
            for column in range(columns):
                scores[k, np.uint64(codes[np.uint64(first + column)])] = spilled[column]
