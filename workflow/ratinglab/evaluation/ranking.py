"""The compiled form of a ranker's last step: top-N lists and predictions, from one sweep over a model's scores."""

from dataclasses import replace

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.kernels import kernel, one_blas_thread, run_all
from ratinglab.models.base import Fitted, from_item_scores
from ratinglab.models.scorers.reached import SameScores, Scores, SparseScores
from ratinglab.recommender.lists import NO_ITEM as NO_ITEM
from ratinglab.recommender.lists import Lists as Lists
from ratinglab.recommender.lists import TopItems
from ratinglab.recommender.model_scores import AnyHistory, KnownUsers, ModelScores

_SCORES_IN_BLOCK = 2**18
_SPARSE_USERS = 128  # in a block of sparse scores
_GROUP = 64  # items passed over at once when none can enter the list
_LOWEST = float(np.finfo(np.float32).min)
_NO_ITEMS = np.zeros(0, dtype=np.intp)


def tie_order(train: Ratings, rng: np.random.Generator) -> Ints:
    """Of two items with one score, the lower here wins. It is drawn, since low ids tend to be old and popular."""
    known = train.item_counts() > 0
    order = np.arange(train.n_items) + train.n_items
    order[known] = rng.permutation(np.count_nonzero(known))
    return order


def popular_items(train: Ratings) -> Fitted:
    """For a user whom an arm cannot rank for."""
    return from_item_scores(train.item_counts().astype(np.float64))


def scores_of(fitted: Fitted, is_served: bool) -> ModelScores:
    """A model that is not served, or cannot be, scores the users that it was trained on."""
    return AnyHistory(fitted.scorer()) if is_served and fitted.scorer else KnownUsers(fitted.scores, fitted.scorer)


class CompiledTopItems:
    """A ranker's `Select`, on several threads. It keeps the scores of the `wanted` rows as `predictions`."""

    def __init__(self, fitted: Fitted, wanted: Ratings, threads: int) -> None:
        self._fitted, self._wanted, self._threads = fitted, wanted, threads
        self.predictions: Floats = np.full(len(wanted), np.nan, dtype=np.float32)

    def __call__(
        self, scores: Scores, users: Ints, hidden: Ratings, candidates: Bools, length: int, ties: Ints
    ) -> Lists:
        fitted = replace(self._fitted, scores=scores)
        lists, self.predictions = sweep(fitted, users, hidden, candidates, self._wanted, length, ties, self._threads)
        return lists


class QuickTopItems(TopItems):
    """For a recommender in the process that trained it, where Numba is loaded already."""

    def _of_dense(
        self, block: Floats, users: Ints, hidden: Ratings, closed: Bools | None, length: int, ties: Ints
    ) -> Lists:
        outside, shape = _NO_ITEMS if closed is None else np.flatnonzero(closed), (len(users), length)
        best = np.empty(shape, dtype=np.int32), np.empty(shape, dtype=np.float32)
        _rank_catalogue(block, users, hidden.offsets, hidden.items, outside, ties, _LOWEST, *best)
        return Lists(*best)


