"""What a cell may take in time and memory, from its model and the size of the data."""

import timeit
from dataclasses import replace

import numpy as np

from ratinglab.data.folds import Dependence
from ratinglab.data.splitters.base import Splitter
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.large_logs import LARGE_LOG, SEARCHED_CASES, SEARCHED_EVENTS
from ratinglab.evaluation.search import model_budget
from ratinglab.models.base import Model, Size

_BYTES_A_RATING = 72
_RULE_TRIALS_A_START = 7  # `learned` has three starts and about twenty such trials
_SHUFFLE_SECONDS = 0.0005  # on the core for which models state their seconds


def cell_seconds(arm: Arm, size: Size, splitter: Splitter, repeats: int, scored_users: int | None = None) -> float:
    """On one core of a middling machine."""
    tested = repeats * _fit_and_lists(arm.model, size, scored_users)
    return tested + search_seconds(arm, size, splitter, repeats, scored_users)


def cell_seconds_at_most(arm: Arm, size: Size, splitter: Splitter, repeats: int) -> float:
    """If the search goes to the most features, which on sparse data costs tens of times the usual."""
    features = replace(arm, size=size).model_space().get("features") if arm.model.users_source is None else None
    widest = arm.model.with_settings({"features": int(features.high)} if features else {})
    return cell_seconds(arm, size, splitter, repeats) * widest.seconds(size) / (arm.model.seconds(size) or 1)


def search_seconds(arm: Arm, size: Size, splitter: Splitter, repeats: int, scored_users: int | None = None) -> float:
    """A trial counts as part of a fit."""
    trials = model_budget(arm) if arm.is_searched() else 0
    if arm.searches_rule():
        starts = arm.transform.tuned_starts
        trials += (starts - 1) * trials // 2 + starts * _RULE_TRIALS_A_START
    searches = splitter.searches(repeats)
    if splitter.dependence is Dependence.PERIODS and size.rows >= LARGE_LOG and not arm.model.is_baseline:
        share = min(SEARCHED_EVENTS / size.rows, 1)  # a sample of users still meets most items
        size = Size(round(share * size.rows), round(share * size.users), round(share**0.2 * size.items))
        searches, scored_users = 1, SEARCHED_CASES
    return searches * trials * arm.model.trial_share * _fit_and_lists(arm.model, size, scored_users)


def _fit_and_lists(model: Model, size: Size, scored_users: int | None) -> float:
    return model.seconds(size) + min(size.users, scored_users or size.users) * model.list_seconds(size)


def slowness() -> float:
    """This machine's time for a task, over that of the middling one. Processors in use differ threefold."""
    rng, cards = np.random.default_rng(0), np.arange(2**12)  # few, so that memory plays no part
    return min(timeit.repeat(lambda: rng.shuffle(cards), number=10, repeat=100)) / _SHUFFLE_SECONDS


def cell_group(arm: Arm) -> str:
    """Cells of one group must not run side by side in one process."""
    return "" if arm.model.is_reentrant else "a user's model"


def data_bytes(size: Size) -> int:
    return size.rows * _BYTES_A_RATING


def cell_bytes(arm: Arm, size: Size, fits_held: int = 1) -> int:
    return data_bytes(size) + fits_held * arm.model.memory(size)
