"""Synthetic ratings with the Netflix Prize's layout, size and skew. They say nothing about real users."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

USERS, ITEMS, RATINGS = 480_189, 17_770, 100_000_000
_MOVIES_A_FILE = 4_500  # four files, like Kaggle's


def write(folder: Path, ratings: int, items: int = ITEMS) -> None:
    """Smaller sizes have fewer users and the same catalogue, so that a user's ratings stay as many."""
    rng = np.random.default_rng(0)
    n_users = USERS * ratings // RATINGS
    activity = rng.lognormal(0, 1.25, n_users)  # the mean user has about twice the median's ratings
    popularity = rng.lognormal(0, 2.3, items)  # and the mean movie about ten times
    raters = _spread(popularity, ratings, most=n_users // 2)
    user_ids, odds = rng.permutation(2_649_429)[:n_users] + 1, np.cumsum(activity / activity.sum())
    tastes, leniency = rng.normal(0, 0.5, (n_users, 4)), rng.normal(0, 0.4, n_users)
    days = pa.array(np.datetime64("1999-11-11") + np.arange(2242)).cast(pa.string())
    plain = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")

    folder.mkdir(parents=True)
    for first in range(0, items, _MOVIES_A_FILE):
        with (folder / f"combined_data_{first // _MOVIES_A_FILE + 1}.txt").open("wb") as file:
            for item in range(first, min(first + _MOVIES_A_FILE, items)):
                if raters[item] > n_users // 50:
                    users = np.argpartition(rng.exponential(size=n_users) / activity, raters[item])[: raters[item]]
                else:  # cheaper, and for so few raters nearly the same
                    drawn = np.searchsorted(odds, rng.random(2 * raters[item] + 10) * odds[-1])
                    users = rng.permutation(np.unique(drawn))[: raters[item]]
                liking = rng.normal(3.6, 0.4) + leniency[users] + tastes[users] @ rng.normal(0, 0.5, 4)
                votes = np.rint(liking + rng.normal(0, 0.8, len(users))).clip(1, 5).astype(np.int8)
                dates = days.take(rng.integers(len(days), size=len(users)))
                file.write(b"%d:\n" % (item + 1))
                pyarrow.csv.write_csv(pa.table([user_ids[users], votes, dates], ["user", "vote", "date"]), file, plain)


def _spread(weights: np.ndarray, total: int, most: int) -> np.ndarray:
    """Whole numbers from 1 to `most`, in proportion to the weights, that add up to about `total`."""
    for _ in range(50):
        weights = weights * total / weights.clip(1, most).sum()
    return np.rint(weights.clip(1, most)).astype(np.int64)
