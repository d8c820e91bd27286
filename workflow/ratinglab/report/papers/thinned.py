"""What the audit found on thinned data, which bears on the first paper's main claim."""

from typing import Any

from ratinglab.report.labels import listed
from ratinglab.report.run_results import RunResults
from ratinglab.study.statistics import Verdict


def thinned_notes(run: RunResults) -> dict[str, str]:
    """By dataset, for those on which the claim was tested."""
    tested = set(run.claims.loc[run.claims["claim"] == "W4", "dataset"])
    return {data.name: on_thinned_data(data.verdicts) for data in run.datasets if data.name in tested}


def on_thinned_data(verdicts: Any) -> str:
    """From a dataset's rows of verdicts.csv. It is empty without the audit's grid `thinned`."""
    wcc = verdicts[(verdicts["transform"] == "wcc") & (verdicts["protocol"] == "fair") & verdicts["features"].notna()]
    fixed, tuned = (wcc[wcc["grid"] == grid] for grid in ("thinned", "thinned-tuned"))
    sentences = []
    for dataset, rows in fixed.groupby("dataset", sort=False):
        which = f" ({dataset})" if fixed["dataset"].nunique() > 1 else ""
        words = f"On data thinned to fewer ratings a user{which}, and scored fairly, WCC is {_by_size(rows)}"
        own = tuned[tuned["dataset"] == dataset]
        sentences.append(f"{words}." if own.empty else f"{words}; with λ tuned, it is {_by_size(own)}.")
    return " ".join(sentences)


def _by_size(rows: Any) -> str:
    sizes = {
        str(verdict): [f"{size:.0f}" for size in rows.loc[rows["verdict"] == verdict, "features"].unique()]
        for verdict in Verdict
    }
    return listed([f"{verdict} at {listed(some)} features" for verdict, some in sizes.items() if some])
