"""The tables of a study that gives no answer, from its rows of verdicts.csv."""

from dataclasses import replace
from typing import Any

from ratinglab.report.answer.tables import comparison_tables
from ratinglab.report.labels import arm_name, counted, differing_settings, metric_title, settings_in_words
from ratinglab.report.papers.curves import curves_table
from ratinglab.report.papers.sweeps import sweep_points, sweep_table
from ratinglab.report.registry import TableKind
from ratinglab.report.run_results import DatasetResults
from ratinglab.report.table import Row, Table, TableCell, Tone, number, with_interval
from ratinglab.report.table_marks import TONES

# The stock audit's grids. Any other is shown by its name.
_CONDITIONS = {
    "train-only": "start: correct pairing",
    "leak": "filtered before the split",
    "user-mean": "each user's mean",
    "user-mean-leak": "each user's mean, filtered before the split",
    "mahout": "Mahout's pairing",
    "thinned-tuned": "thinned and tuned",
}


def study_table(data: DatasetResults, study: str, kind: TableKind) -> Table:
    if kind not in (TableKind.AUDIT, TableKind.CONTRASTS, TableKind.CURVES):
        return comparison_tables(data.title, data.comparison_of(study), data.facts(study))[kind]
    return replace(_of_grids(data, study, kind), protocol=grids_protocol(data, study))


def _of_grids(data: DatasetResults, study: str, kind: TableKind) -> Table:
    if data.studies[study].get("sweep"):
        return sweep_table(data.title, sweep_points(data.verdicts[data.verdicts["study"] == study]))
    if kind is TableKind.AUDIT:
        return _audit(data, study)
    if kind is TableKind.CURVES and not any("wcc_audit" in name for name in data.studies[study]["figures"]):
        return curves_table(data, study)
    return _contrasts(data, study)


def grids_protocol(data: DatasetResults, study: str) -> str:
    own = data.verdicts[(data.verdicts["study"] == study) & (data.verdicts["dataset"] == data.name)]
    parts = [f"Study {study}, on {data.facts(study).named(data.title)}"]
    for split, rows in own.groupby("split", sort=False):
        users = data.fair_means.loc[rows["cell"].iloc[0], "test_users"]
        parts.append(f"the split {split}, which tests {counted(users, 'user')} in the average fold")
    if (like := data.summary["scale"]["like"]) is not None and (own["metric"] != "rmse").any():
        parts.append(f"a like is a rating of {like:g} or more")
    return f"{'; '.join(parts)}."


def _verdict(row: Any) -> TableCell:
    text = "" if row.verdict == "no reference" else f"{row.verdict} (withheld)" if row.withheld else row.verdict
    return TableCell(text, row.verdict, tone=TONES.get(row.verdict, Tone.PLAIN))


def _audit(data: DatasetResults, study: str) -> Table:
    verdicts = data.verdicts[data.verdicts["study"] == study]
    if verdicts.empty:
        return Table(f"{data.title}: the audit.", [])
    protocol, features = verdicts["protocol"].iloc[0], verdicts["features"].max()
    verdicts = verdicts[(verdicts["protocol"] == protocol) & (verdicts["features"].fillna(features) == features)]
    rows: list[Row] = []
    for row in verdicts.drop_duplicates(["dataset", "cell"]).itertuples():
        alone = (verdicts["grid"] == row.grid).sum() == 1
        if row.verdict == "reference" and not alone:
            continue
        condition = row.dataset.removeprefix(f"{data.name}-") if row.grid == "thinned" else row.grid
        rows.append(
            {
                "Condition": TableCell(_CONDITIONS.get(condition, condition), condition),
                "Rule": "wcc" if "leak" in row.grid else row.transform,
                "Arm": TableCell("", "wcc before the split" if "leak" in row.grid else row.transform),
                "Its RMSE": number(row.value, ".3f"),
                "RMSE of none": number(None if alone else row.reference_value, ".3f"),
                "Difference": with_interval(row.estimate, row.low, row.high, "+.3f"),
                "Verdict": "" if alone else _verdict(row),
                "On the same rows": number(None if alone else _on_same_rows(verdicts, row), "+.3f"),
            }
        )
    note = (
        "RMSE is the typical error of a predicted rating, so a difference above 0 is worse. Brackets hold 95% "
        "intervals. The last column is the difference on the test ratings that both can predict."
    )
    return Table(f"{data.title}: the audit at {features:.0f} features, {protocol} protocol.", rows, note, 2)


def _on_same_rows(verdicts: Any, row: Any) -> float:
    group = verdicts[
        (verdicts["grid"] == row.grid) & (verdicts["dataset"] == row.dataset) & (verdicts["split"] == row.split)
    ]
    return row.common_value - group.loc[group["verdict"] == "reference", "common_value"].mean()


def _contrasts(data: DatasetResults, study: str) -> Table:
    verdicts = data.verdicts[data.verdicts["study"] == study]
    settings = differing_settings(set(verdicts["settings"]) - {""})
    varying = {key for key in ("split", "dataset", "tuned") if verdicts[key].nunique() > 1}
    metrics = set(verdicts["metric"])
    rows: list[Row] = []
    for row in verdicts.itertuples():
        own = settings.get(row.settings, "")
        rows.append(
            {
                "Model": TableCell(
                    ", ".join(filter(None, [row.model, settings_in_words(own)])), f"{row.model} {own}".strip()
                ),
                "Rule": arm_name(row),
                "Transform": TableCell("", arm_name(row)),
                "Features": number(row.features, ".0f"),
                "Tuned": ("yes" if row.tuned else "no") if "tuned" in varying else "",
                "Protocol": row.protocol,
                "Split": row.split if "split" in varying else "",
                "Dataset": row.dataset if "dataset" in varying else "",
                "Metric": metric_title(row.metric, metrics),
                "Value": number(row.value, ".4f"),
                "Difference": with_interval(row.estimate, row.low, row.high, "+.3f"),
                "Verdict": _verdict(row),
            }
        )
    note = "Each difference is from the reference rule at the same settings, with its 95% interval."
    if verdicts["withheld"].any():
        note += " A verdict is withheld where all test rows, and those that both can predict, point different ways."
    return Table(f"{data.title}. {data.studies[study].get('title') or study}.", rows, note, 2)
