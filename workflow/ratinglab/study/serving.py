"""A recipe at work on later data: its weights, the lists of its users, and a recommender that can be saved."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from time import time
from typing import Any, TypeVar

import numpy as np

from ratinglab.components import Component
from ratinglab.data.dataset import Dataset
from ratinglab.data.durations import spell_moment
from ratinglab.data.fading import trending
from ratinglab.data.folds import Serve
from ratinglab.data.items import Catalogue
from ratinglab.data.log import History
from ratinglab.data.profile import Profile
from ratinglab.data.ratings import Floats, Ints, Ratings
from ratinglab.data.readers.format import Format
from ratinglab.data.readers.later import Options
from ratinglab.data.scale import Scale
from ratinglab.data.splitters.base import Splitter
from ratinglab.data.target import Target
from ratinglab.errors import RatinglabError, unknown
from ratinglab.evaluation.lookup import find_model, find_signal, find_splitter, find_transform
from ratinglab.evaluation.ranking import CompiledTopItems, QuickTopItems, scores_of, tie_order
from ratinglab.evaluation.reranking import fit_signals
from ratinglab.machine import available_cores
from ratinglab.models.base import Context, Fitted, Model, Size, refuse_too_large
from ratinglab.models.custom import TO_BE_SAVED
from ratinglab.models.scorers.base import Arrays, Scorer, row_of
from ratinglab.recommender.counters import Counters, ladder
from ratinglab.recommender.histories import EventFormat
from ratinglab.recommender.ids import ItemIds, item_filter
from ratinglab.recommender.lists import NO_ITEM, Batch, Events, Filter, Lists
from ratinglab.recommender.model_scores import FixedBlend, blended
from ratinglab.recommender.own_signals import CustomSignal, OwnSignal
from ratinglab.recommender.queries import Weighing, is_queried, queries_are_training_rows
from ratinglab.recommender.ranker import Ranked, Ranker
from ratinglab.recommender.ranking import Describer, Ranking, Reranker
from ratinglab.recommender.signals import Follows, Signal
from ratinglab.recommender.trained import Trained
from ratinglab.registry import MODELS, SPLITTERS, TRANSFORMS
from ratinglab.study.checks import Replaced, changes_in, refusal
from ratinglab.study.recipe import RecipeFile, StoredComponent, StoredSplit
from ratinglab.study.spec import as_list
from ratinglab.transforms.base import Training, Transform
from ratinglab.transforms.weights import Reads, model_input
from ratinglab.user_code import has_changed

Kind = TypeVar("Kind", bound=Component)
Warn = Callable[[str], None]
# From the options and the format of the recipe's data, and whether it held counts: later data, and its options.
ReadLater = Callable[[Options, Format, bool], tuple[Dataset, Options]]

_USERS_CHECKED = 8


def transform_of(recipe: RecipeFile, named: Any = None) -> Transform:
    return _pinned(find_transform(_to_load(recipe.transform, named, "transform", TRANSFORMS)), recipe.transform)


def model_of(recipe: RecipeFile, named: Any = None) -> Model:
    return _pinned(find_model(_to_load(recipe.model, named, "model", MODELS)), recipe.model)


def splitter_of(split: StoredSplit, named: Any = None) -> Splitter:
    return _pinned(find_splitter(_to_load(split.splitter, named, "split", SPLITTERS)), split.splitter)


def signals_of(recipe: RecipeFile, named: Any) -> list[CustomSignal]:
    """The user's own that its ranking has. A program may offer others too."""
    given = {one.name: one for one in map(find_signal, as_list(named or []))} if recipe.own_signals else {}
    for stored in recipe.own_signals:
        if stored.name not in given:
            raise RatinglabError(
                f"The recipe's signal {stored.name!r} is your own code, which a recipe never runs by itself. "
                f"Name it with --add-signal, as file.py:{stored.name} or, in Python, as the object."
            )
    return [_pinned(given[stored.name], stored) for stored in recipe.own_signals]


def rule_of(recipe: RecipeFile, named: Any = None) -> Transform:
    """What weighs the events: the transform, unless the model is a simple list with a weighing of its own."""
    transform = transform_of(recipe, named)
    return transform if recipe.model.source is not None else model_of(recipe).rule(transform)


