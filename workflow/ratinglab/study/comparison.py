"""What judging a study yields. The report renders these, and never decides anything itself."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any

from ratinglab.components import Settings
from ratinglab.data.folds import Window
from ratinglab.data.target import Target
from ratinglab.evaluation.records import Attempt, ExampleList, Measure, Worth
from ratinglab.recommender.signals import SIGNALS
from ratinglab.study.recipe import RecipeFile, StoredSplit
from ratinglab.study.results import arm_key
from ratinglab.study.statistics import Verdict


class Outcome(StrEnum):
    """What the advice is. `Decision.is_gain` says whether it beats the best plain alternative."""

    CHANGE = "change"  # a model with a rule other than the reference rule, or in place of the user's own list
    KEEP = "keep"  # the reference rule, though another may beat it; or the user's logged lists
    NO_DIFFERENCE = "no difference"  # the reference rule, and every other is the same or worse
    BASELINE = "baseline"  # a simple list
    TOO_LITTLE = "too little data"


@dataclass(frozen=True)
class Change:
    """A difference as a share of the value that it is measured from: 0.03 is 3%. None where there is no such number."""

    estimate: float | None
    low: float | None
    high: float | None
    verdict: Verdict


@dataclass(frozen=True)
class LearnedPart:
    """One part of a learned rule, such as its kinds or its trend."""

    name: str
    is_on: bool  # in the recipe
    folds_on: int
    adds: Change  # on the test rows, against the same rule without it
    is_gain: bool = False  # what it adds is on the good side of 0
    signal: str = ""  # in words, if it is a signal of the ranking and no part of the rule


@dataclass(frozen=True)
class Cost:
    """A metric that gets worse under the advice."""

    metric: str
    before: float
    after: float


@dataclass(frozen=True)
class ArmResult:
    transform: str
    model: str
    value: float
    change: Change  # from the reference transform with the same model
    cell: str = ""
    threshold: float | None = None
    tied_with_best: bool = False  # not shown to be worse than the highest-scoring arm
    same_as: str = ""  # an earlier transform that gave this model the same input
    fallback_share: float = 0.0  # of the users who got the popularity list instead of its own
    is_control: bool = False
    is_plain: bool = False  # it needs no study
    is_logged: bool = False  # it is another system's lists
    covered_cases: int = 0  # for which those have a list
    transform_meaning: str = ""
    model_meaning: str = ""
    # The settings are the recipe's.
    settings: Settings = field(default_factory=dict)  # the model's, complete
    searched: list[str] = field(default_factory=list)  # which of them were searched
    transform_settings: Settings = field(default_factory=dict)
    on_edge: list[str] = field(default_factory=list)  # of any fold
    attempts: list[Attempt] = field(default_factory=list)  # on windows, those of the first
    budget: int = 0  # how many of the attempts the model's settings were allowed
    worth: list[Worth] = field(default_factory=list)
    described: dict[str, float] = field(default_factory=dict)  # every other metric, as a mean over the folds
    by_fold: list[float | None] = field(default_factory=list)  # its score in each
    parts: list[LearnedPart] = field(default_factory=list)
    transform_settings_by_fold: list[Settings] = field(default_factory=list)
    place: int = field(default=0, compare=False)  # in the order in which the study names its arms
    folds_on_edge: dict[str, int] = field(default_factory=dict)  # for each of `on_edge`

    @property
    def mostly_popularity(self) -> bool:
        return self.fallback_share > 0.5

    def own_signals(self) -> list[LearnedPart]:
        return [part for part in self.parts if part.signal and part.name not in SIGNALS]


@dataclass(frozen=True)
class Pair:
    """One arm less another, as a share of the other's value. The intervals hold over all pairs at once."""

    cell: str
    other: str
    change: Change


@dataclass(frozen=True)
class ModelAdvice:
    """For those who cannot change their model."""

    advised: ArmResult
    best_bet: ArmResult | None  # if one scores higher, but is not sure or large enough a gain


@dataclass(frozen=True)
class Disagreement:
    """A second view under which the advice would differ."""

    view: str  # in plain words
    metric: str
    arm: ArmResult
    change: Change


@dataclass(frozen=True)
class Contrast:
    """The declared contrast: in each fold, the arm that led without that fold, against the reference.

    Each pair holds the leaders' side, and then the reference's.
    """

    reference: ArmResult  # the user's own, or else the best plain alternative over all folds
    leader: ArmResult  # over all folds
    is_users: bool
    change: Change  # it has no shares where the reference is near 0
    scores: tuple[float, float]
    hits: tuple[float, float] | None = None  # in 100 lists
    leaders: list[str] = field(default_factory=list)  # the cell of each fold
    online_users: int | None = None  # how many a test with live users needs, to see this gain