def sweep(
    fitted: Fitted,
    users: Ints,
    hidden: Ratings,
    candidates: Bools,
    wanted: Ratings,
    length: int,
    ties: Ints,
    threads: int,
) -> tuple[Lists, Floats]:
    """The users' best items among the `candidates` that are not `hidden` from them, and the scores of `wanted`.

    With a `length` of 0, nothing is ranked.
    """
    lists, predictions = Lists.empty(len(users), length), np.full(len(wanted), np.nan, dtype=np.float32)
    sparse = fitted.scores.as_sparse() if isinstance(fitted.scores, SameScores) else fitted.scores
    if isinstance(sparse, SparseScores):
        rest = np.flatnonzero(candidates & (sparse.rest >= np.float32(fitted.floor)))
        by_score = rest[np.lexsort((ties[rest], -sparse.rest[rest]))]

        def rank_reached(start: int) -> None:
            some = slice(start, start + _SPARSE_USERS)
            block, best = sparse.reached(users[some]), (lists.items[some], lists.scores[some])
            scores = (block.rows.offsets, block.rows.items, block.rows.values, block.silent, sparse.rest, users[some])
            _pick_reached(*scores, wanted.offsets, wanted.items, predictions)
            if length:
                _rank_reached(*scores, hidden.offsets, hidden.items, candidates, by_score, ties, fitted.floor, *best)

        run_all(rank_reached, range(0, len(users), _SPARSE_USERS), threads)
        return lists, predictions
    outside = np.flatnonzero(~candidates)
    step = max(_SCORES_IN_BLOCK // hidden.n_items, fitted.users_at_once)

    def rank(start: int) -> None:
        some = slice(start, start + step)
        block = fitted.scores(users[some])
        _pick(block, users[some], wanted.offsets, wanted.items, predictions)
        best = (lists.items[some], lists.scores[some])
        if length:
            _rank_catalogue(block, users[some], hidden.offsets, hidden.items, outside, ties, fitted.floor, *best)

    with one_blas_thread():
        run_all(rank, range(0, len(users), step), threads)
    return lists, predictions


def rank_rated(ratings: Ratings, scores: Floats, users: Ints, length: int, ties: Ints, floor: float) -> Lists:
    """The users' best items among their own rows of `ratings`."""
    lists = Lists.empty(len(users), length)
    _rank_rows(scores.astype(np.float32), users, ratings.offsets, ratings.items, ties, floor, lists.items, lists.scores)
    return lists


@kernel
def _pick(block: Floats, users: Ints, offsets: Ints, items: Ints, picked: Floats) -> None:
    for k, user in enumerate(users):
        for row in range(offsets[user], offsets[user + 1]):
            picked[row] = block[k, items[row]]


@kernel
def _rank_catalogue(
    block: Floats,
    users: Ints,
    offsets: Ints,
    seen: Ints,
    outside: Ints,
    ties: Ints,
    floor: float,
    best: Ints,
    best_scores: Floats,
) -> None:
    peaks = np.empty(_GROUP, dtype=np.float32)
    for k, user in enumerate(users):
        scores, best[k], best_scores[k] = block[k], NO_ITEM, -np.inf
        for item in outside:
            scores[item] = np.nan
        for row in range(offsets[user], offsets[user + 1]):
            scores[seen[row]] = np.nan
        bar = max(np.float32(floor), _first_bar(scores[: _GROUP**2], best.shape[1], peaks))
        for start in range(0, len(scores), _GROUP):
            group = scores[start : start + _GROUP]
            contenders = 0
            for j in range(len(group)):  # branch-free, so it is vectorised; NaN compares false
                contenders |= int(group[j] >= bar) << j
            if contenders & (contenders - 1) and best[k, -1] != NO_ITEM:  # a sparse model ties most items at 0
                contenders, places, last_place = 0, ties[start : start + _GROUP], ties[best[k, -1]]
                for j in range(len(group)):
                    contenders |= int((group[j] > bar) | ((group[j] == bar) & (places[j] < last_place))) << j
            while contenders:
                item = start + trailing_zeros(contenders)
                contenders &= contenders - 1
                last = best_scores[k, -1]
                if scores[item] > last or (scores[item] == last and ties[item] < ties[best[k, -1]]):
                    _insert(item, scores[item], ties, best, best_scores, k)
            bar = max(bar, best_scores[k, -1])


@kernel
def _first_bar(scores: Floats, count: int, peaks: Floats) -> np.float32:
    """A score that `count` of these reach, or −∞. It spares most insertions, and is found without a branch."""
    peaks[:] = bar = np.float32(-np.inf)
    for start in range(0, len(scores) - len(peaks) + 1, len(peaks)):
        group = scores[start : start + len(peaks)]
        for j in range(len(peaks)):
            peaks[j] = group[j] if group[j] > peaks[j] else peaks[j]
    for peak in peaks:
        reaching = 0
        for j in range(len(peaks)):
            reaching += peaks[j] >= peak
        bar = max(bar, peak if reaching >= count else bar)
    return bar


@kernel
def _pick_reached(
    firsts: Ints,
    reached: Ints,
    scores: Floats,
    silent: Bools,
    rest: Floats,
    users: Ints,
    offsets: Ints,
    items: Ints,
    picked: Floats,
) -> None:
    row_of = np.full(len(rest), -1, dtype=np.int32)
    for k, user in enumerate(users):
        for row in range(offsets[user], offsets[user + 1]):
            row_of[items[row]], picked[row] = row - offsets[user], np.nan if silent[k] else rest[items[row]]
        for entry in range(np.uint64(firsts[k]), np.uint64(firsts[k + 1])):
            place = row_of[np.uint32(reached[entry])]
            if place >= 0:
                picked[offsets[user] + place] = scores[entry]
        for item in items[offsets[user] : offsets[user + 1]]:
            row_of[item] = -1


@kernel
def _rank_reached(
    firsts: Ints,
    reached: Ints,
    scores: Floats,
    silent: Bools,
    rest: Floats,
    users: Ints,
    offsets: Ints,
    seen: Ints,
    candidates: Bools,
    by_score: Ints,
    ties: Ints,
    floor: float,
    best: Ints,
    best_scores: Floats,
) -> None:
    """`by_score` has the candidates in the order of `rest`, so the first few that were not reached are enough."""
    closed_for = np.full(len(rest), -1, dtype=np.int32)
    for k, user in enumerate(users):
        if silent[k]:
            continue
        for item in seen[offsets[user] : offsets[user + 1]]:
            closed_for[item] = k
        bar = np.float32(floor)
        for entry in range(np.uint64(firsts[k]), np.uint64(firsts[k + 1])):
            code = np.uint32(reached[entry])
            if scores[entry] >= bar and closed_for[code] != k and candidates[code]:
                _insert(int(reached[entry]), scores[entry], ties, best, best_scores, k)
                bar = max(bar, best_scores[k, -1])
            closed_for[code] = k
        left = best.shape[1]
        for item in by_score:
            if left == 0 or rest[item] < bar:
                break
            if closed_for[item] != k:
                _insert(item, rest[item], ties, best, best_scores, k)
                left -= 1


@kernel
def _rank_rows(
    scores: Floats, users: Ints, offsets: Ints, items: Ints, ties: Ints, floor: float, best: Ints, best_scores: Floats
) -> None:
    for k, user in enumerate(users):
        for row in range(offsets[user], offsets[user + 1]):
            if scores[row] >= np.float32(floor):
                _insert(int(items[row]), scores[row], ties, best, best_scores, k)


@kernel
def _insert(item: int, score: float, ties: Ints, best: Ints, best_scores: Floats, k: int) -> None:
    """Put the item in its place in list k, if it has one."""
    length = place = best.shape[1]
    while place > 0:
        above = best_scores[k, place - 1]
        if above > score or (above == score and ties[best[k, place - 1]] < ties[item]):
            break
        if place < length:
            best[k, place], best_scores[k, place] = best[k, place - 1], above
        place -= 1
    if place < length:
        best[k, place], best_scores[k, place] = item, score


def rows_of(lists: Lists, users: Ints, ratings: Ratings) -> Ints:
    """Each listed item's row among its user's `ratings`, or −1."""
    return _rows_of(lists.items, users, ratings.offsets, ratings.items, ratings.n_items)


@kernel
def _rows_of(listed: Ints, users: Ints, offsets: Ints, items: Ints, n_items: int) -> Ints:
    rows = np.empty(listed.shape, dtype=np.int64)
    row_of = np.full(n_items + 1, -1, dtype=np.int64)  # the spare last place answers for NO_ITEM
    for k, user in enumerate(users):
        for row in range(offsets[user], offsets[user + 1]):
            row_of[items[row]] = row
        for rank in range(listed.shape[1]):
            row = row_of[listed[k, rank]]
            rows[k, rank] = row if offsets[user] <= row < offsets[user + 1] else -1
    return rows