def _to_load(stored: StoredComponent, named: Any, kind: str, built_in: dict[str, str]) -> Any:
    """A program may offer its own object to any recipe. It is used only if the recipe is of a user's own."""
    if stored.source is None:
        if stored.name not in built_in:  # so that a recipe cannot name a file to run
            raise unknown(f"{kind} in the recipe", stored.name, built_in)
        if isinstance(named, str) and named != stored.name:
            raise RatinglabError(f"The recipe was tested with the {kind} {stored.name!r}, so --{kind} cannot be given.")
        return stored.name
    if named is None:
        raise RatinglabError(
            f"The recipe's {kind} {stored.name!r} is your own code, which a recipe never runs by itself. "
            f"Name it with --{kind}, as file.py:{stored.name} or, in Python, as the object given to Recipe.load."
        )
    return named


def _pinned(component: Kind, stored: StoredComponent) -> Kind:
    if stored.source is not None and component.users_source is None:
        raise RatinglabError(
            f"The recipe was tested with your own {component.kind} {stored.name!r}, not the built-in "
            f"{component.name!r}. Name yours as file.py:{stored.name} or, in Python, give the object."
        )
    if component.name not in (stored.name, re.sub(r"-\d+$", "", stored.name)):
        raise RatinglabError(
            f"The recipe was tested with the {component.kind} {stored.name!r}, not {component.name!r}."
        )
    own = component.settings
    return component.with_settings({key: value for key, value in stored.settings.items() if own.get(key, ()) != value})


def without_blend(recipe: RecipeFile, rule: Transform) -> str:
    """For those who take the weights to a model of their own: what they leave behind, if anything."""
    gain, alone, blend = recipe.gain, recipe.gain_without_blend, rule.blend()
    if blend is None and recipe.ranking is None:
        return ""
    measured = (
        "" if gain is None or alone is None else f" Of the tested gain, {gain:+.1%}, they alone gave {alone:+.1%}."
    )
    return (
        f"The recipe also ranks by signals beside the model, such as the trend, which weights cannot carry.{measured}"
    )


def change_of(given: Component, tested: StoredComponent) -> str:
    return f"The code of {tested.name!r} has changed since it was tested." if has_changed(given, tested.digest) else ""


def own_rule(plain: dict[str, Any], named: Any, warn: Warn) -> Transform:
    recipe = RecipeFile.checked(plain, "The recommender's recipe")
    _require(named, "transform", recipe.transform)
    rule = transform_of(recipe, named)
    _point_out_change(rule, recipe.transform, warn)
    return rule


def own_scorer(plain: dict[str, Any], arrays: Arrays, named: Any, warn: Warn) -> Scorer:
    recipe = RecipeFile.checked(plain, "The recommender's recipe")
    _require(named, "model", recipe.model)
    model = model_of(recipe, named)
    _point_out_change(model, recipe.model, warn)
    return model.restored(arrays)


def own_signal(plain: dict[str, Any], name: str, arrays: Arrays, named: Any, warn: Warn) -> Signal:
    recipe = RecipeFile.checked(plain, "The recommender's recipe")
    place = [one.name for one in recipe.own_signals].index(name)
    signal = signals_of(recipe, named)[place]
    _point_out_change(signal, recipe.own_signals[place], warn)
    return OwnSignal(signal, arrays["by_item"])


def _require(named: Any, kind: str, stored: StoredComponent) -> None:
    if named is None:
        raise RatinglabError(
            f"This recommender's {kind} {stored.name!r} is your own code, which its file does not hold. "
            f"Give it again with --{kind}, as file.py:{stored.name} or, in Python, as the object."
        )


def _point_out_change(given: Component, stored: StoredComponent, warn: Warn) -> None:
    if has_changed(given, stored.digest):
        warn(f"The code of {stored.name!r} has changed since this recommender was trained. Train it again.")


