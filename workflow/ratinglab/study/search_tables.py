"""The rows of tuning.csv and trials.csv: what the search chose, and all that it tried."""

from collections.abc import Iterator
from typing import Any

from ratinglab.study.results import LABELS, CellResult, spell_settings

CHOICE_COLUMNS = (*LABELS, "repeat", "chosen", "on_edge", "chosen_for_transform")
TRIAL_COLUMNS = (*LABELS, "repeat", "trial", "tried", "tried_for_transform", "metric", "value", "failure")


def choice_rows(results: list[CellResult]) -> Iterator[dict[str, Any]]:
    for result in results:
        for k, repeat in enumerate(result.repeats if result.info.tuned else ()):
            yield result.labels() | {
                "threshold": repeat.threshold,
                "repeat": k,
                "chosen": spell_settings(repeat.chosen),
                "on_edge": bool(repeat.on_edge),
                "chosen_for_transform": spell_settings(repeat.chosen_for_transform),
            }


def trial_rows(results: list[CellResult]) -> Iterator[dict[str, Any]]:
    """Values are on the validation rows. A repeat that took an earlier one's settings has no trials."""
    for result in results:
        for k, repeat in enumerate(result.repeats):
            for trial, attempt in enumerate(repeat.attempts):
                yield result.labels() | {
                    "repeat": k,
                    "trial": trial,
                    "tried": spell_settings(attempt.of_model),
                    "tried_for_transform": spell_settings(attempt.of_transform),
                    "metric": result.info.measure.key,
                    "value": attempt.value,
                    "failure": attempt.failure,
                }
