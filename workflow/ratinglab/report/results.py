"""A finished run, read back from its files."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ratinglab.files import check_format, read_json
from ratinglab.registry import TRANSFORMS
from ratinglab.report.registry import LEARNED, WCC
from ratinglab.report.wording import NO_FACTS, StudyFacts
from ratinglab.schema import from_plain
from ratinglab.study.across import Across, ModelRows, RangeUse, Studied, TwoTests, across, rank_correlation, two_tests
from ratinglab.study.comparison import JudgedStudy
from ratinglab.study.results import FOLDER_FORMAT

_TEXT = ("study", "grid", "dataset", "settings")  # a dataset may be called 2024 or NA
_SHOWN = ("shown", "other_shown", "control_shown")  # "+0.046 [...]" is stored behind an apostrophe, for spreadsheets


def read_table(path: Path) -> pd.DataFrame:
    types = dict.fromkeys((*_TEXT, *_SHOWN), str)
    frame = pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=types, low_memory=False)
    for column in frame.columns.intersection(_SHOWN):
        frame[column] = frame[column].fillna("").str.removeprefix("'")
    return frame.fillna({"settings": ""})


def read_rows(path: Path, study: str, cells: list[str]) -> pd.DataFrame:
    """A study's rows of a dataset's table. `derived` names a row's derivation, and is empty on the dataset itself."""
    table = read_table(path)
    rows = table[table["study"] == study] if "study" in table else table[table["cell"].isin(cells)]
    return rows.assign(derived=rows["dataset"].str.removeprefix(path.parent.name).str.removeprefix("-"))


class RunResults:
    def __init__(self, root: Path, inputs: list[Path]) -> None:
        """Only a job's `inputs` can be read, and so no file that an older config left behind."""
        self._paths = {path.relative_to(root).as_posix(): path for path in inputs}
        self.manifest: dict[str, Any] = read_json(self.locate("manifest.json"))
        check_format(self.locate("manifest.json"), self.manifest, FOLDER_FORMAT)
        self.config: dict[str, Any] = self.manifest["config"]
        self.version: str = self.manifest["code"]["version"]
        self.datasets = [DatasetResults(self, name) for name in self.config["datasets"]]
        self.titles = {data.name: data.title for data in self.datasets}

    def locate(self, name: str) -> Path:
        return self._paths[name]

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(model for data in self.datasets for model in data.verdicts["model"]))

    @cached_property
    def claims(self) -> pd.DataFrame:
        return read_table(self.locate("claims.csv"))

    @cached_property
    def atlases(self) -> list["Atlas"]:
        """One for each study that gave an answer on several datasets."""
        by_study: dict[str, list[DatasetResults]] = defaultdict(list)
        for data in self.datasets:
            for study in dict.fromkeys(comparison.study for comparison in data.comparisons):
                by_study[study].append(data)
        return [
            Atlas(
                study,
                [data.studied(study) for data in datasets],
                {data.name: RangeUse.of(data.summary) for data in datasets},
                {data.name: data.facts(study) for data in datasets},
            )
            for study, datasets in by_study.items()
            if len(datasets) > 1
        ]


@dataclass
class DatasetResults:
    run: RunResults
    name: str

    @property
    def entry(self) -> dict[str, Any]:
        return self.run.config["catalog"][self.name]

    @property
    def title(self) -> str:
        return self.entry.get("title") or self.name

    def setting(self, key: str) -> Any:
        """The dataset's own, or else the config's."""
        return self.entry.get(key) or self.run.config[key]

    @property
    def studies(self) -> dict[str, dict[str, Any]]:
        return {name: self.run.config["studies"][name] for name in self.entry["studies"]}

    @cached_property
    def summary(self) -> dict[str, Any]:
        return read_json(self.run.locate(f"{self.name}/summary.json"))

    @cached_property
    def comparisons(self) -> list[JudgedStudy]:
        """One for each study that gives an answer, and each of its splits. The first gives the recipe."""
        return [from_plain(JudgedStudy, one) for one in read_json(self.run.locate(f"{self.name}/comparisons.json"))]

    @property
    def origin(self) -> dict[str, Any]:
        """The entry that names the file, which for a derived dataset is its source's."""
        entry = self.entry
        while entry.get("source"):
            entry = self.run.config["catalog"][entry["source"]]
        return entry

    @cached_property
    def verdicts(self) -> pd.DataFrame:
        return read_table(self.run.locate(f"{self.name}/verdicts.csv"))

    @cached_property
    def tuning(self) -> pd.DataFrame:
        return read_table(self.run.locate(f"{self.name}/tuning.csv"))

    @cached_property
    def fair_means(self) -> pd.DataFrame:
        """cells × metrics under the fair protocol, averaged over repeats."""
        if not (self.verdicts["dataset"] == self.name).any():
            return pd.DataFrame()
        metrics = read_table(self.run.locate(f"{self.name}/metrics.csv"))
        return metrics[metrics["protocol"] == "fair"].pivot_table("value", "cell", "metric")

    def has_too_few_repeats(self, split: str) -> bool:
        """Two give intervals so wide that most say nothing. One gives none, unless the split is a single test."""
        if self.setting("repeats") == 1:
            return bool(self.verdicts.loc[self.verdicts["split"] == split, "low"].isna().all())
        return self.setting("repeats") == 2

    def derived_summaries(self) -> dict[str, dict[str, Any]]:
        names = [name for name in self.verdicts["dataset"].unique() if name != self.name]
        return {name: read_json(self.run.locate(f"{name}/summary.json")) for name in names}

    def facts(self, study: str) -> StudyFacts:
        return StudyFacts.of(self.run.config, self.name, study, self.summary)

    def comparison_of(self, study: str) -> JudgedStudy:
        """On the study's first split."""
        return next(comparison for comparison in self.comparisons if comparison.study == study)

    def studied(self, study: str) -> Studied:
        first, *other_splits = (comparison for comparison in self.comparisons if comparison.study == study)
        domain, family = self.entry.get("domain", ""), self.entry.get("family", "")
        second_test_of, ranks_rated = self.entry.get("second_test_of"), self.setting("candidates") == "rated"
        return Studied(first, self.title, domain, family, second_test_of, ranks_rated, tuple(other_splits))


@dataclass
class Atlas:
    """A study that gave an answer on several datasets. Each dataset's first split stands for it."""

    study: str
    studied: list[Studied]
    ranges: dict[str, RangeUse]  # by dataset
    facts: dict[str, StudyFacts] = field(default_factory=dict)  # by dataset

    def facts_of(self, dataset: Studied) -> StudyFacts:
        return self.facts.get(dataset.comparison.dataset, NO_FACTS)

    @property
    def against(self) -> str | None:
        return self.facts_of(self.studied[0]).against

    @cached_property
    def own_rules(self) -> list[str]:
        """Those that the study is about: the user's own, or else the one named by `against`, or else `learned`."""
        arms = [arm for one in self.across.datasets for arm in one.comparison.decision.arms]
        rules = list(dict.fromkeys(rule for model in self.across.primary_models for rule in model.rules))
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
        return [one for one in self.across.primary_models if rule in one.rules]

    def wcc_correlation(self, model: ModelRows) -> float | None:
        rows = [row for row in model.rows if WCC in row.gains]
        return rank_correlation([(self.range_use(row.dataset).spread, row.gains[WCC]) for row in rows])
