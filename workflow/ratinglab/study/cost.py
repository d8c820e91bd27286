"""What a cell may take in time and memory, from its model and the size of the data."""

from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.search import model_budget
from ratinglab.models.base import Size

_BYTES_A_RATING = 72
_RULE_TRIALS = 20


def cell_seconds(arm: Arm, size: Size, split: str, repeats: int) -> float:
    """On one core of a slow machine."""
    trials = 0
    if arm.is_searched():
        trials = model_budget(arm) + (_RULE_TRIALS if arm.searches_rule() else 0)
    searches = -(-repeats // 5) if split == "rolling" else repeats
    return arm.model.seconds(size) * (repeats + searches * trials * arm.model.trial_share)


def cell_group(arm: Arm) -> str:
    """Cells of one group must not run side by side in one process."""
    return "" if arm.model.is_reentrant else "a user's model"


def data_bytes(size: Size) -> int:
    return size.rows * _BYTES_A_RATING


def cell_bytes(arm: Arm, size: Size) -> int:
    return data_bytes(size) + arm.model.memory(size)
