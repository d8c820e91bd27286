"""The report of a comparison that was run in memory."""

import io
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from matplotlib.figure import Figure

from ratinglab.files import write_text
from ratinglab.report.answer.advice import advice_sections
from ratinglab.report.answer.answered import Answered
from ratinglab.report.answer.evidence import evidence_blocks
from ratinglab.report.answer.figures import fading, intervals, parts, threshold_sweep, who_gains, windows, worth
from ratinglab.report.answer.figures.compared import Compared
from ratinglab.report.answer.first_screen import first_screen
from ratinglab.report.answer.highlights import has_content
from ratinglab.report.answer.usage import python_usage
from ratinglab.report.blocks import Bullets, Code, Picture, Section, Span
from ratinglab.report.figures import item_statistics, rating_ranges, vote_distribution
from ratinglab.report.figures.style import write
from ratinglab.report.protocol import StudyFacts, derivation, size_in_words
from ratinglab.report.rendering import Page, html
from ratinglab.report.sections import opening
from ratinglab.report.sections.citing import citing_section, paper_section
from ratinglab.report.sections.data import data_blocks
from ratinglab.report.sections.limits import OFFLINE, comparison_limits, sample_limits
from ratinglab.report.terminal import is_log
from ratinglab.study.running import Finished

_TITLE = "Your data"
_SETTING_LIKE: list[Span] = ["The keyword ", Code("like"), " changes it."]
_OF_COMPARISON = {
    "worth": worth,
    "fading": fading,
    "parts": parts,
    "windows": windows,
    "intervals": intervals,
    "threshold_sweep": threshold_sweep,
    "who_gains": who_gains,
}
_OF_DATA = {"rating_ranges": rating_ranges, "vote_distribution": vote_distribution, "item_statistics": item_statistics}


def write_report(
    target: Path, finished: Finished, quick: bool, titles: dict[str, str], reword: Callable[[str], str] = str
) -> None:
    """`reword` spells the command line's flags as keywords."""
    comparison, summary = finished.comparison, finished.summary
    compared = Compared(_TITLE, comparison)
    pictures = {
        name: _picture(module.draw_comparison(compared))
        for name, module in _OF_COMPARISON.items()
        if has_content(name, comparison)
    }
    if not is_log(summary):
        pictures |= {name: _picture(module.draw_summary(_TITLE, summary)) for name, module in _OF_DATA.items()}
    facts = StudyFacts(size_in_words(summary), derivation("core", finished.core) if finished.core else "")
    answered = Answered(_TITLE, comparison, pictures, python_usage(comparison), titles=titles, facts=facts)
    evidence = evidence_blocks(answered)
    limits = [OFFLINE, *sample_limits(finished.scored_users, summary), *comparison_limits(comparison, summary)]
    sections = [
        *advice_sections(answered),
        Section(
            "evidence", "How the rules compare", evidence and [opening.introduction("your data", [summary]), *evidence]
        ),
        Section(
            "data",
            "The data",
            data_blocks(comparison.dataset, summary, pictures, _SETTING_LIKE),
        ),
        Section("limits", "Limits", [Bullets(limits)]),
        paper_section([answered], version("ratinglab")),
        citing_section(version("ratinglab"), {}, (cell.model for cell in finished.results.cells())),
    ]
    page = Page(_TITLE, [opening.QUICK] if quick else [], sections, opening.question([summary]), first_screen(answered))
    write_text(target, html(page, reword))


def _picture(figure: Figure) -> Picture:
    png, pdf = io.BytesIO(), io.BytesIO()
    write(figure, png, pdf)
    return Picture(png.getvalue(), pdf.getvalue())
