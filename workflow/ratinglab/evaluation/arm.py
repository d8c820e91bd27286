"""An arm: a transform and a model, and what is searched for them."""

from dataclasses import dataclass, field, replace

from ratinglab.components import Range, Settings
from ratinglab.data.scale import DeclaredScale
from ratinglab.errors import RatinglabError
from ratinglab.evaluation.metrics import Metric, Rmse
from ratinglab.models.base import Model, Size
from ratinglab.recommender.own_signals import CustomSignal
from ratinglab.transforms.base import Transform


class MeaninglessArm(RatinglabError):
    """The names exist, but not together. A generated list leaves such an arm out."""


@dataclass(frozen=True)
class Search:
    """How an arm's settings are chosen on validation rows."""

    budget: int | None = None  # trials for the model's settings; by default 4, and 4 more for each that is searched
    listed: list[Settings] = field(default_factory=list)  # if there are any, these are tried, and no others
    start: Settings = field(default_factory=dict)  # the model's, from another arm's search, so that a short one will do


@dataclass(frozen=True)
class Arm:
    transform: Transform
    model: Model
    metric: Metric  # what it is searched for and judged by
    search: Search | None = None
    size: Size | None = None  # of the training data, where that is known. It may narrow the search
    signals: tuple[CustomSignal, ...] = ()  # the user's own, for a rule that learns a ranking

    def predicts_ratings(self, counts: bool) -> bool:
        return not self.model.ranks_only() and self.transform.on_scale and not counts

    def rule(self) -> Transform:
        """What weighs the events: the transform, unless the model is a simple list with a weighing of its own."""
        return self.model.rule(self.transform)

    def model_space(self) -> dict[str, Range]:
        if self.search is None or self.search.listed:
            return {}
        space = self.model.space_on(self.size) if self.size else self.model.space
        return {key: values for key, values in space.items() if key not in self.model.fixed}

    def defaults(self) -> Settings:
        """Of the model's settings that are searched."""
        return {key: self.model.settings[key] for key in self.model_space()}

    def listed(self) -> list[Settings]:
        """The listed settings, less those that the user fixed."""
        free = (
            {key: self.model.with_settings(one).settings[key] for key in one if key not in self.model.fixed}
            for one in (self.search.listed if self.search else ())
        )
        return list({str(one): one for one in free if one}.values())

    def searched_keys(self) -> set[str]:
        return {*self.model_space(), *(key for one in self.listed() for key in one)}

    def searches_rule(self) -> bool:
        rule = self.transform
        return any(key not in rule.fixed for key in (rule.settings if rule.is_searched else rule.space))

    def is_searched(self) -> bool:
        return self.search is not None and (bool(self.searched_keys()) or self.searches_rule())

    def with_settings(self, of_transform: Settings, of_model: Settings) -> "Arm":
        return replace(
            self, transform=self.transform.with_settings(of_transform), model=self.model.with_settings(of_model)
        )

    def check(self, declared: DeclaredScale) -> None:
        transform, model = self.transform, self.model
        if why := transform.why_not(declared, model.ranks_only()) or model.why_not(transform, declared.counts):
            raise MeaninglessArm(why)
        if isinstance(self.metric, Rmse) and not self.predicts_ratings(declared.counts):
            lacking = "counts" if declared.counts else model.name if model.ranks_only() else transform.name
            raise MeaninglessArm(f"There is no RMSE with {lacking}, which gives no predicted ratings.")
        if transform.is_searched and self.search is None and not transform.fixed:
            raise MeaninglessArm(
                f"{transform.name!r} is chosen on validation rows. Run `compare`, and use the recipe that it leaves, "
                f"or fix its settings with --set {transform.name}.KEY=VALUE."
            )
