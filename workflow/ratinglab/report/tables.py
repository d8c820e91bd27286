"""Tables for people to read."""

import math
from collections.abc import Iterator
from typing import Any

from ratinglab.report.labels import arm_name, differing_settings, metric_name, metric_title
from ratinglab.report.run_results import DatasetResults, RunResults
from ratinglab.report.table import Table
from ratinglab.report.table_names import table_kinds, table_name


def with_interval(estimate: float, low: float, high: float, sign: str = "+") -> str:
    if math.isnan(estimate):
        return ""
    bounds = "" if math.isnan(low) else f" [{low:{sign}.3f}, {high:{sign}.3f}]"
    return f"{estimate:{sign}.3f}{bounds}".replace("-", "−")


def claims_table(run: RunResults) -> Table:
    rows: dict[tuple[str, str, str], dict[str, str]] = {}
    for claim in run.claims.fillna({"paper": ""}).itertuples():
        several_splits = run.claims.loc[run.claims["claim"] == claim.claim, "split"].nunique() > 1
        where = claim.dataset + f", {claim.split} split" * several_splits
        row = rows.setdefault(
            (claim.dataset, claim.split, claim.claim),
            {
                "Claim": f"{claim.claim}. {claim.statement}",
                "Dataset": where * (several_splits or run.claims["dataset"].nunique() > 1),
            },
        )
        sign = "" if claim.claim in ("W1", "W4", "W5") else "+"  # shares, not differences
        text = f"{claim.verdict}: {with_interval(claim.estimate, claim.low, claim.high, sign)}".removesuffix(": ")
        if claim.other_verdict != claim.verdict:
            text += f"; {claim.other_verdict} with {claim.other_reading}"
        row[f"{claim.protocol.title()} protocol"] = text
        row["The paper's number"] = claim.paper
    columns = ("Claim", "Dataset", "Published protocol", "Fair protocol", "The paper's number")
    ordered: Any = [{column: row.get(column, "") for column in columns} for row in rows.values()]
    return Table("The papers' claims: verdict, estimate and simultaneous 95% interval.", ordered)


def study_tables(data: DatasetResults) -> Iterator[tuple[str, str, Table]]:
    """Each table's name, kind and content."""
    makers = {"comparison": _comparison, "lists": _lists, "audit": _audit, "contrasts": _contrasts}
    for study, declared in data.studies.items():
        for kind in table_kinds(declared.get("figures", [])):
            yield table_name(data.name, study, kind), kind, makers[kind](data, study)


def _row_name(row: Any) -> str:
    return f"{row.model} (baseline)" if row.model == row.grid else arm_name(row)


def _comparison(data: DatasetResults, study: str) -> Table:
    verdicts = data.comparison(study).drop_duplicates(["cell", "metric"])
    rows: dict[str, Any] = {}
    for row in verdicts.itertuples():
        text = f"{row.value:.4f}"
        if not math.isnan(row.estimate):
            change = f"{row.estimate / row.reference_value:+.1%}, ".replace("-", "−") if row.reference_value else ""
            text += f" ({change}{row.verdict})"
        marked = row.tied_with_best and row.grid in ("ranking", "rating")
        name = _row_name(row)
        rows.setdefault(name, {"Transform": name})[metric_title(row.metric, verdicts["metric"])] = text + " *" * marked
    caption = f"{data.title}: each transform against none, tuned. * marks those that cannot be told from the best."
    return Table(caption, list(rows.values()))


def _lists(data: DatasetResults, study: str) -> Table:
    verdicts, rows = data.comparison(study), []
    for row in verdicts[verdicts["metric"].str.startswith("ndcg@")].drop_duplicates("cell").itertuples():
        means, n = data.fair_means.loc[row.cell].dropna(), row.metric.partition("@")[2]
        chosen = data.tuning.loc[data.tuning["cell"] == row.cell, "chosen"]
        shown = {
            f"Precision@{n}": (f"precision@{n}", ".4f"),
            f"Recall@{n}": (f"recall@{n}", ".4f"),
            "Catalogue covered": (f"catalogue_coverage@{n}", ".1%"),
            "Lists with a known dislike": (f"disliked@{n}", ".1%"),
            "Rows kept": ("kept", ".0%"),
            "Low ratings treated as likes": ("low_ratings_liked", ",.0f"),
        }
        values = {title: format(means[metric], spec) for title, (metric, spec) in shown.items() if metric in means}
        rows.append({"Transform": _row_name(row), **values, "Usual settings": "".join(chosen.mode().head(1))})
    return Table(f"{data.title}: what the lists are like. A low rating lies below the middle of the scale.", rows)


def _audit(data: DatasetResults, study: str) -> Table:
    verdicts = data.verdicts[data.verdicts["study"] == study]
    protocol, features = "".join(verdicts["protocol"].head(1)), verdicts["features"].max()
    verdicts = verdicts[(verdicts["protocol"] == protocol) & (verdicts["features"].fillna(features) == features)]
    rows: Any = []
    for row in verdicts.drop_duplicates(
        "cell" if verdicts["dataset"].nunique() == 1 else ["dataset", "cell"]
    ).itertuples():
        alone = (verdicts["grid"] == row.grid).sum() == 1
        if row.verdict != "reference" or alone:
            derived = row.dataset.removeprefix(data.name).removeprefix("-")
            rows.append(
                {
                    "Condition": derived if row.grid == "thinned" else row.grid,
                    "Arm": "wcc before the split" if "leak" in row.grid else row.transform,
                    "Its RMSE": f"{row.value:.3f}",
                    "RMSE of none": "" if alone else f"{row.reference_value:.3f}",
                    "Difference": with_interval(row.estimate, row.low, row.high),
                    "Verdict": "" if alone else row.verdict,
                    "On the same rows": ""
                    if alone
                    else with_interval(_on_same_rows(verdicts, row), math.nan, math.nan),
                }
            )
    return Table(f"{data.title}: the audit at {features:.0f} features, {protocol} protocol.", rows)


def _on_same_rows(verdicts: Any, row: Any) -> float:
    group = verdicts[
        (verdicts["grid"] == row.grid) & (verdicts["dataset"] == row.dataset) & (verdicts["split"] == row.split)
    ]
    return row.common_value - group.loc[group["verdict"] == "reference", "common_value"].mean()


def _contrasts(data: DatasetResults, study: str) -> Table:
    verdicts = data.verdicts[data.verdicts["study"] == study]
    settings = differing_settings(set(verdicts["settings"]) - {""})
    rows: Any = [
        {
            "Protocol": row.protocol,
            "Split": row.split * (verdicts["split"].nunique() > 1),
            "Dataset": row.dataset * (verdicts["dataset"].nunique() > 1),
            "Model": f"{row.model} {settings.get(row.settings, '')}".strip(),
            "Features": "" if math.isnan(row.features) else f"{row.features:.0f}",
            "Transform": arm_name(row),
            "Metric": metric_name(row.metric),
            "Value": f"{row.value:.4f}",
            "Difference": with_interval(row.estimate, row.low, row.high),
            "Verdict": row.verdict + " (withheld)" * row.withheld,
        }
        for row in verdicts.itertuples()
    ]
    return Table(f"{data.title}: {data.studies[study].get('title') or study}.", rows)
