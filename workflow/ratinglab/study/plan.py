"""From a study's spec to its arms, and to its cells on one dataset."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ratinglab.components import Component, Settings
from ratinglab.data.scale import DeclaredScale
from ratinglab.data.splitters.base import Splitter
from ratinglab.data.target import Exclude
from ratinglab.errors import RatinglabError, unknown
from ratinglab.evaluation.arm import Arm, MeaninglessArm, Search
from ratinglab.evaluation.backtest import Scoring
from ratinglab.evaluation.lookup import find_metric, find_model, find_signal, find_transform, usual_metric
from ratinglab.evaluation.metrics import HitRate, Map, Metric, Mrr, Ndcg, Rmse
from ratinglab.models.base import Model
from ratinglab.recommender.signals import SIGNALS
from ratinglab.registry import MODELS, TRANSFORMS
from ratinglab.study.cell import Cell
from ratinglab.study.contrasts import StudyOutline
from ratinglab.study.race import LEFT_OUT, ArmName, may_race, name_of, race
from ratinglab.study.results import arm_key
from ratinglab.study.spec import DEFAULT, Grid, Study, as_list
from ratinglab.transforms.base import Transform
from ratinglab.user_code import renamed

Kind = TypeVar("Kind", bound=Component)
DEFAULT_TRANSFORMS = ("none", "presence", "log", "wcc", "threshold", "binarize", "best-threshold", "decay", "learned")
DEFAULT_MODELS = ("ease", "item-knn", "implicit-als")
_OTHER_PARTS = ("blend", "kinds", "amounts", "repeats", "ratings", "age", "recency", "popularity", "base", "trending")
_RATING_TRANSFORMS = ("none", "wcc", "threshold")
_RATING_MODEL = "biased-als"
_LIST_BASELINES = ("popularity", "trending", "own-items")
_RATING_BASELINES = ("bias", "global-mean")


def swept_arms(sweep: dict[str, list[Any]], arms: list[Arm], reference: str) -> dict[str, list[Arm]]:
    """A grid for each value, named `rule.setting=value`, with each model's reference arm and the rule at that value."""
    rules, grids = {arm.transform.name: arm.transform for arm in arms}, {}
    for key, values in sweep.items():
        name, _, setting = key.rpartition(".")
        if name not in rules:
            raise RatinglabError(
                f"The sweep over {key} needs a rule that runs in this study. {unknown('rule', name, rules)}"
            )
        for value in values:
            rule = _at(rules[name], setting, value)
            own = [replace(arm, transform=rule) for arm in arms if arm.transform.name == name]
            references = [arm for arm in arms if arm.transform.name == reference]
            grids[f"{key}={_spelled(rule.settings[setting])}"] = [*references, *own]
    return grids


def _at(rule: Transform, setting: str, value: Any) -> Transform:
    if not rule.settings:
        raise RatinglabError(f"The rule {rule.name!r} has no setting to sweep.")
    if setting not in rule.settings:
        raise unknown(f"setting of {rule.name}", setting, rule.settings)
    return rule.with_settings({setting: value})


def _spelled(value: Any) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


class GridMistake(RatinglabError):
    def __init__(self, grid: str, reason: str) -> None:
        super().__init__(f"grids.{grid}: {reason}")


@dataclass(frozen=True)
class Setup:
    """What planning knows besides the study."""

    declared: DeclaredScale
    folder: Path = Path()  # where a user's files are
    features: list[int] = field(default_factory=list)  # what `features: all` stands for
    listed: dict[str, list[Settings]] = field(default_factory=dict)  # by model, settings to try in place of a search
    exclude: Exclude = "seen"
    is_forecast: bool = False  # of the split
    has_values: bool = False  # the user says what each kind of event weighs, so the rule `none` is theirs
    has_gain: bool = False
    lists: list[Model] = field(default_factory=list)  # other systems'


@dataclass(frozen=True)
class Block:
    """Arms that are compared with one reference transform: a grid, or a part of a comparison."""

    arms: list[Arm]
    reference: str = "none"
    derived: list[str] = field(default_factory=list)
    rivals: dict[ArmName, ArmName] = field(default_factory=dict)  # an arm that falls behind its rival is not tested


@dataclass(frozen=True)
class StudyPlan:
    blocks: dict[str, Block]
    top: list[int]
    protocols: list[str]
    metrics: list[Metric]  # those that get verdicts; empty for each arm's own
    more: list[Metric]  # which are scored besides the usual ones
    is_comparison: bool  # and not a set of grids
    gives_answer: bool
    skipped: dict[str, str] = field(default_factory=dict)  # arms that mean nothing, with the reason
    users_reference: str = ""  # the name of the rule, simple list or lists that the user wants beaten


