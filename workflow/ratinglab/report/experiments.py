"""The tables and the section of a study that gives no answer, such as a paper's experiment or a sweep."""

from dataclasses import replace
from typing import Any

from ratinglab.report.blocks import Block, Collapsed, Picture, Section, TableBlock, captioned
from ratinglab.report.registry import FIGURES, FIRST_PAPER, TableKind, has_curves, table_name
from ratinglab.report.results import DatasetResults, read_table
from ratinglab.report.table import LEGEND, Row, Table, TableCell, marked_change, number, spelled, tone_of, with_interval
from ratinglab.report.wording import (
    TOO_FEW_REPEATS,
    counted,
    differing_settings,
    metric_name,
    metric_title,
    rule_of_row,
    settings_in_words,
)
from ratinglab.study.comparison import Change
from ratinglab.study.statistics import Verdict

SWEEP_COLUMNS = ["rule", "setting", "at", "model", "split", "metric", "value", "change", "low", "high", "verdict"]
# The stock audit's grids. Any other is shown by its name.
_CONDITIONS = {
    "train-only": "start: correct pairing",
    "leak": "filtered before the split",
    "user-mean": "each user's mean",
    "user-mean-leak": "each user's mean, filtered before the split",
    "mahout": "Mahout's pairing",
    "thinned-tuned": "thinned and tuned",
}


def experiment_section(data: DatasetResults, study: str, kind: TableKind, pictures: dict[str, Picture]) -> Section:
    figures = {name: captioned(data.name, name, picture) for name, picture in pictures.items()}
    details = [figure for name, figure in figures.items() if FIGURES[name].detail]
    blocks: list[Block] = [figure for figure in figures.values() if figure not in details]
    kinds = [kind, TableKind.CURVES] if has_curves(data.studies[study].get("figures", [])) else [kind]
    tables = {table_name(data.name, study, one): experiment_table(data, study, one) for one in kinds}
    numbers = [TableBlock(name, table) for name, table in tables.items() if table.rows]
    if details:
        blocks.append(Collapsed(f"In detail: {'; '.join(figure.heading for figure in details)}", details))
    blocks += [Collapsed("The numbers", numbers)] if blocks else numbers
    return Section(f"study_{data.name}_{study}", data.studies[study].get("title") or study, blocks)


def experiment_table(data: DatasetResults, study: str, kind: TableKind) -> Table:
    verdicts = data.verdicts[data.verdicts["study"] == study]
    figures = [FIGURES[name] for name in data.studies[study].get("figures", [])]
    if data.studies[study].get("sweep"):
        table = _sweep(data.title, sweep_points(verdicts))
    elif kind is TableKind.AUDIT:
        table = _audit(data, verdicts)
    elif kind is TableKind.CURVES and not any(one.has_curves and one.category == FIRST_PAPER for one in figures):
        table = _curves(data, verdicts[verdicts["dataset"] == data.name])
    else:
        table = _contrasts(data, study, verdicts)
    return replace(table, protocol=grids_protocol(data, study))


def grids_protocol(data: DatasetResults, study: str) -> str:
    own = data.verdicts[(data.verdicts["study"] == study) & (data.verdicts["dataset"] == data.name)]
    parts = [f"Study {study}, on {data.facts(study).named(data.title)}"]
    for split, rows in own.groupby("split", sort=False):
        users = data.fair_means.loc[rows["cell"].iloc[0], "test_users"]
        parts.append(f"the split {split}, which tests {counted(users, 'user')} in the average fold")
    if (like := data.summary["scale"]["like"]) is not None and (own["metric"] != "rmse").any():
        parts.append(f"a like is a rating of {like:g} or more")
    return f"{'; '.join(parts)}."


def _difference(data: DatasetResults, row: Any) -> Row:
    """Of a row of verdicts.csv, with its verdict."""
    difference = with_interval(row.estimate, row.low, row.high, "+.3f")
    text = "" if row.verdict == Verdict.NO_REFERENCE else f"{row.verdict} (withheld)" if row.withheld else row.verdict
    is_informative = row.high - row.low < abs(row.reference_value)  # and False without an interval
    if row.verdict == Verdict.UNDECIDED and not is_informative and data.has_too_few_repeats(row.split):
        difference, text = replace(difference, text=spelled(row.estimate, "+.3f")), TOO_FEW_REPEATS
    return {"Difference": difference, "Verdict": TableCell(text, row.verdict, tone=tone_of(row.verdict))}


