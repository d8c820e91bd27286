"""The report of a comparison that was run in memory."""

from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

from ratinglab.files import write_text
from ratinglab.report.answer.advice import Answered
from ratinglab.report.answer.highlights import has_content
from ratinglab.report.answer.usage import python_usage
from ratinglab.report.blocks import Code, Span
from ratinglab.report.figures.drawing import draw, picture_of
from ratinglab.report.page import DatasetPart, Report, render
from ratinglab.report.registry import COMPARISON_FIGURES, DATA_FIGURES, FIGURES
from ratinglab.report.terminal import is_log
from ratinglab.report.wording import StudyFacts, derivation, size_in_words
from ratinglab.study.running import Finished

_TITLE = "Your data"


def write_report(
    target: Path, finished: Finished, quick: bool, titles: dict[str, str], reword: Callable[[str], str] = str
) -> None:
    """`reword` spells the command line's flags as keywords."""
    comparison, summary = finished.comparison, finished.summary
    names = [name for name in COMPARISON_FIGURES if has_content(name, comparison)]
    figures = {name: draw(FIGURES[name].from_answer, comparison) for name in names}
    if not is_log(summary):
        figures |= {name: draw(kind.from_summary, summary) for name, kind in DATA_FIGURES.items()}
    pictures = {name: picture_of(figure, f"{_TITLE}: {FIGURES[name].heading}") for name, figure in figures.items()}
    facts = StudyFacts(size_in_words(summary), derivation("core", finished.core) if finished.core else "")
    answered = Answered(_TITLE, comparison, pictures, python_usage(comparison), titles=titles, facts=facts)
    data = DatasetPart(comparison.dataset, _TITLE, summary, pictures, [answered], finished.scored_users)
    models = [cell.model for cell in finished.results.cells()]
    setting_like: list[Span] = ["The keyword ", Code("like"), " changes it."]
    write_text(target, render(Report("your data", [data], version("ratinglab"), models, quick, setting_like), reword))