def plan_study(study: Study, setup: Setup) -> StudyPlan:
    metrics = [find_metric(name, folder=setup.folder) for name in study.metrics]
    if study.metric is not None or study.relevant:
        length = None if study.metric is not None else _usual_length(study)
        first = find_metric(study.metric or "ndcg", study.relevant, setup.folder, length)
        metrics = [first, *(metric for metric in metrics if metric.key != first.key)]
    top = sorted({*study.top, *(metric.top for metric in metrics if not isinstance(metric, Rmse))})
    if study.sweep:
        return _sweep(study, setup, metrics[0] if metrics else Ndcg(top=_usual_length(study)), top)
    if study.grids is None:
        return _comparison(study, setup, metrics[0] if metrics else Ndcg(top=_usual_length(study)), top, metrics)
    blocks = {}
    for name, grid in study.grids.items():
        try:
            if grid is not None:
                reference = find_transform(grid.reference, folder=setup.folder).name
                blocks[name] = Block(list(_grid_arms(study, grid, setup, metrics)), reference, grid.derived)
        except RatinglabError as error:
            raise GridMistake(name, str(error)) from None
    gives_answer = not study.claims and _only_transforms_vary(list(blocks.values()))
    return StudyPlan(blocks, top, list(study.protocols), metrics, metrics, False, gives_answer)


def _sweep(study: Study, setup: Setup, metric: Metric, top: list[int]) -> StudyPlan:
    """It gives no answer, since that would choose a setting on the test rows."""
    named = [key.rpartition(".")[0] for key in study.sweep]
    study = study.model_copy(update={"transforms": [*study.transforms, *(one for one in named if one in TRANSFORMS)]})
    compared = next(iter(_comparison(study, setup, metric, top, []).blocks.values()))
    grids = swept_arms(study.sweep, compared.arms, compared.reference)
    blocks = {name: Block(arms, compared.reference) for name, arms in grids.items()}
    return StudyPlan(blocks, top, ["fair"], [metric], [metric], True, False)


def _only_transforms_vary(blocks: list[Block]) -> bool:
    """Then each model's arms are one pool, and the best of them answers the question."""
    arms = [arm for block in blocks for arm in block.arms]
    variants = {(arm.model.name, str(arm.model.settings), str(sorted(arm.searched_keys()))) for arm in arms}
    has_choice = len({str(arm.transform.spec()) for arm in arms}) > 1
    return has_choice and len(variants) == len({arm.model.name for arm in arms}) and not any(b.derived for b in blocks)


def _usual_length(study: Study) -> int:
    return 10 if 10 in study.top else max(study.top)


def _grid_arms(study: Study, grid: Grid, setup: Setup, metrics: list[Metric]) -> Iterator[Arm]:
    """A meaningless arm is refused if the grid lists it, and left out if `transforms: all` generates it."""
    generated, counts = grid.transforms == ["all"], setup.declared.counts
    for name, settings in product(TRANSFORMS if generated else grid.transforms, _combinations(grid, setup)):
        plain, model = find_transform(name, folder=setup.folder), find_model(grid.model, settings, setup.folder)
        if generated and (plain.is_searched or not plain.suits(setup.declared, model.ranks_only())):
            continue
        if grid.tuned and not model.space and not plain.is_searched and model.name not in setup.listed:
            raise RatinglabError(f"{model.name} has no settings to tune.")
        metric = usual_metric(plain, model, counts, _usual_length(study))
        if grid.tuned and not model.ranks_only():
            metric = Rmse()
        metric = next((one for one in metrics if isinstance(one, Rmse) == isinstance(metric, Rmse)), metric)
        search = Search(study.budget, setup.listed.get(model.name, [])) if grid.tuned else None
        for threshold in grid.thresholds if "threshold" in plain.settings else ["like"]:
            transform = plain if threshold == "like" else plain.with_settings({"threshold": threshold})
            arm = Arm(transform, model, metric, search)
            try:
                arm.check(setup.declared)
            except MeaninglessArm:
                # A grid may be meant for any dataset, so a sweep is dropped where there is no scale to sweep.
                if generated or (counts and len(grid.thresholds) > 1):
                    continue
                raise
            arm.listed()  # so that a mistake in them is found before any job starts
            yield arm


def _combinations(grid: Grid, setup: Setup) -> list[Settings]:
    axes = [setup.features if item == ("features", "all") else as_list(item[1]) for item in grid.settings.items()]
    return [dict(zip(grid.settings, values, strict=True)) for values in product(*axes)]


