"""A study that gave an answer on several datasets, as its tables and figures see it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ratinglab.files import read_json
from ratinglab.report.atlas.names import WCC
from ratinglab.schema import from_plain
from ratinglab.study.across.range_use import RangeUse, rank_correlation
from ratinglab.study.across.rows import Across, ModelRows, Studied, across
from ratinglab.study.across.second_test import TwoTests, two_tests
from ratinglab.study.comparison import Change, JudgedStudy


@dataclass(frozen=True)
class WccPoint:
    dataset: Studied
    spread: float
    change: Change


@dataclass
class Atlas:
    study: str
    studied: list[Studied]
    ranges: dict[str, RangeUse]  # by dataset

    @cached_property
    def across(self) -> Across:
        return across(self.studied)

    @cached_property
    def two_tests(self) -> list[TwoTests]:
        return two_tests(self.studied)

    def range_use(self, dataset: Studied) -> RangeUse:
        return self.ranges[dataset.comparison.dataset]

    def models_with(self, rule: str) -> list[ModelRows]:
        return [one for one in self.across.models if one.is_primary and rule in one.rules]

    def wcc_points(self, model: ModelRows) -> list[WccPoint]:
        rows = [row for row in model.rows if WCC in row.gains]
        return [WccPoint(row.dataset, self.range_use(row.dataset).spread, row.arms[WCC].change) for row in rows]

    def wcc_correlation(self, model: ModelRows) -> float | None:
        rows = [row for row in model.rows if WCC in row.gains]
        return rank_correlation([(self.range_use(row.dataset).spread, row.gains[WCC]) for row in rows])


def read_atlases(locate: Callable[[str], Path]) -> list[Atlas]:
    """From the manifest, and each dataset's `comparisons.json` and `summary.json`. Its first split stands for it."""
    config = read_json(locate("manifest.json"))["config"]
    if len(config["datasets"]) < 2:
        return []
    studies: dict[str, dict[str, Studied]] = defaultdict(dict)
    ranges = {}
    for name in config["datasets"]:
        entry = config["catalog"][name]
        ranges[name] = RangeUse.of(read_json(locate(f"{name}/summary.json")))
        for plain in read_json(locate(f"{name}/comparisons.json")):
            studied = Studied(
                from_plain(JudgedStudy, plain),
                entry.get("title") or name,
                entry.get("domain", ""),
                entry.get("family", ""),
                entry.get("second_test_of"),
                (entry.get("candidates") or config["candidates"]) == "rated",
            )
            own = studies[studied.comparison.study]
            if first := own.get(name):
                studied = replace(first, other_splits=(*first.other_splits, studied.comparison))
            own[name] = studied
    return [Atlas(study, list(own.values()), ranges) for study, own in studies.items() if len(own) > 1]
