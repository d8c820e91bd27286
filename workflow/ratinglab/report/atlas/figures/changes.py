"""Each rule's change, with its interval: by dataset, and under two tests of one dataset."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ratinglab.report.atlas.figures.layout import grid, name_rows, unbroken
from ratinglab.report.atlas.words import how_tested, model_title
from ratinglab.report.figures import style
from ratinglab.report.figures.forest import in_percent, mark
from ratinglab.report.table import NOT_DEFINED
from ratinglab.study.across import ModelRows, TwoTests
from ratinglab.study.comparison import ArmResult

VERDICTS = "With 95% intervals: " + ", ".join(map(unbroken, ["▲ better", "▼ worse", "■ the same", "○ undecided."]))


def draw_by_dataset(model: ModelRows) -> Figure:
    rules = [rule for rule in model.rules if rule != model.reference]
    direction = "lower" if model.measure.lower_is_better else "higher"
    title = f"Change in {model.measure.label} from {model.reference}, with {model.model}; {direction} is better"
    note = f"{VERDICTS} Each panel has a scale of its own."
    figure, panels = grid(title, note, len(rules), 4, 0.55 + 0.17 * len(model.rows), sharey=True)
    for rule, axes in zip(rules, panels, strict=False):
        _changes(axes, rule, [row.dataset.title for row in model.rows], [row.arms.get(rule) for row in model.rows])
    return figure


def draw_two_tests(tests: TwoTests) -> Figure:
    title = f"{tests.first.title}, tested in two ways: each rule's change from the reference"
    note = f"Left, {how_tested(tests.first)} Right, {how_tested(tests.second)} {VERDICTS}"
    most = max((len(model.rules) for model in tests.models), default=1)
    figure, panels = grid(title, note, 2 * len(tests.models), 2, 0.45 + 0.16 * most, sharey="row")
    for model, *pair in zip(tests.models, panels[::2], panels[1::2], strict=False):
        rules = [rule for rule in model.rules if rule != model.reference]
        direction = "lower" if model.measure.lower_is_better else "higher"
        for axes, row, test in zip(pair, model.rows, ("First", "Second"), strict=True):
            heading = f"{test} test, {model_title(model)}: {direction} is better"
            _changes(axes, heading, rules, [row.arms.get(rule) for rule in rules])
    return figure


def _changes(axes: Axes, title: str, labels: list[str], arms: list[ArmResult | None]) -> None:
    for place, arm in enumerate(arms):
        if arm is None or arm.change.estimate is None:
            beside = axes.get_yaxis_transform()
            axes.text(0.02, place, NOT_DEFINED, color=style.GREY, fontsize=7, va="center", transform=beside)
        else:
            mark(axes, arm.change, place)
    axes.axvline(0, color="black", linewidth=0.8, zorder=1.9)
    left, right = axes.get_xlim()
    axes.set_xlim(min(left, -0.01), max(right, 0.01))
    axes.set_title(title)
    axes.tick_params(axis="x", labelsize=7.5)
    in_percent(axes.xaxis)
    axes.locator_params(axis="x", nbins=3)
    name_rows(axes, labels)