def _comparison(study: Study, setup: Setup, metric: Metric, top: list[int], metrics: list[Metric]) -> StudyPlan:
    for_ratings = isinstance(metric, Rmse)
    simple_lists = _RATING_BASELINES if for_ratings else _LIST_BASELINES
    logged = {model.name: model for model in setup.lists}
    given = next(iter(logged), None) if study.reference is None else study.reference
    named_list = given if isinstance(given, str) and given in (*simple_lists, *logged) else ""
    own_rule = None if named_list else given
    if (
        isinstance(own_rule, str)
        and ":" not in own_rule
        and study.transforms == [DEFAULT]
        and own_rule not in TRANSFORMS
    ):
        raise unknown("reference", own_rule, [*TRANSFORMS, *simple_lists, *logged])
    if setup.has_gain and not metric.weighs_gain:
        raise RatinglabError(
            f"--gain weighs the hits of ndcg and recall, not of {metric.name}. Give --metric one of those."
        )
    if logged and for_ratings:
        raise RatinglabError("--lists holds no predicted ratings, so it has no RMSE. Give --metric one of lists.")
    transforms, reference = _transforms(study, setup, for_ratings, "none" if own_rule is None else own_rule)
    users_reference = named_list or (reference if own_rule is not None or setup.has_values else "")
    stock_models = [_RATING_MODEL] if for_ratings else DEFAULT_MODELS
    models = _fixed([find_model(one, folder=setup.folder) for one in _spelled_out(study.models, stock_models)], study)
    skipped: dict[str, str] = {}
    signals = tuple(find_signal(one, setup.folder) for one in study.signals)
    if signals and not any(transform.learns_ranking() for transform in transforms):
        raise RatinglabError("A signal is weighed by the ranking of the rule learned. Give that among the transforms.")
    if len({*SIGNALS, *_OTHER_PARTS, *(one.name for one in signals)}) < len(SIGNALS) + len(_OTHER_PARTS) + len(signals):
        raise RatinglabError(f"Give each signal a name of its own, and none of {', '.join([*SIGNALS, *_OTHER_PARTS])}.")

    def block(transforms: list[Transform], models: list[Model], metric: Metric, reference: str) -> Block:
        arms = []
        for model, transform in product(models, transforms):
            if model.rule(transform) is not transform and transform.name != reference:
                continue  # a simple list weighs events in its own way, so every rule would give it the same score
            arm = Arm(transform, model, metric, Search(study.budget, setup.listed.get(model.name, [])))
            arm = replace(arm, signals=signals) if transform.learns_ranking() else arm
            try:
                arm.check(setup.declared)
            except MeaninglessArm as reason:
                if transform.name == reference:
                    raise
                skipped[arm_key(transform.name, model.name)] = str(reason)
            else:
                arm.listed()
                arms.append(arm)
        return Block(arms, reference)

    def baselines(names: tuple[str, ...], metric: Metric) -> dict[str, Block]:
        others = [find_model(name) for name in names if name not in (model.name for model in models)]
        suited = [model for model in _fixed(others, study) if setup.exclude != "seen" or not model.lists_own_items]
        none = find_transform("none")
        return {one.name: Block([Arm(none, one, metric, Search() if one.space else None)]) for one in suited}

    asked_for = [*models, *([find_model(named_list)] if named_list in simple_lists else [])]
    if setup.exclude == "seen" and (own := [model.name for model in asked_for if model.lists_own_items]):
        raise RatinglabError(f"{own[0]} lists what `--exclude seen` keeps out. Give `--exclude none`, or a --target.")
    main = block(transforms, models, metric, reference)
    if study.drop_behind:
        rivals, left_out = race(study, main.arms, reference, stock_models[0])
        main = replace(main, arms=[arm for arm in main.arms if name_of(arm) not in left_out], rivals=rivals)
        skipped |= {arm_key(*arm): LEFT_OUT for arm in left_out}
    blocks = {"rating" if for_ratings else "ranking": main}
    blocks |= baselines(simple_lists, metric)
    on_scale = [one for one in transforms if one.name in _RATING_TRANSFORMS and one.users_source is None]
    if (
        DEFAULT in study.models
        and not for_ratings
        and not setup.declared.counts
        and reference in (t.name for t in on_scale)
    ):
        blocks["rating"] = block(on_scale, _fixed([find_model(_RATING_MODEL)], study), Rmse(), reference)
        blocks |= baselines(_RATING_BASELINES, Rmse())
    names = {part.name for one in blocks.values() for arm in one.arms for part in (arm.transform, arm.model)}
    for name in study.settings.keys() - names - {*_LIST_BASELINES}:
        raise unknown("model or transform in the settings", name, sorted(names))
    taken = {name.casefold() for name in (*names, *blocks, *MODELS, *TRANSFORMS)}
    for name, model in logged.items():
        if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,59}", name, re.ASCII) or name.casefold() in taken:
            raise RatinglabError(
                f"{name!r} cannot name --lists. Use letters, digits, - and _, and no rule's or model's name."
            )
        taken.add(name.casefold())
        blocks[name] = Block([Arm(find_transform("none"), model, metric)])

    protocols: list[str] = [*study.protocols] if "protocols" in study.model_fields_set else ["fair"]
    more: list[Metric] = [Mrr(top=metric.top), Map(top=metric.top), HitRate(top=metric.top), *metrics]
    if not setup.declared.counts:
        more.append(Ndcg(top=metric.top, rated_only=True))
        more += [metric.with_settings({"relevant": one}) for one in metric.relevants if not for_ratings]
    return StudyPlan(
        blocks, top, protocols, metrics if study.metrics else [], more, True, True, skipped, users_reference
    )


