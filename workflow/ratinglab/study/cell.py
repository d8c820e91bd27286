"""A cell: one arm on one split of one dataset."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from time import thread_time
from typing import Any

import numpy as np

from ratinglab.code_digest import code_digest, installed_version
from ratinglab.components import Component, NothingLeft, Spec, Undefined
from ratinglab.data.dataset import Dataset
from ratinglab.data.folds import Split
from ratinglab.data.ratings import Bools, Floats
from ratinglab.errors import RatinglabError
from ratinglab.evaluation.arm import Arm, Search
from ratinglab.evaluation.backtest import Backtest, EarlierSteps, FoldResult, Scoring
from ratinglab.evaluation.large_logs import Dropped, is_searched_on_sample
from ratinglab.evaluation.metrics import adopt_metric
from ratinglab.evaluation.search import model_budget, shortened
from ratinglab.models.base import Size
from ratinglab.models.custom import adopt_model
from ratinglab.recommender.own_signals import adopt_signal
from ratinglab.study.results import CellInfo, CellResult, ComponentInfo, Drop, Repeat
from ratinglab.threads import Memo
from ratinglab.transforms.custom import adopt_transform
from ratinglab.user_code import rebuilt

_VALIDATION = "validation"
_MODEL_DROPPED = "Its model was clearly behind on the first validation rows."


@dataclass(frozen=True)
class Cell:
    dataset: str
    split: str
    name: str
    arm: Arm
    scoring: Scoring
    may_skip: bool = False  # if it is undefined on the data, that is its result, and no error
    parent: "Cell | None" = None  # it is dropped if that cell is, and may start its search where that one's ended
    rival: "Cell | None" = None  # it is dropped if it falls behind that cell on the first validation rows
    leads: bool = False  # it is another's rival

    def awaited(self) -> list["Cell"]:
        return list({cell.name: cell for cell in (self.parent, self.rival) if cell}.values())

    def parts(self) -> list[Component]:
        """Those that its results depend on."""
        own = [self.arm.transform, self.arm.model, self.arm.metric, *self.arm.signals, *self.scoring.more]
        return [*own, *(part for cell in self.awaited() for part in cell.parts())]


def run_cell(
    cell: Cell,
    dataset: Dataset,
    split: Split,
    seed: int,
    threads: int = 1,
    memo: Memo | None = None,
    awaited: Sequence[CellResult] = (),
    earlier: EarlierSteps | None = None,
) -> CellResult:
    """`awaited` are the results of `cell.awaited()`."""
    by_name = {result.info.name: result for result in awaited}
    parent, rival = (by_name[one.name] if one else None for one in (cell.parent, cell.rival))
    of_rival = rival.read_array(_VALIDATION) if rival and _VALIDATION in rival.array_names else None
    if parent and parent.repeats and not cell.arm.transform.is_plain:  # a poorly tuned reference would flatter the gain
        cell = replace(cell, arm=shortened(cell.arm, parent.repeats[0].chosen))
    info, start = describe_cell(cell, dataset, split), thread_time()
    try:
        if split.why_no_folds:
            raise Undefined(split.why_no_folds)
        if parent and parent.info.drop:
            raise Undefined(_MODEL_DROPPED)
        trials = Backtest(dataset, split.folds, seed, threads, memo, split.target, split.lead_in, earlier)
        return gathered(info, trials.run(cell.arm, cell.scoring, of_rival, cell.leads))
    except Dropped as reason:
        drop = Drop(reason.change, reason.of_model, thread_time() - start)
        return gathered(replace(info, skipped=str(reason), drop=drop), [])
    except Undefined as reason:
        if not cell.may_skip:
            raise
        if isinstance(reason, NothingLeft) and cell.arm.transform.users_source is not None:
            raise RatinglabError(f"{cell.arm.transform.name} cannot be tested. {reason}") from None
        return gathered(replace(info, skipped=str(reason)), [])


def describe_cell(cell: Cell, dataset: Dataset, split: Split) -> CellInfo:
    arm, rule, model = cell.arm, cell.arm.transform, cell.arm.model
    return CellInfo(
        cell.dataset,
        cell.name,
        cell.split,
        ComponentInfo(rule.spec(), rule.meaning, rule.is_control, is_plain=rule.is_plain),
        ComponentInfo(model.spec(), model.meaning, is_baseline=model.is_baseline, is_logged=model.is_logged),
        arm.model.settings,
        arm.metric.measure(),
        arm.predicts_ratings(dataset.declared.counts),
        arm.model.reads,
        arm.is_searched(),
        sorted(arm.searched_keys()),
        model_budget(arm),
        split.dependence,
        split.meaning,
        arm.model.limit(Size.of(dataset.events)),
        is_one_test=cell.scoring.for_recipe and split.is_one_test(),
        windows=[fold.window for fold in split.folds if fold.window],
        windows_left_out=split.left_out,
        target=split.target,
        is_searched_on_sample=arm.is_searched() and is_searched_on_sample(arm.model, split.lead_in),
        events_after_until=split.events_after_until,
        by_step=any(fold.by_step for fold in split.folds),
        own_signals=[ComponentInfo(one.spec(), one.meaning) for one in arm.signals],
    )


def gathered(info: CellInfo, trials: list[FoldResult]) -> CellResult:
    users = np.unique(np.concatenate([trial.users for trial in trials])) if trials else np.empty(0, dtype=np.int64)
    arrays: dict[str, Any] = {"users": users}
    repeats = []
    for repeat, trial in enumerate(trials):
        by_user, places = dict(trial.profile), np.searchsorted(users, trial.users)
        for protocol, scores in trial.scores.items():
            by_user |= {f"{protocol}/{name}": values for name, values in scores.by_user.items()}
            if scores.errors is not None:
                arrays[f"{protocol}/errors/{repeat}"] = scores.errors
        for name, values in by_user.items():
            if name not in arrays:
                arrays[name] = np.full((len(trials), len(users)), np.nan, dtype=np.float32)
            arrays[name][repeat, places] = values
        is_new_search = not repeat or trial.choice is not trials[repeat - 1].choice
        repeats.append(_as_repeat(trial, is_new_search, is_last=trial is trials[-1]))
    if trials and trials[0].to_match is not None:
        arrays[_VALIDATION] = trials[0].to_match
    if (deciding := f"fair/{info.measure.key}") in arrays:
        arrays["weight"] = _weights(~np.isnan(arrays[deciding]), by_case=bool(info.windows))
    final = _as_repeat(trials[-1].final, is_new_search=True, is_last=True) if trials and trials[-1].final else None
    return CellResult(info, repeats, list(arrays), arrays.__getitem__, final=final)


def _as_repeat(trial: FoldResult, is_new_search: bool, is_last: bool) -> Repeat:
    choice = trial.choice
    return Repeat(
        {protocol: scores.overall for protocol, scores in trial.scores.items()},
        choice.of_model,
        trial.seconds,
        trial.threshold,
        choice.of_transform,
        choice.on_edge,
        choice.attempts if is_new_search else [],
        trial.trained,
        {part.name: part.is_on(choice.of_transform) for part in choice.parts if part.off},
        trial.examples if is_last else [],
        trial.validation.score,
        trial.validation.cases,
        trial.ranking,
        trial.signals,
    )


def _weights(present: Bools, by_case: bool) -> Floats:
    """Each value's share of the reported score: every case counts alike, or else every fold does."""
    shares = present if by_case else present / present.sum(axis=1, keepdims=True).clip(1)
    return (shares / (shares.sum() or 1)).astype(np.float32)


