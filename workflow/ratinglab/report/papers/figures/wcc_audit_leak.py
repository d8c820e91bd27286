"""What applying WCC before the split does to the error."""

from matplotlib.figure import Figure

from ratinglab.report.figures.narrow import heading, stacked
from ratinglab.report.figures.style import GREY, Subject, look
from ratinglab.report.papers.figures.parts import LABEL_ROOM, add_bars, name_rows
from ratinglab.report.papers.figures.wcc_conditions import audit_rows, first_protocol

_MODELS = {"als-wr": "Matrix factorization", "user-mean": "Predicting each user's mean"}
_HONEST = {"none": "all ratings", "wcc": "WCC after the split"}


def draw(subject: Subject) -> Figure:
    rows = first_protocol(audit_rows(subject))
    rows = rows[rows["features"].isna() | (rows["features"] == rows["features"].max())]
    leaks = list(rows[rows["leaks"] & (rows["transform"] == "none")].drop_duplicates("cell").itertuples())
    title = f"{subject.title}: filtering the test ratings too"
    note = "Lower is better, but the grey bars come from an easier test."
    figure, panels = stacked(title, note, [0.8] * len(leaks), left=LABEL_ROOM)
    for leak, axes in zip(leaks, panels, strict=False):
        alike = (rows["model"] == leak.model) & (rows["settings"] == leak.settings) & (rows["tuned"] == leak.tuned)
        honest = rows[alike & (rows["derived"] == "") & rows["transform"].isin(_HONEST)].drop_duplicates("transform")
        if axes is not panels[0]:
            axes.sharex(panels[0])
        colours = [look(transform)["color"] for transform in honest["transform"]]
        add_bars(axes, [*honest["value"], leak.value], color=[*colours, GREY])
        name_rows(axes, [*honest["transform"].map(_HONEST), "WCC before the split"])
        axes.set_xlabel("RMSE")
        size = f", at {leak.features:.0f} features" if leak.features > 0 else ""
        heading(axes, _MODELS.get(leak.model, leak.model) + size)
    return figure