def _transforms(study: Study, setup: Setup, for_ratings: bool, reference: Any) -> tuple[list[Transform], str]:
    """The transforms, and the name of the reference, which is added if it is not among them."""
    stock = [
        name
        for name in (_RATING_TRANSFORMS if for_ratings else DEFAULT_TRANSFORMS)
        if (rule := find_transform(name)).suits(setup.declared, not for_ratings)
        and (setup.is_forecast or not rule.needs_forecast)
    ]
    given = _spelled_out(study.transforms, stock)
    transforms = [find_transform(one, folder=setup.folder) for one in given]
    places = [k for k, one in enumerate(given) if one is reference or (isinstance(one, str) and one == reference)]
    places += [
        k
        for k, one in enumerate(transforms)
        if isinstance(reference, str)
        and one.name == reference
        and (one.users_source is None or one.name not in TRANSFORMS)  # a built-in's name means the built-in
    ]
    if not places:
        transforms.insert(0, find_transform(reference, folder=setup.folder))
    transforms = _fixed(transforms, study)
    for transform in transforms:
        if why := transform.why_not(setup.declared, ranks_only=True):
            raise RatinglabError(why)
    return transforms, transforms[places[0] if places else 0].name


def _spelled_out(given: list[Any], stock: Any) -> list[Any]:
    every = [one for entry in given for one in (stock if isinstance(entry, str) and entry == DEFAULT else [entry])]
    return list({one if isinstance(one, str) else id(one): one for one in every}.values())


def _fixed(components: list[Kind], study: Study) -> list[Kind]:
    """With the study's fixed settings, and with names that differ: a second `rule` becomes `rule-2`."""
    taken = {one.name.casefold() for one in components if one.users_source is None and not one.fixed}
    if any(one.kind == "model" and one.users_source is not None for one in components):
        taken |= {*_LIST_BASELINES, *_RATING_BASELINES}  # which a model of the user's must not replace
    distinct = []
    for component in components:
        name, copies = component.name, 1
        while (component.users_source is not None or component.fixed) and name.casefold() in taken:
            copies += 1
            name = f"{component.name}-{copies}"
        taken.add(name.casefold())
        distinct.append(renamed(component, name).with_settings(study.settings.get(name, {})))
    return distinct


class ArmLabels(NamedTuple):
    """An arm as the folders of a path."""

    transform: str  # with its fixed settings, as in threshold_at-4
    model: str
    features: str  # a number, `tuned` or `none`
    settings: str  # the rest, or `default`

    def __str__(self) -> str:
        return f"{self.transform}/{self.model}/features-{self.features}/{self.settings}"


def cell_name(split: str, arm: Arm, in_comparison: bool = False) -> str:
    """Unique within a dataset."""
    settings = [f"{key}-{value}" for key, value in _named_settings(arm).items()]
    return _slug([split, arm.model.name, *_rule_words(arm.transform), *settings, *_search_words(arm, in_comparison)])


def arm_labels(arm: Arm) -> ArmLabels:
    settings = _named_settings(arm)
    features = settings.pop("features", "tuned" if "features" in arm.searched_keys() else "none")
    rest = [*(f"{key}-{value}" for key, value in settings.items()), *_search_words(arm, in_comparison=False)]
    return ArmLabels(rule_label(arm.transform), _slug([arm.model.name]), str(features), _slug(rest or ["default"]))


