"""Seeded draws."""

import zlib

import numpy as np

from ratinglab.data.ratings import Bools, Floats, Ints, Ratings
from ratinglab.kernels import kernel


def generator(seed: int, purpose: str, repeat: int = 0) -> np.random.Generator:
    """An independent stream for each purpose and repeat, so that one more draw never shifts another."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), repeat])


def mahout_doubles(count: int, skip: int = 0) -> Floats:
    """The doubles of Mahout's `RandomUtils.useTestSeed()`, after the first `skip`."""
    twister = np.random.RandomState([0xCAFEDEAD, 0xBEEFBABE])
    twister.random_sample(skip)  # takes two words a double, as Mahout does
    words = twister.randint(2**32, size=(count, 2), dtype=np.uint32) >> 6
    return (words[:, 0] * 2.0**26 + words[:, 1]) / 2.0**52


def share_of(counts: Ints, share: float) -> Ints:
    """`share` of each count, to the nearest whole number."""
    return np.floor(counts * share + 0.5).astype(np.int64)


def draw_among(present: Bools, count: int, rng: np.random.Generator) -> Bools:
    """Marks `count` of the places marked in `present`, or all of them if there are fewer."""
    drawn = np.zeros(len(present), dtype=np.bool_)
    drawn[rng.permutation(np.flatnonzero(present))[:count]] = True
    return drawn


def draw_within_users(ratings: Ratings, counts: Ints, rng: np.random.Generator) -> Bools:
    """Marks `counts[u]` of each user's rows, all subsets being equally likely."""
    return _selection_sample(ratings.offsets, counts.astype(np.int64), rng.random(len(ratings)))


@kernel
def _selection_sample(offsets: Ints, counts: Ints, uniforms: Floats) -> Bools:
    drawn = np.empty(len(uniforms), dtype=np.bool_)
    for user in range(len(counts)):
        wanted, end = counts[user], offsets[user + 1]
        for row in range(offsets[user], end):
            drawn[row] = uniforms[row] * (end - row) < wanted
            wanted -= drawn[row]
    return drawn
