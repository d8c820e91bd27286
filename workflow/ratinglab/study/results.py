"""A cell's results, in memory and as one .npz file with every repeat's overall and per-user values.

`facts` is JSON. `users` holds the codes of the users who have a test row in some repeat. Each name such as
`fair/ndcg@10` is a repeats × users array, with NaN where it is not defined for a user. `fair/errors/0` has
the error of each test row of the first repeat, in the order of the users. `weight` is each value's share of the
reported score, for the list metric that decides. `validation` has a leading arm's values on the cases that chose its
first window's settings.
"""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ratinglab.components import Settings, Spec
from ratinglab.data.folds import Dependence, Window
from ratinglab.data.ratings import Floats
from ratinglab.data.target import Target
from ratinglab.evaluation.records import Attempt, ExampleList, Measure, TrainingFacts
from ratinglab.files import atomic, check_format
from ratinglab.recommender.ranking import Ranking
from ratinglab.schema import from_plain
from ratinglab.transforms.base import BLEND

FORMAT = 2
FOLDER_FORMAT = 1  # of a results folder, which its manifest states
LABELS = ("dataset", "cell", "split", "transform", "threshold", "model", "features", "settings", "tuned")
_PLAIN_IN_OLD_FILES = {
    f"ratinglab.transforms.{name}"
    for name in ("plain:Unchanged", "plain:Presence", "plain:Log", "fixed_cutoff:Threshold")
}


@dataclass(frozen=True)
class ComponentInfo:
    """One side of an arm, as judging and a recipe need it."""

    spec: Spec
    meaning: str = ""
    is_control: bool = False  # of a rule
    is_baseline: bool = False  # of a model
    is_plain: bool = False  # of a rule that a user could apply without a study
    is_logged: bool = False  # of a model that stands for another system's lists


@dataclass(frozen=True)
class Drop:
    """What the search found of an arm that was too far behind to be tested."""

    change: float  # from its rival, on the first validation rows
    chosen: Settings  # of the model
    seconds: float


@dataclass(frozen=True)
class CellInfo:
    dataset: str
    name: str
    split: str
    transform: ComponentInfo
    model: ComponentInfo
    settings: Settings  # the model's, complete; the search replaces those in `searched`
    measure: Measure
    predicts_ratings: bool
    reads: str = "ratings"
    tuned: bool = False
    searched: list[str] = field(default_factory=list)
    budget: int = 0  # trials for the model's settings
    dependence: Dependence = Dependence.INDEPENDENT
    split_meaning: str = ""
    limit: str = ""  # what the model left out on data of this size
    skipped: str = ""  # why it has no results
    is_one_test: bool = False  # its folds hold out the same rows, and differ in their seeds alone
    windows: list[Window] = field(default_factory=list)
    target: Target = field(default_factory=Target)
    drop: Drop | None = None
    is_searched_on_sample: bool = False  # of users, in the first window
    windows_left_out: list[Window] = field(default_factory=list)
    events_after_until: int = 0
    by_step: bool = False
    own_signals: list[ComponentInfo] = field(default_factory=list)


@dataclass(frozen=True)
class Repeat:
    overall: dict[str, dict[str, int | float]]  # by protocol and metric
    chosen: Settings = field(default_factory=dict)  # of the model
    seconds: dict[str, float] = field(default_factory=dict)
    threshold: float | None = None
    chosen_for_transform: Settings = field(default_factory=dict)
    on_edge: list[str] = field(default_factory=list)
    attempts: list[Attempt] = field(default_factory=list)  # empty if an earlier repeat's search served
    trained: TrainingFacts | None = None
    parts: dict[str, bool] = field(default_factory=dict)  # of a learned rule, and whether each is on
    examples: list[ExampleList] = field(default_factory=list)  # of the last repeat alone
    # In a study that gives an answer, on the same cases in every arm: those of the fold's validation rows, or in the
    # first of the windows, those of the windows before the test.
    validation_score: float | None = None
    validation_cases: int = 0
    ranking: Ranking | None = None
    signals: dict[str, str] = field(default_factory=dict)  # those beside the rule's parts, each in words


