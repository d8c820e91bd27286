"""The report of a comparison that was run in memory."""

from pathlib import Path

from ratinglab.files import write_text
from ratinglab.report.answer import answer_for
from ratinglab.report.notebook import notebook_view
from ratinglab.study.in_memory import Finished


def write_report(target: Path, finished: Finished, quick: bool) -> None:
    view = notebook_view(answer_for(finished.comparison), finished.comparison.decision)
    write_text(target, f'<!doctype html><meta charset="utf-8"><title>What should count as a like?</title>{view}')
