"""The figures that span datasets."""

from collections.abc import Callable
from functools import partial

from matplotlib.figure import Figure

from ratinglab.report.atlas.figures import changes, learned, ranges, wcc
from ratinglab.report.atlas.results import Atlas
from ratinglab.report.registry import across_name, model_part, second_test_part


def atlas_figures(atlas: Atlas) -> dict[str, Callable[[], Figure]]:
    """By file name."""
    figures: dict[str, Callable[[], Figure]] = {}
    if len(atlas.across.datasets) > 1:
        figures["ranges"] = partial(ranges.draw, atlas)
        figures["learned"] = partial(learned.draw, atlas)
        figures["wcc"] = partial(wcc.draw, atlas)
        for model in atlas.across.models:
            figures[model_part(model.model, model.is_primary)] = partial(changes.draw_by_dataset, model)
    for tests in atlas.two_tests:
        figures[second_test_part(tests.second.comparison.dataset)] = partial(changes.draw_two_tests, tests)
    return {across_name(atlas.study, part): draw for part, draw in figures.items()}
