"""A run's findings in a few lines, for the terminal."""

from ratinglab.report.answer.words import answer_for
from ratinglab.report.papers.claims_summary import claims_in_words
from ratinglab.report.papers.thinned import thinned_notes
from ratinglab.report.run_results import RunResults

_MOST_DETAILS = 3  # the gain, how sure it is, and the best simple list
_MOST_PARAGRAPHS = 4  # on the papers


def findings(run: RunResults) -> str:
    lines = claims_in_words(run.claims, run.titles, thinned_notes(run))
    if len(lines) > _MOST_PARAGRAPHS:
        lines = [*lines[:_MOST_PARAGRAPHS], "The report has the claims' other tests."]
    answered = [data for data in run.datasets if data.comparisons]
    if len(answered) > 1:
        lines.append("\n".join(f"{data.title}: {answer_for(data.comparisons[0]).headline}" for data in answered))
    elif answered:
        answer = answer_for(answered[0].comparisons[0])
        details = (f"- {detail}" for detail in answer.details[:_MOST_DETAILS])
        lines.append("\n".join([f"What should count as a like in {answered[0].title}? {answer.headline}", *details]))
    return "".join(f"{paragraph}\n\n" for paragraph in lines)
