"""Mahout's fault: its user step lists a user's items in hash order, but their ratings in the order of ids."""

from dataclasses import replace

import numpy as np

from ratinglab.data.dataset import are_plain_integers
from ratinglab.data.ratings import Ints, Ratings
from ratinglab.errors import RatinglabError
from ratinglab.kernels import kernel


def mispaired(ratings: Ratings, item_ids: list[str]) -> Ratings:
    """The ratings where they were, and each user's items in the order of Mahout's hash table."""
    if not are_plain_integers(item_ids):
        raise RatinglabError("pairing=mahout needs item ids that are plain integers.")
    if not ratings.values.all():
        raise RatinglabError("pairing=mahout is undefined for ratings of 0, which Mahout's sparse vectors drop.")
    keys = np.array([int(item) & 0x7FFFFFFF for item in item_ids], dtype=np.int64)
    return replace(ratings, items=_in_hash_order(ratings.offsets, ratings.items, keys))


@kernel
def _in_hash_order(offsets: Ints, items: Ints, keys: Ints) -> Ints:
    ordered = np.empty_like(items)
    for user in range(len(offsets) - 1):
        begin, end = offsets[user], offsets[user + 1]
        size = _table_size(end - begin)
        table = np.full(size, -1, dtype=np.int32)
        for item in items[begin:end]:
            slot = keys[item] % size
            while table[slot] >= 0:
                slot = (slot - 1 - keys[item] % (size - 2)) % size
            table[slot] = item
        for item in table:
            if item >= 0:
                ordered[begin] = item
                begin += 1
    return ordered


@kernel
def _table_size(entries: int) -> int:
    """The larger of the first twin primes from 1.5 times the entries on."""
    prime = max(entries * 3 // 2, 3)
    while not (_is_prime(prime) and _is_prime(prime + 2)):
        prime += 1
    return prime + 2


@kernel
def _is_prime(number: int) -> bool:
    divisor = 2
    while divisor * divisor <= number and number % divisor:
        divisor += 1
    return divisor * divisor > number
