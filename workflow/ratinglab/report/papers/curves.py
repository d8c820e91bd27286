"""Every point of a study's curves of precision and recall."""

from ratinglab.report.frames import read_table
from ratinglab.report.labels import differing_settings, settings_in_words
from ratinglab.report.run_results import DatasetResults
from ratinglab.report.table import Row, Table, number


def curves_table(data: DatasetResults, study: str) -> Table:
    own = data.verdicts[(data.verdicts["study"] == study) & (data.verdicts["dataset"] == data.name)]
    caption = f"{data.title}: precision and recall at each list length N."
    if own.empty:
        return Table(caption, [])
    metrics = read_table(data.run.locate(f"{data.name}/metrics.csv"))
    metrics = metrics[metrics["cell"].isin(own["cell"])]
    points = metrics.join(metrics["metric"].str.extract(r"^(?P<measure>precision|recall)@(?P<n>\d+)$"))
    points = points.dropna(subset="n").astype({"n": int})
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
