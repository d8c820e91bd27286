"""The figures that set one study's answers on several datasets side by side."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import cycle

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, PercentFormatter
from matplotlib.transforms import offset_copy

from ratinglab.report.atlas_tables import WCC_HINT, how_tested, model_title
from ratinglab.report.figures.drawing import GREY, LOOKS, add_legend, axis_label, grid, in_percent, mark, name_rows
from ratinglab.report.registry import LEARNED, WCC, across_name, model_part, second_test_part
from ratinglab.report.results import Atlas
from ratinglab.report.table import NOT_DEFINED, spelled
from ratinglab.report.wording import clipped
from ratinglab.study.across import ModelRows, TwoTests
from ratinglab.study.comparison import ArmResult

_QUARTERS = {"0": "#440154", "¼": "#3b528b", "½": "#21918c", "¾": "#5ec962", "1": "#fde725"}  # dark to light
_LARGEST_CHANGE = 1.5  # that is drawn, so that one dataset does not flatten the others
_PANELS = ("Their lowest rating", "Their highest rating", "The span between")


@dataclass(frozen=True)
class AtlasFigure:
    heading: str
    note: str  # what its caption says of these datasets alone
    draw: Callable[[], Figure]


def atlas_figures(atlas: Atlas) -> dict[str, AtlasFigure]:
    """By file name."""
    figures, hint = {}, WCC_HINT.format(points=len(atlas.across.datasets))
    if len(atlas.across.datasets) > 1:
        figures["ranges"] = AtlasFigure("The ranges that users use, by domain", "", partial(_ranges, atlas))
        figures[LEARNED] = AtlasFigure("What each rating is worth under the learned rule", "", partial(_learned, atlas))
        figures[WCC] = AtlasFigure("WCC's change against how much users differ in range", hint, partial(_wcc, atlas))
        for model in atlas.across.models:
            title, note = (
                f"Each rule's change with {model_title(model)}",
                "Each panel is a rule, and each row a dataset.",
            )
            figures[model_part(model.model, model.is_primary)] = AtlasFigure(title, note, partial(_by_dataset, model))
    for tests in atlas.two_tests:
        title = f"{tests.first.title}, tested in two ways"
        note = f"Left, {how_tested(tests.first)} Right, {how_tested(tests.second)} Compare the two sides' signs."
        figures[second_test_part(tests.second.comparison.dataset)] = AtlasFigure(
            title, note, partial(_two_tests, tests)
        )
    return {across_name(atlas.study, part): figure for part, figure in figures.items()}


def _by_dataset(model: ModelRows) -> Figure:
    rules = [rule for rule in model.rules if rule != model.reference]
    figure, panels = grid(len(rules), 4, 0.55 + 0.17 * len(model.rows), sharey=True)
    for rule, axes in zip(rules, panels, strict=False):
        _changes(axes, rule, [row.dataset.title for row in model.rows], [row.arms.get(rule) for row in model.rows])
    label = f"Change in {model.measure.label} from {model.reference}, with {model.model}"
    figure.supxlabel(axis_label(label, model.measure.lower_is_better), fontsize=8.5)
    return figure


def _two_tests(tests: TwoTests) -> Figure:
    most = max((len(model.rules) for model in tests.models), default=1)
    figure, panels = grid(2 * len(tests.models), 2, 0.45 + 0.16 * most, sharey="row")
    for model, *pair in zip(tests.models, panels[::2], panels[1::2], strict=False):
        rules = [rule for rule in model.rules if rule != model.reference]
        for axes, row, test in zip(pair, model.rows, ("First", "Second"), strict=True):
            title = axis_label(f"{test} test, {model_title(model)}", model.measure.lower_is_better)
            _changes(axes, title, rules, [row.arms.get(rule) for rule in rules])
    figure.supxlabel("Change from the reference", fontsize=8.5)
    return figure


def _changes(axes: Axes, title: str, labels: list[str], arms: list[ArmResult | None]) -> None:
    for place, arm in enumerate(arms):
        if arm is None or arm.change.estimate is None:
            beside = axes.get_yaxis_transform()
            axes.text(0.02, place, NOT_DEFINED, color=GREY, fontsize=7, va="center", transform=beside)
        else:
            mark(axes, arm.change, place)
    axes.axvline(0, color="black", linewidth=0.8, zorder=1.9)
    left, right = axes.get_xlim()
    estimates = {place: arm.change.estimate for place, arm in enumerate(arms) if arm and arm.change.estimate}
    if right > _LARGEST_CHANGE and np.median([*estimates.values(), 0]) < _LARGEST_CHANGE / 2:
        left, right = min(0, *(arm.change.low or 0 for arm in arms if arm)) - 0.05, _LARGEST_CHANGE
        for place in (place for place, estimate in estimates.items() if estimate > right):
            words, ground = f"{estimates[place]:+,.0%} →", {"color": "white", "pad": 0.5}
            axes.text(right, place, words, fontsize=7, ha="right", va="center", bbox=ground)
    axes.set_xlim(min(left, -0.01), max(right, 0.01))
    axes.set_title(title)
    axes.tick_params(axis="x", labelsize=7.5)
    in_percent(axes.xaxis)
    axes.locator_params(axis="x", nbins=3)
    name_rows(axes, [clipped(label, 40) for label in labels])


def _ranges(atlas: Atlas) -> Figure:
    domains = list(dict.fromkeys(one.domain for one in atlas.across.datasets))
    datasets = sorted(atlas.across.datasets, key=lambda one: domains.index(one.domain))
    uses = [atlas.range_use(one) for one in datasets]
    labels = [clipped(f"{one.domain}: {one.title}" if one.domain else one.title, 40) for one in datasets]
    figure, panels = grid(3, 3, 0.7 + 0.22 * len(datasets), sharey=True)
    shares = np.array([[use.shares_by_quarter(one) for one in (use.lowest, use.highest, use.spans)] for use in uses])
    for axes, title, own in zip(panels, _PANELS, shares.transpose(1, 2, 0), strict=True):
        for (label, colour), widths, ends in zip(_QUARTERS.items(), own, own.cumsum(axis=0), strict=True):
            axes.barh(range(len(uses)), widths, 0.75, ends - widths, color=colour, label=label)
        axes.set(title=title, xlim=(0, 1), xticks=[0, 0.5, 1], xlabel="Users")
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.grid(visible=False)
        name_rows(axes, labels)
    add_legend(figure, len(_QUARTERS))
    return figure


def _learned(atlas: Atlas) -> Figure:
    datasets = atlas.across.datasets
    figure, panels = grid(len(datasets), 4, 1.6)
    for place, (dataset, axes) in enumerate(zip(datasets, panels, strict=True)):
        scale = dataset.comparison.recipe.scale
        for model, look in zip(atlas.models_with(LEARNED), cycle(LOOKS)):
            if arm := model.rows[place].arms.get(LEARNED):
                ratings, weights = [one.rating for one in arm.worth], [one.weight for one in arm.worth]
                axes.plot(ratings, weights, markersize=3, label=model.model, **look)
        axes.axhline(0, color="black", linewidth=0.8)
        axes.locator_params(nbins=4, integer=True)
        if scale.counts:
            axes.set_xscale("symlog", linthresh=1)
            axes.locator_params(axis="x", numticks=4)
            axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        elif scale.like is not None:
            axes.axvline(scale.like, color=GREY, linestyle=":", linewidth=1)
        axes.set_title(textwrap.fill(dataset.title, 22, max_lines=2, placeholder="…"), fontsize=8)
        axes.set_xlabel("Count" if scale.counts else "Rating", labelpad=1)
    figure.supylabel("Weight", fontsize=8.5)
    add_legend(figure)
    return figure


def _wcc(atlas: Atlas) -> Figure:
    models = atlas.models_with(WCC)
    datasets = sorted(atlas.across.datasets, key=lambda one: atlas.range_use(one).spread)
    names = [one.comparison.dataset for one in datasets]
    key = "; ".join(f"{place} {one.title}".replace(" ", "\N{NO-BREAK SPACE}") for place, one in enumerate(datasets, 1))
    lines = textwrap.wrap(key, 120)
    figure, panels = grid(len(models), 3, 2.6 + 0.15 * len(lines), sharey=True)
    for model, axes in zip(models, panels, strict=False):
        for row in (row for row in model.rows if WCC in row.gains):
            spread, change = atlas.range_use(row.dataset).spread, row.arms[WCC].change
            mark(axes, change, spread, upright=True)
            number = names.index(row.dataset.comparison.dataset) + 1
            side = -1 if number % 2 else 1  # neighbours' labels point apart
            beside = offset_copy(axes.transData, figure, x=4 * side, units="points")
            align = "right" if side < 0 else "left"
            axes.text(spread, change.estimate or 0, str(number), size=7, ha=align, transform=beside)
        rho = atlas.wcc_correlation(model)
        axes.set_title(model.model if rho is None else f"{model.model}: Spearman's ρ = {spelled(rho, '+.2f')}")
        axes.axhline(0, color="black", linewidth=0.8, zorder=1.9)
        axes.margins(x=0.1)
        axes.locator_params(axis="x", nbins=4)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda share, _: f"{100 * share:g}%"))
        in_percent(axes.yaxis)
        panels[0].set_ylabel(f"Change in {model.measure.label} from {model.reference}")
    label = "Standard deviation of users' lowest and highest ratings, as a share of the scale"
    figure.supxlabel("\n".join([label, *lines]), fontsize=8.5)
    return figure
