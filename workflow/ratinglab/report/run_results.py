"""A finished run, as the tables and the page see it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ratinglab.files import check_format, read_json
from ratinglab.report.frames import read_table
from ratinglab.report.protocol import StudyFacts
from ratinglab.schema import from_plain
from ratinglab.study.comparison import JudgedStudy
from ratinglab.study.results import FOLDER_FORMAT


class RunResults:
    def __init__(self, locate: Callable[[str], Path]) -> None:
        """`locate` turns a name such as `claims.csv` into a path. Only what the manifest lists is ever asked for."""
        self.locate = locate
        self.manifest: dict[str, Any] = read_json(locate("manifest.json"))
        check_format(locate("manifest.json"), self.manifest, FOLDER_FORMAT)
        self.config: dict[str, Any] = self.manifest["config"]
        self.claims = read_table(locate("claims.csv"))
        self.datasets = [DatasetResults(self, name) for name in self.config["datasets"]]
        self.titles = {data.name: data.title for data in self.datasets}

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(model for data in self.datasets for model in data.verdicts["model"]))

    @classmethod
    def declared(cls, root: Path, inputs: list[Path]) -> "RunResults":
        """From a job's inputs, so that a file which an older config left behind cannot be read."""
        return cls({path.relative_to(root).as_posix(): path for path in inputs}.__getitem__)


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

    def derived_summaries(self) -> dict[str, dict[str, Any]]:
        names = [name for name in self.verdicts["dataset"].unique() if name != self.name]
        return {name: read_json(self.run.locate(f"{name}/summary.json")) for name in names}

    def facts(self, study: str) -> StudyFacts:
        return StudyFacts.of(self.run.config, self.name, study, self.summary)

    def comparison_of(self, study: str) -> JudgedStudy:
        """On the study's first split."""
        return next(comparison for comparison in self.comparisons if comparison.study == study)
