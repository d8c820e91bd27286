"""What `compare` decides from a dataset's size and times, where the user has not."""

from dataclasses import dataclass
from typing import Any

from ratinglab.data.dataset import Dataset
from ratinglab.data.folds import Dependence, Window
from ratinglab.data.splitters.base import Splitter
from ratinglab.data.splitters.windows import Untestable
from ratinglab.errors import RatinglabError
from ratinglab.evaluation import large_logs
from ratinglab.evaluation.lookup import find_splitter
from ratinglab.models.base import Size
from ratinglab.study.holdout_options import HoldoutOptions
from ratinglab.study.plan import Setup
from ratinglab.study.spec import Study
from ratinglab.study.statistics import FEWEST_USERS

_SAMPLE, _QUICK_SAMPLE = 20_000, 5_000  # users that are scored
_WITHOUT_WINDOWS = "For a test that is no forecast, give `--split kfold` and no option of the windows."
_QUICK_MODEL, _QUICK_BUDGET = "ease", 4


@dataclass(frozen=True)
class Sizing:
    study: dict[str, Any]  # the keys of a `Study`, but for its split
    split: Any
    repeats: int
    scored_users: int | None
    holdout: HoldoutOptions
    splitter: Splitter  # `split`, with the options of `holdout`
    windows: list[Window]
    warnings: list[str]

    def setup(self, dataset: Dataset) -> Setup:
        return Setup(dataset.declared, exclude=self.holdout.wanted().exclude, is_forecast=self.splitter.is_forecast)


def sized(dataset: Dataset, asked: Study, quick: bool, holdout: HoldoutOptions | None = None, seed: int = 0) -> Sizing:
    study = {key: getattr(asked, key) for key in Study.model_fields if key in asked.model_fields_set}
    size, holdout = Size.of(dataset.events), holdout or HoldoutOptions()
    warnings = holdout.wanted().doubts(dataset)
    target, named = holdout.wanted().on(dataset), study.pop("split", None)
    split = named or _usual_split(dataset, holdout)
    splitter, windows = _checked_splitter(split, dataset, holdout), []
    if splitter.dependence is Dependence.PERIODS:
        try:
            folds = splitter.split(dataset, seed, splitter.usual_folds(size.rows, quick), target).folds
            windows = [fold.window for fold in folds if fold.window]
            if not named and not holdout.of_windows():
                _refuse_too_few_cases(windows, size)
        except Untestable as reason:
            if named or holdout.of_windows():
                raise RatinglabError(f"{reason} {_WITHOUT_WINDOWS}") from None
            warnings.append(f"{reason} So the split is kfold, which is no forecast.")
            split, splitter, windows = "kfold", find_splitter("kfold"), []
    if windows and size.rows >= large_logs.LARGE_LOG:
        study = {"drop_behind": True} | study
    if quick:
        study = {"models": ["biased-als" if asked.metric == "rmse" else _QUICK_MODEL], "budget": _QUICK_BUDGET} | study
    sample = _QUICK_SAMPLE if quick else _SAMPLE
    repeats, scored = splitter.usual_folds(size.rows, quick), sample if size.users > sample else None
    return Sizing(study, split, repeats, scored, holdout, splitter, windows, warnings)


def _usual_split(dataset: Dataset, holdout: HoldoutOptions) -> str:
    if dataset.held_out is not None:
        return "given"
    return "windows" if "time" in dataset.readings[0]["columns"] or holdout.of_windows() else "kfold"


def _checked_splitter(split: Any, dataset: Dataset, holdout: HoldoutOptions) -> Splitter:
    plain = find_splitter(split)
    if dataset.held_out is not None and not plain.uses_test_file:
        raise RatinglabError("A test file is the split. Leave out --split, or the test file.")
    splitter = holdout.applied_to(plain)
    if (given := holdout.of_windows()) and splitter is plain:
        raise RatinglabError(f"--{next(iter(given))} belongs to the split 'windows', not {plain.name!r}. Leave it out.")
    splitter.check_times(dataset)
    return splitter


def _refuse_too_few_cases(windows: list[Window], size: Size) -> None:
    if (cases := sum(window.cases for window in windows)) < FEWEST_USERS <= size.users:
        raise Untestable(f"The times give too little order: the latest windows hold only {cases} cases.")
