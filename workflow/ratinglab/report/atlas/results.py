"""A study that gave an answer on several datasets, as its tables and figures see it."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from ratinglab.files import read_json
from ratinglab.registry import TRANSFORMS
from ratinglab.report.protocol import NO_FACTS, StudyFacts
from ratinglab.report.registry import LEARNED, WCC
from ratinglab.schema import from_plain
from ratinglab.study.across import Across, ModelRows, RangeUse, Studied, TwoTests, across, rank_correlation, two_tests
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
    facts: dict[str, StudyFacts] = field(default_factory=dict)  # by dataset

    def facts_of(self, dataset: Studied) -> StudyFacts:
        return self.facts.get(dataset.comparison.dataset, NO_FACTS)

    @property
    def against(self) -> str | None:
        return self.facts_of(self.studied[0]).against

    @property
    def primary_models(self) -> list[ModelRows]:
        return [one for one in self.across.models if one.is_primary]

    @cached_property
    def own_rules(self) -> list[str]:
        """Those that the study is about: the user's own, or else the one named by `against`, or else `learned`."""
        arms = [arm for one in self.across.datasets for arm in one.comparison.decision.arms]
        rules = list(dict.fromkeys(rule for model in self.primary_models for rule in model.rules))
        own = [rule for rule in rules if rule not in TRANSFORMS and any(arm.transform == rule for arm in arms)]
        return own or [rule for rule in (self.against, LEARNED) if rule and rule in rules][:1]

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
    facts: dict[str, dict[str, StudyFacts]] = defaultdict(dict)
    ranges = {}
    for name in config["datasets"]:
        entry, summary = config["catalog"][name], read_json(locate(f"{name}/summary.json"))
        ranges[name] = RangeUse.of(summary)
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
            facts[plain["study"]][name] = StudyFacts.of(config, name, plain["study"], summary)
    return [Atlas(study, list(own.values()), ranges, facts[study]) for study, own in studies.items() if len(own) > 1]
