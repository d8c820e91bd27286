"""The question that a run's page opens on, where that is not what should count as a like."""

from ratinglab.report.atlas.results import read_atlases
from ratinglab.report.labels import listed
from ratinglab.report.run_results import RunResults


def own_question(run: RunResults) -> str:
    """The papers' claims if the run tests any, and else an atlas's rule. It is empty for any other run."""
    if papers := run.claims["claim"].astype(str).str[0].nunique():
        return "Do the two papers' claims hold?" if papers > 1 else "Do the paper's claims hold?"
    for atlas in read_atlases(run.locate):
        if len(atlas.across.datasets) > 1 and (rules := atlas.own_rules):
            return f"How {'do' if len(rules) > 1 else 'does'} {listed(rules)} compare with the other rules?"
    return ""
