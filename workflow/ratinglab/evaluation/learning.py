"""Learning a ranking from earlier lists: a softmax over each list's candidates should find its relevant ones.

The weights are pulled toward the best single column, and the hidden units toward nothing. That pull is the same for any
number of cases, so on thin data little else is left. There, the weights also move back toward that column unless what
is learned from each half of the users beats it on the other half.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from math import erf, sqrt
from typing import Self

import numpy as np

from ratinglab.data.ratings import Floats, Ints
from ratinglab.recommender.candidates import Design
from ratinglab.recommender.ranking import WEIGHT_STEP, Described, Ranking

WIDTH = 64  # candidates of a list that are learned from
_MOST_RELEVANT = 16  # of those
_HIDDEN, _CASES_FOR_HIDDEN = 24, 500
_PULL, _PULL_ON_HIDDEN = 10.0, 3.0  # in cases
_LISTS_A_STEP, _EPOCHS, _STEPS, _RATE = 64, 10, (200, 1200), 0.03
_ABSENT = -1e4  # as an offset


@dataclass(frozen=True)
class Examples:
    """Lists that had a relevant candidate, each with a sample of its candidates."""

    columns: Floats  # lists × WIDTH × columns
    offsets: Floats  # lists × WIDTH: the log of how many candidates each stands for
    gains: Floats  # likewise: what finding each would add to the list's score
    shares: Floats  # of each list in its case
    users: Ints  # of each list

    @classmethod
    def sampled(
        cls, described: Described, gains: Floats, shares: Floats, users: Ints, rng: np.random.Generator
    ) -> Self:
        """`gains` are those of the pool's keys, and `shares` those of its lists, with 0 to leave one out."""
        owners, is_relevant = described.pool.owners, (gains > 0) & described.is_candidate
        relevant, every = (np.bincount(owners, one, len(shares)) for one in (is_relevant, described.is_candidate))
        is_used = (relevant > 0) & (shares > 0)
        rows = np.flatnonzero(described.is_candidate & is_used[owners])
        groups = 2 * owners[rows] + is_relevant[rows]
        order = np.argsort(groups + rng.random(len(rows)) / 2)
        rows, groups = rows[order], groups[order]
        totals = np.column_stack([every - relevant, relevant])
        kept = np.minimum(totals, _MOST_RELEVANT)
        kept[:, 0] = np.minimum(totals[:, 0], WIDTH - kept[:, 1])
        ranks = np.arange(len(rows)) - groups.searchsorted(np.arange(totals.size))[groups]
        rows, groups, ranks = (one[ranks < kept.ravel()[groups]] for one in (rows, groups, ranks))
        places = (is_used.cumsum() - 1)[owners[rows]], np.where(groups % 2, WIDTH - 1 - ranks, ranks)
        shape, stands_for = (np.count_nonzero(is_used), WIDTH), totals.ravel()[groups] / kept.ravel()[groups]
        made = cls(
            np.zeros((*shape, len(described.columns)), dtype=np.float32),
            np.full(shape, _ABSENT, dtype=np.float32),
            np.zeros(shape, dtype=np.float32),
            shares[is_used],
            users[is_used],
        )
        made.columns[places], made.offsets[places] = described.columns[:, rows].T, np.log(stands_for)
        made.gains[places] = gains[rows] * stands_for
        return made

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, one.name) for part in parts]) for one in fields(cls)))

    def __len__(self) -> int:
        return len(self.shares)