@dataclass(frozen=True)
class FinalArm:
    """An arm trained on all the events, in the way in which a study trains it on a fold's past."""

    rule: Transform
    model: Model
    history: History
    training: Training
    context: Context
    target: Target = field(default_factory=Target)
    serve: Serve | None = None  # how it was tested, if on windows
    trend_half_life: float | None = None
    ranking: Ranking | None = None
    own_signals: Sequence[CustomSignal] = ()
    now: float | None = None

    @cached_property
    def fitted(self) -> Fitted:
        if not self.training.likes().any():
            raise RatinglabError("None of these ratings counts as a like, so there is nothing to train on.")
        refuse_too_large([self.model], Size.of(self.history.ratings))
        return self.model.train(self.training, self.context)

    @cached_property
    def weighing(self) -> Weighing:
        return Weighing.of(self.rule, self.model.reads, self.history, self.training)

    @cached_property
    def blend(self) -> FixedBlend | None:
        return FixedBlend.fit(blend, self.history, self.target) if (blend := self.rule.blend()) else None

    @cached_property
    def catalogue(self) -> Catalogue:
        """As of a given moment it is that of a backtest, which lists no item that has neither an event nor a time."""
        if self.now is not None:
            return self.history.catalogue.offering(self.now)
        return self.history.catalogue.offering(time()).with_undated(-np.inf)

    @cached_property
    def signals(self) -> dict[str, Signal]:
        if not (ranking := self.ranking):
            return {}
        fitted = fit_signals(ranking.signals, self.own_signals, self.history, self.target, ranking.design)
        return dict(zip(ranking.signals, fitted, strict=True))

    def trending(self) -> Floats:
        return trending(self.history.log, self.trend_half_life)

    def ties(self) -> Ints:
        return tie_order(self.history.ratings, self.context.rng("ties"))

    def recommend(self, top: int, allowed: Filter | None, warn: Warn) -> Ranked:
        """The lists of the users that it was trained on, made as the study made them."""
        ratings, fitted, counts = self.history.ratings, self.fitted, self.history.ratings.item_counts()
        is_served = is_queried(self.rule, self.model.reads, self.serve) or bool(self.blend or self.ranking)
        fallback = self.trending() if is_served else counts.astype(np.float32)
        select = CompiledTopItems(fitted, ratings.select(np.zeros(len(ratings), dtype=np.bool_)), self.context.threads)
        known, ranking, reranker, events = counts > 0, self.ranking, None, None
        if ranking:
            known, events = (
                self.catalogue.known,
                Events.of(replace(self.history, now=self.now), self.target, ranking.design.kinds),
            )
            reranker = Reranker(Describer(list(self.signals.values()), ranking.design, self.catalogue), ranking)
        model, candidates = (
            blended(scores_of(fitted, is_served), self.blend),
            self.target.allowed(self.history.log.item_ids),
        )
        ranker = Ranker(model, known & candidates, self.ties(), fallback, select, self.target.max_repeats, reranker)
        users, new_users = np.arange(ratings.n_users), np.flatnonzero(ratings.user_counts() == 0).tolist()
        batch = Batch(self._queries(), self.target.hidden(self.history), users, new_users, ratings, events)
        ranked = ranker.rank(batch, top, allowed)
        if allowed is None:
            _point_out_gaps(ranked, "the trending list" if is_served else "the most rated items, scored by count", warn)
        return ranked if self.model.ranks_only() else self._on_rating_scale(ranked)

    def _queries(self) -> Ratings:
        if self.model.reads is Reads.RATINGS or queries_are_training_rows(self.rule, self.serve):
            return model_input(self.training, self.model.reads)
        return self.weighing.query(self.history, self.context.rng("query"))

    def _on_rating_scale(self, ranked: Ranked) -> Ranked:
        if (restore := self.training.restore) is None:
            return ranked
        items, scores = ranked.lists.items, ranked.lists.scores.astype(np.float64)
        ratings = restore(ranked.batch.users.repeat(items.shape[1]), scores.ravel()).reshape(scores.shape)
        for place, start in ranked.fallback_from.items():
            ratings[place, start:] = scores[place, start:]
        return ranked._replace(lists=Lists(items, ratings))


def _point_out_gaps(ranked: Ranked, fallback: str, warn: Warn) -> None:
    has_list = ranked.lists.items[:, 0] != NO_ITEM
    if not has_list.any():
        raise RatinglabError(
            "Every user here has met every item here, so there is nothing to list. To ask about a visitor, train on "
            "the whole log with `train` or `Recipe.fit`, and give that recommender the visitor's events."
        )
    if count := np.count_nonzero(has_list[list(ranked.fallback_from.keys() - ranked.batch.new_users)]):
        warn(f"{count:,} of the users could not be ranked for, and get {fallback}.")


