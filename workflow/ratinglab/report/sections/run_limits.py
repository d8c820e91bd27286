"""The limits that only a workflow run has: those of its config, and of its studies that give no answer."""

from collections.abc import Iterator

from ratinglab.report.blocks import Bullets, Section
from ratinglab.report.labels import counted
from ratinglab.report.run_results import DatasetResults, RunResults
from ratinglab.report.sections.limits import OFFLINE, comparison_limits, sample_limits, who_was_scored


def limits_section(run: RunResults) -> Section:
    lines = list(_of_run(run))
    for data in run.datasets:
        own = list(dict.fromkeys(_of_dataset(data)))
        lines += own if len(run.datasets) == 1 else [f"{data.title}: {line}" for line in own]
    return Section("limits", "Limits", [Bullets(lines)])


def _of_run(run: RunResults) -> Iterator[str]:
    yield OFFLINE
    yield from run.manifest["skipped"].values()


def _of_dataset(data: DatasetResults) -> Iterator[str]:
    yield from sample_limits(data.entry.get("scored_users") or data.run.config["scored_users"], data.summary)
    is_judged = any(comparison.decision.today for comparison in data.comparisons)  # as one test or windows are
    if (data.entry.get("repeats") or data.run.config["repeats"]) == 1 and not is_judged:
        yield "With one repeat there are no intervals, and so no verdicts."
    if (data.entry.get("candidates") or data.run.config["candidates"]) == "rated":
        yield "The fair protocol ranked each user's held-out items only, not the whole catalogue."
    for comparison in data.comparisons:
        yield from comparison_limits(comparison, data.summary)
    for grid, same in data.entry.get("same_arms", {}).items():
        if pairs := "; ".join(f"{arm} as {twin}" for arm, twin in same.items()):
            yield f"In the {grid} grid, rules that give the same training data ran once: {pairs}."
    if others := data.studies.keys() - {comparison.study for comparison in data.comparisons}:
        yield from _of_other_studies(data, others)


def _of_other_studies(data: DatasetResults, studies: set[str]) -> Iterator[str]:
    verdicts = data.verdicts[data.verdicts["study"].isin(studies)]
    for split, rows in verdicts[verdicts["dataset"] == data.name].groupby("split", sort=False):
        if split not in (comparison.split for comparison in data.comparisons):
            means = [data.fair_means.loc[cell].dropna().to_dict() for cell in rows["cell"].unique()]
            yield from who_was_scored(str(split), means, data.summary["users"])
    tuned = data.tuning[data.tuning["cell"].isin(verdicts["cell"])]
    if on_edge := int(tuned["on_edge"].astype(bool).sum()):
        yield (
            f"In the experiments, the search ended at the edge of its range in {on_edge} of "
            f"{counted(len(tuned), 'tuned fit')}. tuning.csv names them."
        )
    for name, summary in data.derived_summaries().items():
        a_user, an_item = (summary["ratings"] / summary[side] for side in ("users", "items"))
        yield f"The derived dataset {name} has {a_user:.0f} ratings a user and {an_item:.0f} an item."