def rule_label(rule: Transform) -> str:
    return _slug(_rule_words(rule))


def _rule_words(rule: Transform) -> list[str]:
    return [rule.name, *(f"{'at' if key == 'threshold' else key}-{value}" for key, value in rule.fixed.items())]


def _named_settings(arm: Arm) -> Settings:
    """Those that are searched or at their defaults are left out, but for a fixed number of features."""
    model, searched = arm.model, arm.searched_keys()
    always = {"features", *(model.space if arm.is_searched() else ())} & {"features", *model.fixed}
    defaults = {key: about.default for key, about in type(model).model_fields.items()}
    named = {key: value for key, value in model.settings.items() if value != defaults.get(key, value) or key in always}
    return {key: value for key, value in named.items() if key not in searched}


def _search_words(arm: Arm, in_comparison: bool) -> list[str]:
    words = []
    if arm.is_searched():
        words += ["tuned", f"in-{arm.search.budget}"] if arm.search and arm.search.budget else ["tuned"]
    if (arm.is_searched() or in_comparison) and arm.metric.key != ("ndcg@10" if arm.model.ranks_only() else "rmse"):
        words.append(f"for-{arm.metric.key}")
    return words


def _slug(words: list[str]) -> str:
    name = "_".join(words).lower().replace("+", "").replace("%", "pct").replace("@", "-at-")
    safe = re.sub(r"[^a-z0-9_.-]", "", name)[:150]
    return safe if safe == name else f"{safe}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def without_arms(block: Block, labels: dict[str, str]) -> Block:
    """For a catalogue entry's `same_arms`, which names an arm by its transform and any threshold."""

    def label(arm: Arm) -> str:
        threshold = arm.transform.fixed.get("threshold")
        return arm.transform.name if threshold is None else f"{arm.transform.name} {threshold}"

    return replace(block, arms=[arm for arm in block.arms if label(arm) not in labels])


@dataclass(frozen=True)
class Judging:
    """The keys of a config that say how every study is scored and judged."""

    candidates: str = "catalogue"
    scored_users: int | None = None
    delta: float = 0.01


def cells_of(plan: StudyPlan, block: Block, dataset: str, splitter: Splitter, judging: Judging) -> list[Cell]:
    split, rivals = splitter.name, block.rivals if may_race(splitter) else {}
    scoring = Scoring(plan.top, judging.candidates, judging.scored_users, plan.more, for_recipe=plan.gives_answer)
    cells = [
        Cell(dataset, split, cell_name(split, arm, plan.is_comparison), arm, scoring, may_skip=plan.is_comparison)
        for arm in block.arms
    ]
    by_arm = {name_of(cell.arm): cell for cell in cells}

    def linked(arm: ArmName) -> Cell:
        rival = linked(rivals[arm]) if arm in rivals else None
        parent = linked((block.reference, arm[1])) if rival and arm[0] != block.reference else None
        return replace(by_arm[arm], parent=parent, rival=rival, leads=arm in rivals.values())

    return list(map(linked, by_arm)) if rivals else cells


def merged(cell: Cell, other: Cell) -> Cell:
    """One cell that serves two studies."""
    for part, namesake in ((cell.arm.transform, other.arm.transform), (cell.arm.model, other.arm.model)):
        if part.users_digest != namesake.users_digest:
            raise RatinglabError(f"Two different {part.kind}s are named {part.name!r}. Rename your own.")
    one, two = cell.scoring, other.scoring
    more = list({metric.key: metric for metric in (*one.more, *two.more)}.values())
    scoring = replace(one, top=sorted({*one.top, *two.top}), more=more, for_recipe=one.for_recipe or two.for_recipe)
    return replace(
        cell,
        scoring=scoring,
        may_skip=cell.may_skip and other.may_skip,
        parent=other.parent and cell.parent,
        rival=other.rival and cell.rival,
        leads=cell.leads or other.leads,
    )


def outline_of(
    plan: StudyPlan, name: str, grids: dict[str, list[Cell]], cells: list[Cell], delta: float
) -> StudyOutline:
    """`cells` are in the order in which their results will be given."""
    place = {(cell.dataset, cell.name): k for k, cell in enumerate(cells)}
    return StudyOutline(
        name,
        {grid: [place[cell.dataset, cell.name] for cell in own] for grid, own in grids.items()},
        {grid: block.reference for grid, block in plan.blocks.items()},
        plan.protocols,
        [metric.key for metric in plan.metrics],
        plan.top,
        delta,
        plan.gives_answer,
        plan.skipped,
        plan.users_reference,
    )
