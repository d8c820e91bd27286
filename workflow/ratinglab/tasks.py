"""Single tasks on one dataset, which the command line and the Python API share."""

from collections.abc import Callable, Sequence
from typing import Any

from ratinglab.components import Settings
from ratinglab.data.dataset import Dataset
from ratinglab.data.folds import Dependence, Fold
from ratinglab.data.log import History
from ratinglab.data.ratings import at_least
from ratinglab.data.scale import DeclaredScale
from ratinglab.data.splitters.base import FoldRequest
from ratinglab.data.splitters.published import Given
from ratinglab.data.target import Target
from ratinglab.errors import RatinglabError, advice, unknown
from ratinglab.evaluation.arm import Arm
from ratinglab.evaluation.backtest import Backtest, Scoring
from ratinglab.evaluation.lookup import find_model, find_splitter, find_transform, usual_metric
from ratinglab.evaluation.metrics import HitRate, Map, Mrr
from ratinglab.evaluation.protocols import PROTOCOLS
from ratinglab.models.base import Context, Size, refuse_too_large
from ratinglab.study.serving import threads_for
from ratinglab.study.spec import HoldoutOptions
from ratinglab.transforms.base import Training, Transform

Warn = Callable[[str], None]


def make_arm(
    model: Any, transform: Any, settings: Settings, declared: DeclaredScale, threshold: float | None = None
) -> Arm:
    """An arm with the settings given, and no search. A key is the model's, unless it is the rule's `name.key`."""
    rule, plain = find_transform(transform, threshold), find_model(model)
    of_rule = {
        key.removeprefix(f"{rule.name}."): one for key, one in settings.items() if key.startswith(f"{rule.name}.")
    }
    of_model = {
        key.removeprefix(f"{plain.name}.").removeprefix(f"{model}."): one
        for key, one in settings.items()
        if not key.startswith(f"{rule.name}.")
    }
    parts = rule.with_settings(of_rule), plain.with_settings(of_model)
    arm = Arm(*parts, usual_metric(*parts, declared.counts))
    arm.check(declared)
    return arm


def training_of(transform: Transform, history: History, context: Context, as_likes: bool = False) -> Training:
    """With `as_likes` the caller heeds `dislikes`, so a zeroed rating cannot pass for a good one."""
    scale = history.scale
    found = DeclaredScale((scale.low, scale.high), scale.like, scale.counts)
    model = find_model("popularity" if as_likes or not transform.on_scale else "global-mean")
    Arm(transform, model, usual_metric(transform, model, scale.counts)).check(found)
    return transform.training(history, context.rng("transform"))


def transformed(dataset: Dataset, transform: Transform, seed: int, warn: Warn) -> Training:
    history, declared = dataset.without_test_file().history(), dataset.declared
    training, cutoff = training_of(transform, history, Context(dataset.item_ids, seed)), transform.cutoff(history)
    if cutoff is not None and not transform.fixed and declared.like is None and declared.bounds is None:
        warn(
            f"The threshold, {cutoff:g}, is three quarters up the scale of these ratings alone, "
            f"{history.scale.low:g} to {history.scale.high:g}. To hold it fixed, give --like, or apply a recipe."
        )
    return training


def fold_of(dataset: Dataset, split: Any, holdout: HoldoutOptions, seed: int, repeat: int) -> tuple[Fold, Target]:
    splitter, target = holdout.checked_for(find_splitter(split)), holdout.wanted()
    if target != Target() or holdout.only is not None or holdout.without or splitter.dependence is Dependence.PERIODS:
        target = holdout.target_on(dataset)
    return splitter.fold(dataset, FoldRequest(seed, repeat, target=target)), target


def evaluate_on_test_file(
    dataset: Dataset,
    arm: Arm,
    protocol: str,
    top: Sequence[int],
    candidates: str,
    target: Target,
    seed: int,
    warn: Warn,
) -> dict[str, float]:
    for kind, name, known in (("protocol", protocol, PROTOCOLS), ("candidates", candidates, ("catalogue", "rated"))):
        if name not in known:
            raise unknown(kind, name, known)
    if min(top, default=0) < 1:
        raise RatinglabError("A list's length, `top`, must be at least 1.")
    refuse_too_large([arm.model], Size.of(dataset.events))
    lengths = sorted(set(top))
    scoring = Scoring(lengths, candidates, more=[kind(top=n) for n in lengths for kind in (Mrr, Map, HitRate)])
    if arm.model.lists_own_items and target.exclude == "seen":
        raise RatinglabError(f"{arm.model.name} lists what `--exclude seen` keeps out. Give `--exclude none`.")
    target = target.on(dataset)
    fold = Given().fold(dataset, FoldRequest(seed, target=target))
    [trial] = Backtest(dataset, [fold], seed, threads_for(dataset), target=target).run(arm, scoring)
    overall = trial.scores[protocol].overall
    if protocol == "published" and _holds_likes_alone(dataset):
        warn(
            "Every test row is a like, and the published protocol ranks only a user's test items. So any order is "
            f"perfect, and these list scores say nothing of the model. Use {advice('--protocol', 'fair')}."
        )
    if overall.get("fallback_rows", 0) > overall["test_rows"] / 2:
        warn(
            f"{arm.model.name} could predict only {overall['coverage']:.0%} of the test rows. The rest is the bias "
            "baseline's."
        )
    if overall.get("fallback_users", 0) > (overall["test_users"] - overall["new_users"]) / 2:
        warn(f"{arm.model.name} could not rank for most test users, so its lists are mostly the popularity list.")
    return overall


def _holds_likes_alone(dataset: Dataset) -> bool:
    """Of its test file."""
    like = dataset.without_test_file().history().scale.like
    return like is None or bool(at_least(dataset.ratings(dataset.held_out).values, like).all())
