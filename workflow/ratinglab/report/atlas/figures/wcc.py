"""Does WCC gain more where users differ more in range?"""

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter
from matplotlib.transforms import offset_copy

from ratinglab.report.atlas.figures.changes import VERDICTS
from ratinglab.report.atlas.figures.layout import grid, unbroken
from ratinglab.report.atlas.results import Atlas
from ratinglab.report.atlas.words import WCC_HINT
from ratinglab.report.figures.forest import in_percent, mark
from ratinglab.report.registry import WCC
from ratinglab.report.table import spelled


def draw(atlas: Atlas) -> Figure:
    models = atlas.models_with(WCC)
    datasets = sorted(atlas.across.datasets, key=lambda one: atlas.range_use(one).spread)
    names = [one.comparison.dataset for one in datasets]
    key = "; ".join(unbroken(f"{place} {one.title}") for place, one in enumerate(datasets, 1))
    note = f"{WCC_HINT.format(points=len(datasets))} {VERDICTS} From left to right: {key}."
    title = "Does WCC gain more where users differ more in range?"
    figure, panels = grid(title, note, len(models), 3, 2.6, sharey=True)
    for model, axes in zip(models, panels, strict=False):
        for point in atlas.wcc_points(model):
            mark(axes, point.change, point.spread, upright=True)
            number = names.index(point.dataset.comparison.dataset) + 1
            side = -1 if number % 2 else 1  # neighbours' labels point apart
            beside = offset_copy(axes.transData, figure, x=4 * side, units="points")
            align = "right" if side < 0 else "left"
            axes.text(point.spread, point.change.estimate or 0, str(number), size=7, ha=align, transform=beside)
        rho = atlas.wcc_correlation(model)
        axes.set_title(model.model if rho is None else f"{model.model}: Spearman's ρ = {spelled(rho, '+.2f')}")
        axes.axhline(0, color="black", linewidth=0.8, zorder=1.9)
        axes.margins(x=0.1)
        axes.locator_params(axis="x", nbins=4)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
        in_percent(axes.yaxis)
        panels[0].set_ylabel(f"Change in {model.measure.label} from {model.reference}")
    figure.supxlabel("Standard deviation of users' lowest and highest ratings, as a share of the scale", fontsize=8.5)
    return figure