@dataclass
class Applied:
    """A recipe's rule on later data: the very matrix and mask that were tested."""

    recipe: RecipeFile
    transform: Transform
    dataset: Dataset
    options: Options  # that the data was read with
    tested: RecipeFile  # as the study left it
    as_read: Dataset  # with the events from `now` on
    now: float | None

    @classmethod
    def of(cls, recipe: RecipeFile, transform: Any, read: ReadLater, now: Any, warn: Warn) -> "Applied":
        """`transform` is the user's own, if the recipe needs it. The result's recipe says how this data was read."""
        rule = rule_of(recipe, transform)
        dataset, options = read(recipe.reading, recipe.fields, recipe.scale.counts)
        later, used = recipe.read_with(recipe.reading | options).with_format(dataset.readings), dataset
        if not recipe.scale.counts and not options.get("keep_outliers"):
            used = _near_the_scale(used, recipe.scale, warn)
        if now is not None:
            used = _before(used, now := later.fields.time.seconds(now))
            later = later.model_copy(update={"profile": Profile.of(used)})
        applied = cls(later, rule, used, options, recipe, dataset, now)
        for warning in applied._warnings():
            warn(warning)
        return applied

    @cached_property
    def history(self) -> History:
        events = replace(self.dataset.without_test_file(), each_event_votes=self.recipe.each_event_votes)
        return events.history(scale=self.recipe.scale)

    @cached_property
    def context(self) -> Context:
        return Context(self.dataset.item_ids, self.recipe.seed, self.recipe.repeat, threads_for(self.dataset))

    @cached_property
    def training(self) -> Training:
        training = self.transform.training(self.history, self.context.rng("transform"), may_be_empty=True)
        return replace(training, mean_like=self.recipe.mean_like)

    @cached_property
    def target(self) -> Target:
        """With its kinds as this data spells them."""
        spelled = {kind.casefold(): kind for kind in self.dataset.kinds}
        kinds = tuple(spelled.get(kind.casefold(), kind) for kind in self.recipe.target)
        return replace(self.recipe.wanted(), kinds=kinds)

    def _with_model(self, model: Model, signals: Any) -> FinalArm:
        recipe = self.recipe
        if recipe.needs_items() and not self.dataset.item_table:
            raise RatinglabError(
                "This recipe's ranking reads a table of items. Give that with --items, as to `compare`."
            )
        tested = (
            self.target,
            recipe.serve,
            recipe.trend_half_life,
            recipe.ranking,
            signals_of(recipe, signals),
            self.now,
        )
        return FinalArm(self.transform, model, self.history, self.training, self.context, *tested)

    def weights(self) -> Ratings:
        return model_input(self.training, Reads(self.recipe.reads))

    def query(self) -> Ratings:
        """The weights with which a model is asked for these users' lists."""
        if not self.transform.has_own_query():
            return self.weights()
        weighing = Weighing.of(self.transform, Reads(self.recipe.reads), self.history, self.training)
        return weighing.query(self.history, self.context.rng("query"))

    def weights_by_pair(self, keep_zeros: bool) -> tuple[Ratings, dict[str, Floats]]:
        """The pairs to train on, with their `weight`, and their `query` where the rule has one of its own.

        With `keep_zeros` the other pairs come too, with the weight 0.
        """
        columns, seen = {}, self.history.ratings
        parts = {"weight": self.weights()} | ({"query": self.query()} if self.transform.has_own_query() else {})
        for name, weights in parts.items():
            columns[name] = np.zeros(len(seen), dtype=weights.values.dtype)
            columns[name][np.searchsorted(seen.pairs(), weights.pairs())] = weights.values
        if keep_zeros:
            return seen, columns
        keep = seen.is_among(parts["weight"]) if self.recipe.reads == "ratings" else columns["weight"] != 0
        return seen.select(keep), {name: column[keep] for name, column in columns.items()}

    def check(self, old: Replaced | None, accept_changes: bool) -> list[str]:
        """The changes that were accepted. `now` is the user's own choice, so the log is judged whole."""
        changes = changes_in(self.as_read, self.tested, old)
        if changes and not accept_changes:
            raise refusal(changes)
        return changes

    def recommend(self, model: Model, signals: Any, top: int, only: Any, without: Any, warn: Warn) -> Ranked:
        allowed = None
        if only is not None or without is not None:
            allowed = item_filter(only, without, self._item_ids(), self.recipe.fields)
        return self._with_model(model, signals).recommend(top, allowed, warn)

    def trained(self, model: Model, signals: Any, warn: Warn) -> Trained:
        arm, recipe, times = self._with_model(model, signals), self.recipe, self.history.log.times
        if arm.fitted.scorer is None:
            raise RatinglabError(_why_not_saved(model))
        if arm.rule.users_source is not None and _looks_across_users(arm):
            warn(
                f"The rule {arm.rule.name!r} weighs a user's events by other users' too. A recommender shows it one "
                "history at a time, so its queries differ from its training weights."
            )
        used: dict[str, Any] = {
            "transform": _with_digest(recipe.transform, arm.rule),
            "model": _with_digest(recipe.model, model),
        }
        own = [_with_digest(*one) for one in zip(recipe.own_signals, arm.own_signals, strict=True)]
        needs_follows = self.history.log.is_ordered and Follows.name not in arm.signals  # for `similar`
        half_lives = ladder(recipe.trend_half_life, model.settings["half_life"] if model.is_renewed else None)
        return Trained(
            weighing=arm.weighing,
            scorer=arm.fitted.scorer(),
            blend=arm.blend,
            target=arm.target,
            ties=arm.ties(),
            trending=arm.trending(),
            ids=self._item_ids(),
            form=EventFormat.of(
                self.history.log,
                recipe.fields,
                recipe.scale,
                self.target.kinds,
                self.tested.kinds(),
                recipe.reading.get("duplicates"),
            ),
            recipe=recipe.model_copy(update=used | {"own_signals": own}).model_dump(mode="json"),
            latest=None if times is None else float(times.max()),
            catalogue=arm.catalogue,
            signals=arm.signals | ({Follows.name: Follows.fit(self.history, arm.target)} if needs_follows else {}),
            counters=Counters.of(self.history, arm.target, half_lives),
            make_select=QuickTopItems,
        )

    def _item_ids(self) -> ItemIds:
        given = self.dataset.given_ids
        return ItemIds(self.dataset.item_ids, given[1].tolist() if given else None)

    def _warnings(self) -> Iterator[str]:
        recipe, ratings, name = self.recipe, self.history.ratings, self.recipe.transform.name
        a_user = len(ratings) / np.count_nonzero(ratings.user_counts())
        if recipe.needs_history and a_user < recipe.ratings_a_user / 2:
            needs = "may need" if recipe.transform.source is not None else "needs"
            yield (
                f"The rule {name!r} {needs} each user's whole history, and these ratings look like a fragment: "
                f"{a_user:.1f} a user, where it was tested on {recipe.ratings_a_user:.1f}. Give all of these users' "
                "ratings."
            )
        scale = recipe.scale
        if not scale.counts and (
            outside := np.count_nonzero((ratings.values < scale.low) | (ratings.values > scale.high))
        ):
            yield (
                f"{outside:,} of the ratings lie outside the scale that was tested, {scale.low:g} to {scale.high:g}. "
                "If a value means that there is no rating, name it with --unrated."
            )
        if recipe.target and not set(self.target.kinds) & set(self.history.log.kind_names()):
            yield f"None of these events is of a kind that the recipe takes as a target: {', '.join(recipe.target)}."
        if changed := change_of(self.transform, recipe.transform):
            yield changed


