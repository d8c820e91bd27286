"""What is in a dataset: the first paper's range analysis and the second paper's distributions."""

from dataclasses import asdict
from typing import Any

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.ratings import Floats, Ratings
from ratinglab.data.scale import Scale

_MOST_VOTES = 101  # more distinct values than a percentage has are binned


def describe(dataset: Dataset) -> dict[str, Any]:
    """Facts about the main file. A test file that came with it is left out, as in the first paper."""
    main = dataset.without_test_file()
    ratings = main.ratings()
    scale = dataset.declared.completed_by(ratings)
    low, high = (ends[ratings.user_counts() > 0] for ends in ratings.user_ranges())
    means, deviations = item_statistics(ratings)
    return {
        "ratings": len(ratings),
        "events": _events(main),
        "users": len(low),
        "items": len(means),
        "mean": float(ratings.values.mean()),
        "density": len(ratings) / len(low) / len(means),
        "scale": asdict(scale) | {"declared": dataset.declared.bounds is not None},
        "has_times": dataset.times is not None,
        "whole_scale_users": int(np.count_nonzero((low == scale.low) & (high == scale.high))),
        "whole_scale_users_from_one": (
            int(np.count_nonzero((low <= 1) & (high == scale.high))) if _has_half_stars(ratings, scale) else None
        ),
        "ranges": _ranges(low, high),
        "votes": _votes(ratings.values, scale.counts),
        "mean_of_item_means": float(means.mean()),
        "mean_of_item_deviations": float(deviations.mean()),
        "item_means": _histogram(means, scale.counts),
        "item_deviations": _histogram(deviations, scale.counts),
        "readings": dataset.readings,
    }


def _events(dataset: Dataset) -> dict[str, int]:
    """How many there are of each kind, the commonest first. A rating's kind is its value."""
    if not dataset.declared.counts:
        return _votes(dataset.events.values, counts=False)
    names, totals = dataset.kind_names(), np.bincount(dataset.kind_codes())
    return {names[k]: int(totals[k]) for k in np.argsort(-totals, kind="stable") if totals[k]}


def item_statistics(ratings: Ratings) -> tuple[Floats, Floats]:
    """The mean and the standard deviation (divisor n) of each rated item."""
    means = ratings.item_means()
    variances = ratings.with_values((ratings.values - means[ratings.items]) ** 2).item_means()
    return means[~np.isnan(means)], np.sqrt(variances[~np.isnan(means)])


def _has_half_stars(ratings: Ratings, scale: Scale) -> bool:
    return not scale.counts and scale.low == 0.5 and scale.high > 1 and not (ratings.values % 0.5).any()


def _ranges(low: Floats, high: Floats) -> dict[str, int]:
    """Users by their lowest and highest rating, the commonest range first."""
    ranges, users = np.unique(low + 1j * high, return_counts=True)
    return {f"{ranges[k].real:.10g}-{ranges[k].imag:.10g}": int(users[k]) for k in np.argsort(-users, kind="stable")}


def _votes(values: Floats, counts: bool) -> dict[str, int]:
    votes, totals = np.unique(values, return_counts=True)
    if len(votes) <= _MOST_VOTES:
        return {f"{vote:.10g}": int(total) for vote, total in zip(votes, totals, strict=True)}
    binned = _histogram(values, counts, bins=12)
    edges = [np.format_float_positional(edge, precision=3, fractional=False, trim="-") for edge in binned["edges"]]
    if len(set(edges)) < len(edges):
        edges = [str(edge) for edge in binned["edges"]]
    return {f"{edges[k]} to {edges[k + 1]}": int(total) for k, total in enumerate(binned["totals"])}


def _histogram(values: Floats, counts: bool, bins: int = 25) -> dict[str, list[float]]:
    """Counts span orders of magnitude, so their bins widen geometrically."""
    totals, edges = np.histogram(np.sign(values) * np.log1p(np.abs(values)) if counts else values, bins)
    edges = np.sign(edges) * np.expm1(np.abs(edges)) if counts else edges
    return {"edges": edges.round(6).tolist(), "totals": totals.tolist()}