def cell_as_plain(cell: Cell) -> dict[str, Any]:
    """As a job is handed it."""
    arm, scoring = cell.arm, cell.scoring
    plain = vars(cell) | {
        "arm": [asdict(part.spec()) for part in (arm.transform, arm.model, arm.metric)],
        "signals": [asdict(signal.spec()) for signal in arm.signals],
        "parent": cell.parent and cell_as_plain(cell.parent),
        "rival": cell.rival and cell_as_plain(cell.rival),
        "search": arm.search and asdict(arm.search),
        "scoring": vars(scoring) | {"more": [asdict(metric.spec()) for metric in scoring.more]},
    }
    return json.loads(json.dumps(plain, default=repr))


def cell_from_plain(plain: dict[str, Any]) -> Cell:
    transform, model, metric = (Spec(**spec) for spec in plain["arm"])
    arm = Arm(
        rebuilt(transform, adopt_transform, "transform"),
        rebuilt(model, adopt_model, "model"),
        rebuilt(metric, adopt_metric, "metric"),
        plain["search"] and Search(**plain["search"]),
        signals=tuple(rebuilt(Spec(**spec), adopt_signal, "signal") for spec in plain["signals"]),
    )
    more = [rebuilt(Spec(**spec), adopt_metric, "metric") for spec in plain["scoring"]["more"]]
    scoring = Scoring(**plain["scoring"] | {"more": more})
    parent, rival = (plain[key] and cell_from_plain(plain[key]) for key in ("parent", "rival"))
    dataset, split, name = (plain[key] for key in ("dataset", "split", "name"))
    return Cell(dataset, split, name, arm, scoring, plain["may_skip"], parent, rival, plain["leads"])


def code_behind(
    function: str, parts: Sequence[Component] = (), libraries: Iterable[str] = ("numba", "llvmlite")
) -> str:
    """A digest of `module:function` and of the built-in `parts`, with the versions of the libraries that they use."""
    built_in = [part for part in parts if part.users_source is None]
    names = dict.fromkeys(["numpy", *libraries, *(name for part in parts for name in part.libraries)])
    digest = code_digest(function, *(part.spec().source for part in built_in))
    return ", ".join([digest, *(f"{name} {installed_version(name)}" for name in names)])