def _near_the_scale(dataset: Dataset, scale: Scale, warn: Warn) -> Dataset:
    """Without the ratings that lie a whole scale beyond its ends, unless most do: then the scale has changed."""
    values, width = dataset.events.values, scale.high - scale.low or 1
    is_far = (values < scale.low - width) | (values > scale.high + width)
    if not 0 < (count := np.count_nonzero(is_far)) < len(values) / 2:
        return dataset
    warn(
        f"Set aside {count:,} rating(s), such as {values[is_far.argmax()]:g}, that lie far outside the scale that was "
        f"tested, {scale.low:g} to {scale.high:g}. If that is wrong, give `--keep-outliers`."
    )
    return dataset.select(~is_far)


def _before(dataset: Dataset, now: float) -> Dataset:
    if dataset.times is None:
        raise RatinglabError(f"--now needs times. {dataset.why_no_times}")
    if not (earlier := dataset.times < now).any():
        raise RatinglabError(f"No event lies before --now: the first is at {spell_moment(dataset.times.min(), True)}.")
    return dataset.select(earlier)


def _with_digest(stored: StoredComponent, used: Component) -> StoredComponent:
    return stored if used.users_source is None else stored.model_copy(update={"digest": used.users_digest})


def _why_not_saved(model: Model) -> str:
    if model.users_source is not None:
        return f"The model {model.name!r} scores only the users that it was trained on. {TO_BE_SAVED}"
    return (
        f"The model {model.name!r} {model.why_no_scorer}, so it cannot be saved or asked about a new history. "
        "For the users in this data, `recommend` with the recipe writes its lists. "
        "To ship a model, compare ease, item-knn or implicit-als."
    )


def _looks_across_users(arm: FinalArm) -> bool:
    if arm.model.reads is Reads.RATINGS:
        return False
    weights, everyone = model_input(arm.training, arm.model.reads), np.arange(arm.history.ratings.n_users)
    users, latest = np.flatnonzero(weights.user_counts()), arm.history.log.times
    history = replace(arm.history, now=arm.history.now or (None if latest is None else float(latest.max())))
    for user in users[:: -(-len(users) // _USERS_CHECKED)]:
        alone = arm.weighing.query(history.of_users(everyone == user), arm.context.rng("query"))
        (items, values), (theirs, trained_on) = row_of(alone, user), row_of(weights, user)
        if not np.array_equal(items, theirs) or not np.allclose(values, trained_on, rtol=1e-4):
            return True
    return False


def threads_for(dataset: Dataset) -> int:
    return min(available_cores(), 1 + len(dataset.events) // 200_000, 16)