@dataclass(frozen=True)
class Decision:
    measure: Measure
    outcome: Outcome
    reference: str
    best: ArmResult  # the advice
    arms: list[ArmResult]  # the highest score first
    baselines: list[ArmResult] = field(default_factory=list)
    best_bet: ArmResult | None = None  # an arm that scores higher, but is not sure or large enough a gain
    at_stake: float | None = None  # the most, as a share, by which another arm may beat the advice
    by_model: list[ModelAdvice] = field(default_factory=list)
    disagreements: list[Disagreement] = field(default_factory=list)
    pairs: list[Pair] = field(default_factory=list)
    users: int = 0  # who have a value
    why_too_little: str = ""
    cases: int = 0  # users who have a value, counted once for each test that they have one in
    against: Contrast | None = None  # None with too little data
    chance_better: float | None = None  # that the contrast is a gain
    shown: bool = False  # the contrast is a gain, and its interval excludes 0
    best_of_models: ArmResult | None = None  # the advice, unless that needs no model
    simple_list: ArmResult | None = None  # the best baseline
    costs: list[Cost] = field(default_factory=list)

    @property
    def is_gain(self) -> bool:
        """The advice beats the reference of the contrast. Otherwise it is that reference."""
        return self.against is not None and self.best.cell != self.against.reference.cell

    @property
    def for_recipe(self) -> ArmResult:
        """The advice or, since logged lists have no recipe, the best of the others."""
        return self.against.leader if self.against and self.best.is_logged else self.best

    @property
    def under_reference_rule(self) -> ArmResult | None:
        """The best model's arm from which its other arms' changes are measured."""
        model = (self.best_of_models or self.best).model
        return next((arm for arm in self.arms if (arm.model, arm.change.verdict) == (model, Verdict.REFERENCE)), None)

    def best_plain(self, model: str | None = None) -> ArmResult | None:
        """The best plain alternative, perhaps among one model's arms and the simple lists."""
        arms = [*(arm for arm in self.arms if model in (None, arm.model)), *self.baselines]
        best = min if self.measure.lower_is_better else max
        plain = (arm for arm in arms if arm.is_plain and not arm.mostly_popularity)
        return best(plain, key=lambda arm: arm.value, default=None)


@dataclass(frozen=True)
class GroupChange:
    """The declared contrast, for some of the users. It is exploratory."""

    by: str  # "ratings": how many items a user's history has; "range": how much of the scale it uses
    group: str
    users: int
    change: Change


@dataclass(frozen=True)
class SearchCheck:
    cell: str
    budget: int
    longer_budget: int  # the next to try
    late_gain: float | None  # what the last third of the trials added on validation rows, as a share
    is_short: bool  # it had fewer trials than a full run has
    is_rising: bool  # that gain is over δ
    on_edge: list[str]  # in any fold


@dataclass(frozen=True)
class JudgedStudy:
    dataset: str
    study: str
    split: str
    split_meaning: str
    folds: int
    delta: float
    decision: Decision  # by the primary metric
    rating_decision: Decision | None  # for predicting ratings, where that was studied beside lists
    recipe: RecipeFile
    recipes_by_model: dict[str, RecipeFile]
    skipped: dict[str, str]  # arms, with the reason
    limits: list[str]  # what a model left out
    repeated_share: float = 0.0  # of the test pairs that training has too, which no list can hold
    is_one_test: bool = False
    windows: list[Window] = field(default_factory=list)
    target: Target = field(default_factory=Target)
    unseen: dict[str, float] = field(default_factory=dict)  # shares of the targets: on_new_items, of_new_users, hidden
    kinds: dict[str, int] = field(default_factory=dict)  # a log's events by kind, the commonest first
    event_word: str = "rating"  # what the user's rows are
    amount_word: str = "amount"  # the name of their column of amounts
    examples: dict[str, list[ExampleList]] = field(default_factory=dict)  # by cell, of the arms that the advice names
    groups: list[GroupChange] = field(default_factory=list)
    searches: list[SearchCheck] = field(default_factory=list)  # of the best model's arm, and of the reference
    dropped: dict[str, float] = field(default_factory=dict)  # arms and models, with their change on validation windows
    is_searched_on_sample: bool = False
    windows_left_out: list[Window] = field(default_factory=list)  # as empty or short
    events_after_until: int = 0
    by_step: bool = False  # each step of a session is a case

    def skipped_with(self, model: str) -> dict[str, str]:
        """The rules that were not tested with it, and why."""
        suffix = arm_key("", model)
        return {arm.removesuffix(suffix): why for arm, why in self.skipped.items() if arm.endswith(suffix)}

    def lost_a_rule(self, model: str) -> bool:
        """In the race, though the model itself went on."""
        return any(arm_key(rule, model) in self.dropped for rule in self.skipped_with(model))

    def not_run(self) -> dict[str, str]:
        """The skipped arms that were not dropped, alone or with their model."""
        with_model = {arm_key(rule, model) for model in self.dropped for rule in self.skipped_with(model)}
        return {arm: why for arm, why in self.skipped.items() if arm not in self.dropped and arm not in with_model}

    def read_with(self, options: dict[str, Any], split: StoredSplit) -> "JudgedStudy":
        """With how the data was read and split in its recipes."""
        declared = {key: options[key] for key in ("scale", "like", "signal", "test_member") if key in options}
        declared |= {"signal": "counts"} if self.recipe.scale.counts else {}
        split = split.model_copy(update={"declared": declared})

        def completed(recipe: RecipeFile) -> RecipeFile:
            return recipe.read_with(options).model_copy(update={"split": split})

        by_model = {model: completed(recipe) for model, recipe in self.recipes_by_model.items()}
        return replace(self, recipe=completed(self.recipe), recipes_by_model=by_model)
