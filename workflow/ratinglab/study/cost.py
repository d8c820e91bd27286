"""What a cell may take in time and memory, from its model and the size of the data."""

import timeit
from dataclasses import replace

import numpy as np

from ratinglab.data.splitters.base import Splitter
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.search import model_budget
from ratinglab.models.base import Size

_BYTES_A_RATING = 72
_RULE_TRIALS_A_START = 7  # `learned` has three starts and about twenty such trials
_SHUFFLE_SECONDS = 0.0005  # on the core for which models state their seconds


def cell_seconds(arm: Arm, size: Size, splitter: Splitter, repeats: int) -> float:
    """On one core of a middling machine."""
    return arm.model.seconds(size) * _fits(arm, splitter, repeats)


def cell_seconds_at_most(arm: Arm, size: Size, splitter: Splitter, repeats: int) -> float:
    """If the search goes to the most features, which on sparse data costs tens of times the usual."""
    features = replace(arm, size=size).model_space().get("features") if arm.model.users_source is None else None
    widest = arm.model.with_settings({"features": int(features.high)} if features else {})
    return widest.seconds(size) * _fits(arm, splitter, repeats)


def _fits(arm: Arm, splitter: Splitter, repeats: int) -> float:
    """A trial counts as part of one."""
    trials = model_budget(arm) if arm.is_searched() else 0
    if arm.searches_rule():
        starts = arm.transform.tuned_starts
        trials += (starts - 1) * trials // 2 + starts * _RULE_TRIALS_A_START
    return repeats + splitter.searches(repeats) * trials * arm.model.trial_share


def slowness() -> float:
    """This machine's time for a task, over that of the middling one. Processors in use differ threefold."""
    rng, cards = np.random.default_rng(0), np.arange(2**12)  # few, so that memory plays no part
    return min(timeit.repeat(lambda: rng.shuffle(cards), number=10, repeat=100)) / _SHUFFLE_SECONDS


def cell_group(arm: Arm) -> str:
    """Cells of one group must not run side by side in one process."""
    return "" if arm.model.is_reentrant else "a user's model"


def data_bytes(size: Size) -> int:
    return size.rows * _BYTES_A_RATING


def cell_bytes(arm: Arm, size: Size) -> int:
    return data_bytes(size) + arm.model.memory(size)