def _audit(data: DatasetResults, verdicts: Any) -> Table:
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
                **_difference(data, row) | ({"Verdict": ""} if alone else {}),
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


def _contrasts(data: DatasetResults, study: str, verdicts: Any) -> Table:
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
                "Rule": rule_of_row(row),
                "Transform": TableCell("", rule_of_row(row)),
                "Features": number(row.features, ".0f"),
                "Tuned": ("yes" if row.tuned else "no") if "tuned" in varying else "",
                "Protocol": row.protocol,
                "Split": row.split if "split" in varying else "",
                "Dataset": row.dataset if "dataset" in varying else "",
                "Metric": metric_title(row.metric, metrics),
                "Value": number(row.value, ".4f"),
                **_difference(data, row),
            }
        )
    note = "Each difference is from the reference rule at the same settings, with its 95% interval."
    if verdicts["withheld"].any():
        note += " A verdict is withheld where all test rows, and those that both can predict, point different ways."
    return Table(f"{data.title}. {data.studies[study].get('title') or study}.", rows, note, 2)


def curve_points(metrics: Any) -> Any:
    """The rows of metrics.csv that are a precision or a recall, which `measure` tells, at the list length `n`."""
    points = metrics.join(metrics["metric"].str.extract(r"^(?P<measure>precision|recall)@(?P<n>\d+)$"))
    return points.dropna(subset="n").astype({"n": int})


def _curves(data: DatasetResults, own: Any) -> Table:
    caption = f"{data.title}: precision and recall at each list length N."
    if own.empty:
        return Table(caption, [])
    metrics = read_table(data.run.locate(f"{data.name}/metrics.csv"))
    points = curve_points(metrics[metrics["cell"].isin(own["cell"])])
    settings = differing_settings(set(own["settings"]) - {""})
    rows: list[Row] = []
    for (split, protocol, measure), panel in points.groupby(["split", "protocol", "measure"], sort=False):
        for _, curve in panel.groupby("cell", sort=False):
            cell = curve.iloc[0]
            arm = [f"{cell['transform']} with {cell['model']}", settings_in_words(settings.get(cell["settings"], ""))]
            scored = [str(measure), str(protocol), str(split) if points["split"].nunique() > 1 else ""]
            means = {f"N={n}": number(value, ".3f") for n, value in curve.groupby("n")["value"].mean().items()}
            rows.append({"Curve": ", ".join(filter(None, arm)), "Measure": ", ".join(filter(None, scored))} | means)
    return Table(caption, rows, "Each value is a mean over the repeats, as the figures draw it.", names=2)


def sweep_points(verdicts: Any) -> Any:
    """`change`, `low` and `high` are shares of the reference's score with the same model."""
    rows = verdicts[(verdicts["verdict"] != Verdict.REFERENCE) & (verdicts["protocol"] == "fair")]
    named = rows["grid"].astype(str).str.extract(r"(?P<rule>[^=]*)\.(?P<setting>[^=.]*)=(?P<at>.*)")
    base = rows["reference_value"].astype(float).abs()
    shares = rows[["estimate", "low", "high"]].astype(float).div(base.where(base > 0), axis=0)
    shares = shares.where(shares.abs() < float("inf")).rename(columns={"estimate": "change"})
    points = rows.assign(**named, **shares, verdict=rows["verdict"].astype(str))
    return points[[*SWEEP_COLUMNS, "reference", "reference_value"]].reset_index(drop=True)


def _sweep(title: str, points: Any) -> Table:
    rows: list[Row] = [
        {
            "Setting": f"{point.rule}.{point.setting} = {point.at}",
            "Model": point.model,
            "Split": point.split if points["split"].nunique() > 1 else "",
            metric_name(point.metric): number(point.value, ".4f"),
            "Change": marked_change(Change(point.change, point.low, point.high, Verdict(point.verdict))),
        }
        for point in points.itertuples()
    ]
    if not rows:
        return Table(f"{title}: the sweep gave no result.", [])
    note = (
        f"Change is from {points['reference'].iloc[0]} with the same model, with 95% intervals that hold together. "
        f"{LEGEND} All other settings are chosen on validation rows, anew for each value. These are scores on the "
        "test rows, so the best of them flatters its setting. No advice rests on them."
    )
    return Table(f"{title}: the score at each value of a setting.", rows, note, names=2)