def learn(examples: Examples, design: Design, signals: dict[str, int], rng: np.random.Generator) -> Ranking:
    is_present = examples.offsets > _ABSENT
    sample = examples.columns[:: 1 + len(examples) // 500][is_present[:: 1 + len(examples) // 500]]
    flat = examples.columns.reshape(len(examples), -1)  # wide rows are reduced far more quickly
    lowest, highest = (end.reduce(end.reduce(flat).reshape(WIDTH, -1)) for end in (np.minimum, np.maximum))
    means, spreads = sample.mean(axis=0), np.maximum(sample.std(axis=0), (highest - lowest) / 16)
    spreads[spreads == 0] = 1
    inputs, gains = examples.columns - means, examples.gains * examples.shares[:, None].astype(np.float32)
    inputs /= spreads
    gains /= gains.sum(axis=1).mean()
    cases = float(examples.shares.sum())
    prior = _best_single(inputs, examples.offsets, gains)
    layer, biases, outputs = _descend(inputs, examples.offsets, gains, prior, cases, rng)
    if cases < _CASES_FOR_HIDDEN:
        layer[:, 0] = prior + _trust(inputs, examples, gains, prior, rng) * (layer[:, 0] - prior)
    units = np.column_stack([layer[:, 1:].T, biases - (means / spreads) @ layer[:, 1:], outputs])
    weights, hidden = (np.round(one.astype(np.float64) / WEIGHT_STEP) * WEIGHT_STEP for one in (layer[:, 0], units))
    lows, highs, usual, scales = ([float(f"{x:.5g}") for x in one] for one in (lowest, highest, means, spreads))
    return Ranking(design, signals, lows, highs, usual, scales, weights.tolist(), hidden[hidden[:, -1] != 0].tolist())


def _trust(inputs: Floats, examples: Examples, gains: Floats, prior: Floats, rng: np.random.Generator) -> float:
    """From 0 to 1: the square of the chance that learned weights beat the `prior` on users that they have not seen."""
    users = np.unique(examples.users, return_inverse=True)[1]
    ahead, offsets = np.zeros(len(inputs)), examples.offsets
    for half in (users % 2 == 0, users % 2 == 1) if users.any() else ():
        weights = _descend(inputs[~half], offsets[~half], gains[~half], prior, examples.shares[~half].sum(), rng)[0]
        values = _values(inputs[half] @ np.column_stack([weights[:, 0], prior]), offsets[half], gains[half])
        ahead[half] = values[:, 0] - values[:, 1]
    by_user = np.bincount(users, ahead)
    return ((1 + erf(by_user.sum() / (sqrt(2 * np.sum(by_user**2)) or 1))) / 2) ** 2


def _values(scores: Floats, offsets: Floats, gains: Floats) -> Floats:
    """Lists × ways to score them: much like nDCG, from the ranks that the sample suggests."""
    lists, places = np.nonzero(gains)
    ranks = (np.exp(offsets[lists])[:, None] @ (np.sign(scores[lists] - scores[lists, places][:, None]) + 1))[:, 0] / 2
    values = np.zeros((len(scores), scores.shape[2]))
    np.add.at(values, lists, gains[lists, places, None] / (3 + ranks))
    return values


def _best_single(inputs: Floats, offsets: Floats, gains: Floats) -> Floats:
    """Weights that are 0 but for the column which ranks best alone. Its weight is the likeliest of a few."""
    some = slice(None, None, 1 + len(inputs) // 500)
    inputs, offsets, gains, weights = inputs[some], offsets[some], gains[some], np.zeros(inputs.shape[2], np.float32)
    column = int(_values(inputs, offsets, gains).sum(axis=0).argmax())

    def loss(weight: float) -> float:
        logits = weight * inputs[:, :, column]
        return float(np.sum(gains * (np.log(np.exp(logits + offsets).sum(axis=1, keepdims=True)) - logits)))

    weights[column] = min((0.25, 0.5, 0.75, 1, 1.5, 2, 3), key=loss)
    return weights


def _descend(
    inputs: Floats, offsets: Floats, gains: Floats, prior: Floats, cases: float, rng: np.random.Generator
) -> tuple[Floats, Floats, Floats]:
    """By Adam. The layer's first column is the linear weights, and the others are the hidden units' inputs."""
    size, units = len(prior), _HIDDEN * (cases >= _CASES_FOR_HIDDEN)

    def parts(flat: Floats) -> tuple[Floats, Floats, Floats]:
        layer, rest = flat[2 * units :].reshape(size, 1 + units), flat[: 2 * units]
        return layer, rest[:units], rest[units:]

    centre, pull, gradient, mean, square = np.zeros((5, (size + 2) * units + size), dtype=np.float32)
    parts(centre)[0][:, 0], pull[:] = prior, _PULL_ON_HIDDEN / cases
    parts(pull)[0][:, 0], parts(pull)[1][:] = _PULL / cases, 0
    values = centre.copy()
    (layer, biases, outputs), (of_layer, of_biases, of_outputs) = parts(values), parts(gradient)
    layer[:, 1:], outputs[:] = rng.normal(0, size**-0.5, (size, units)), rng.normal(0, 0.05, units)
    steps = int(np.clip(_EPOCHS * len(inputs) / _LISTS_A_STEP, *_STEPS))
    rounds = steps * _LISTS_A_STEP // len(inputs) + 1
    drawn = np.concatenate([rng.permutation(len(inputs)) for _ in range(rounds)])
    for step in range(1, steps + 1):
        lists = drawn[(step - 1) * _LISTS_A_STEP : step * _LISTS_A_STEP]
        rows, wanted = inputs[lists].reshape(-1, size).T, gains[lists]
        sums = layer.T @ rows
        active = np.maximum(sums[1:] + biases[:, None], 0)
        logits = (sums[0] + outputs @ active).reshape(wanted.shape) + offsets[lists]
        chances = np.exp((logits - logits.max(axis=1, keepdims=True)).clip(-30))
        chances *= (wanted.sum(axis=1) / chances.sum(axis=1))[:, None]
        sums[0] = errors = ((chances - wanted) / _LISTS_A_STEP).ravel()
        np.multiply(active > 0, errors, out=sums[1:])
        of_layer[:], of_biases[:], of_outputs[:] = (sums @ rows.T).T, sums[1:].sum(axis=1) * outputs, active @ errors
        of_layer[:, 1:] *= outputs
        gradient += pull * (values - centre)
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient**2 - square)
        rate = _RATE * (1 - step / (steps + 1)) * (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
        values -= rate * mean / (np.sqrt(square) + 1e-6)
        values[np.abs(values) < 1e-8] = 0  # products of smaller numbers would be denormal, and many times slower
    return layer, biases, outputs