@dataclass(frozen=True, eq=False)
class CellResult:
    info: CellInfo
    repeats: list[Repeat]
    array_names: list[str]
    read_array: Callable[[str], Any]
    key: str = ""  # what it was made from, where a cache may reuse it
    final: Repeat | None = None  # what the search chose after the last window. It has no scores

    @property
    def latest(self) -> Repeat:
        """The settings to advise."""
        return self.final or self.repeats[-1]

    @property
    def transform(self) -> str:
        return self.info.transform.spec.name

    @property
    def model(self) -> str:
        return self.info.model.spec.name

    @property
    def settings(self) -> Settings:
        return self.info.settings

    def arrays(self, *names: str) -> list[Floats]:
        return [self.read_array(name).astype(np.float64) for name in names]

    def overall(self, protocol: str, metric: str) -> Floats:
        """One value for each repeat in which it is defined."""
        values = (repeat.overall[protocol].get(metric) for repeat in self.repeats)
        return np.array([value for value in values if value is not None], dtype=np.float64)

    def labels(self) -> dict[str, Any]:
        """The columns that say which cell a row of a table is about."""
        fixed = {key: value for key, value in self.settings.items() if key not in self.info.searched}
        return {
            "dataset": self.info.dataset,
            "cell": self.info.name,
            "split": self.info.split,
            "transform": self.transform,
            "threshold": self.repeats[-1].threshold if self.repeats else None,
            "model": self.model,
            "features": fixed.pop("features", None),
            "settings": spell_settings(fixed),
            "tuned": self.info.tuned,
        }

    def save(self, target: Path) -> None:
        repeats = [asdict(repeat) for repeat in self.repeats]
        facts = {"format": FORMAT, "cell": _outline(self), "info": asdict(self.info), "repeats": repeats}
        facts |= {"key": self.key, "final": self.final and asdict(self.final)}
        arrays = {name: self.read_array(name) for name in self.array_names}
        with atomic(target) as path:
            np.savez(path, facts=np.bytes_(json.dumps(facts, allow_nan=False)), **arrays)

    @classmethod
    def load(cls, path: Path) -> "CellResult":
        """The arrays are read when they are asked for, since a run's cells may not fit in memory together."""
        with np.load(path) as file:
            facts, names = json.loads(file["facts"].item()), [name for name in file.files if name != "facts"]
        check_format(path, facts, FORMAT)
        if facts["format"] == 1:
            _migrate_first_format(facts)
        if "info" in facts:
            rule = facts["info"]["transform"]
            rule.setdefault("is_plain", rule["spec"]["source"] in _PLAIN_IN_OLD_FILES)
        for repeat in facts["repeats"]:
            _migrate_blend(repeat)
        info = from_plain(CellInfo, facts["info"]) if "info" in facts else _from_outline(facts["cell"])
        repeats = [from_plain(Repeat, repeat) for repeat in facts["repeats"]]
        final = from_plain(Repeat, facts["final"]) if facts.get("final") else None
        return cls(info, repeats, names, partial(_read_array, path), facts.get("key", ""), final)


def _migrate_first_format(facts: dict[str, Any]) -> None:
    for repeat in facts["repeats"]:
        repeat["trained"] = repeat.pop("pins", None)
    for side, key in (("transform", "is_control"), ("model", "is_baseline")) if "info" in facts else ():
        facts["info"][side][key] = facts["info"][side].pop("aside")


def _migrate_blend(repeat: dict[str, Any]) -> None:
    """Earlier releases searched a fixed blend among the rule's parts."""
    terms = {"own items": "the user's own items", "trend": "what is popular", "conversion": "conversion"}
    if signals := {name: words for name, words in terms.items() if name in repeat.get("parts", ())}:
        repeat["signals"], repeat["parts"][BLEND] = signals, any(repeat["parts"][name] for name in signals)


def _read_array(path: Path, name: str) -> Any:
    with np.load(path) as file:
        return file[name]


def _outline(result: CellResult) -> dict[str, Any]:
    """The part of the facts that every release writes."""
    info = result.info
    arm = {
        "model": result.model,
        "module": info.model.spec.source.partition(":")[0],
        "settings": info.settings,
        "transform": result.transform,
        "threshold": info.transform.spec.fixed.get("threshold"),
        "as_likes": info.reads != "ratings" or info.settings.get("aggregation") == "count",
        "predicts_ratings": info.predicts_ratings,
        "candidates": [attempt.of_model for repeat in result.repeats[:1] for attempt in repeat.attempts],
    }
    return {"dataset": info.dataset, "split": info.split, "arm": arm, "name": info.name}


def _from_outline(cell: dict[str, Any]) -> CellInfo:
    arm = cell["arm"]
    measure = (
        Measure("rmse", "RMSE", "", True) if arm["predicts_ratings"] else Measure("ndcg@10", "nDCG@10", "", top=10)
    )
    transform, model = (ComponentInfo(Spec(arm[side], "", {})) for side in ("transform", "model"))
    return CellInfo(
        *(cell["dataset"], cell["name"], cell["split"], transform, model, arm["settings"], measure),
        predicts_ratings=arm["predicts_ratings"],
        tuned=bool(arm["candidates"]),
        searched=sorted({key for one in arm["candidates"] for key in one}),
    )


def spell_settings(settings: Settings) -> str:
    return " ".join(
        f"{key}={value:g}" if isinstance(value, float) else f"{key}={value}" for key, value in settings.items()
    )


def arm_key(rule: str, model: str) -> str:
    """Among the arms that were skipped or dropped."""
    return f"{rule} with {model}"
