"""The report of a comparison that was run in memory."""

import io
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from matplotlib.figure import Figure

from ratinglab.files import write_text
from ratinglab.report.answer.advice import advice_blocks
from ratinglab.report.answer.answered import Answered
from ratinglab.report.answer.evidence import evidence_blocks
from ratinglab.report.answer.figures import intervals, threshold_sweep, who_gains, worth
from ratinglab.report.answer.figures.compared import Compared
from ratinglab.report.answer.highlights import has_content
from ratinglab.report.answer.usage import python_usage
from ratinglab.report.blocks import Bullets, Code, Picture, Section, Span
from ratinglab.report.figures import item_statistics, rating_ranges, vote_distribution
from ratinglab.report.figures.style import write
from ratinglab.report.rendering import Page, html
from ratinglab.report.sections import opening
from ratinglab.report.sections.citing import citing_section
from ratinglab.report.sections.data import data_blocks
from ratinglab.report.sections.limits import OFFLINE, comparison_limits, sample_limits
from ratinglab.study.breakdown import breakdown_rows
from ratinglab.study.in_memory import Finished

_TITLE = "Your data"
_SETTING_LIKE: list[Span] = ["The keyword ", Code("like"), " changes it."]
_OF_COMPARISON = {"worth": worth, "intervals": intervals, "threshold_sweep": threshold_sweep, "who_gains": who_gains}
_OF_DATA = {"rating_ranges": rating_ranges, "vote_distribution": vote_distribution, "item_statistics": item_statistics}


def write_report(target: Path, finished: Finished, quick: bool, reword: Callable[[str], str] = str) -> None:
    """`reword` spells the command line's flags as keywords."""
    comparison, summary = finished.comparison, finished.summary
    compared = Compared(_TITLE, comparison, lambda: list(breakdown_rows(finished.results)))
    pictures = {
        name: _picture(module.draw_comparison(compared))
        for name, module in _OF_COMPARISON.items()
        if has_content(name, comparison)
    }
    pictures |= {name: _picture(module.draw_summary(_TITLE, summary)) for name, module in _OF_DATA.items()}
    answered = Answered(_TITLE, comparison, pictures, python_usage(comparison))
    limits = [OFFLINE, *sample_limits(finished.scored_users, summary), *comparison_limits(comparison, summary)]
    sections = [
        Section("answer", "The answer", advice_blocks(answered)),
        Section("evidence", "How the rules compare", evidence_blocks(answered)),
        Section(
            "data",
            "The data",
            data_blocks(comparison.dataset, summary, pictures, _SETTING_LIKE),
        ),
        Section("limits", "Limits", [Bullets(limits)]),
        citing_section(version("ratinglab"), {}),
    ]
    question = opening.question("your data", summary["scale"]["counts"])
    write_text(target, html(Page(_TITLE, [question, opening.QUICK] if quick else [question], sections), reword))


def _picture(figure: Figure) -> Picture:
    png, pdf = io.BytesIO(), io.BytesIO()
    write(figure, png, pdf)
    return Picture(png.getvalue(), pdf.getvalue())
