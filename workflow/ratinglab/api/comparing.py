"""`compare`: the whole study as one call."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from os import PathLike
from typing import Any

import pandas as pd
from pydantic import NonNegativeInt, PositiveInt

from ratinglab.api.frames import dataset_and_ids, reading_options
from ratinglab.api.recipe import Recipe
from ratinglab.api.wording import as_path, in_api_words, reworded, warn
from ratinglab.data.derive import k_core
from ratinglab.data.readers.items import titles_for
from ratinglab.data.readers.plausible import refuse_doubtful_scale
from ratinglab.errors import RatinglabError, unknown
from ratinglab.files import atomic
from ratinglab.machine import available_cores, memory_limit
from ratinglab.models.base import Size
from ratinglab.report.answer import rows as answer_table
from ratinglab.report.answer.words import Answer, answer_for, dropped_in_words
from ratinglab.report.experiments import SWEEP_COLUMNS, sweep_points
from ratinglab.report.terminal import announcement
from ratinglab.report.terminal import progress as shown_progress
from ratinglab.schema import Schema
from ratinglab.study import tables
from ratinglab.study.comparison import ArmResult, Decision
from ratinglab.study.recipe import RecipeFile, StoredSplit
from ratinglab.study.running import Finished, InMemory
from ratinglab.study.sizing import sized
from ratinglab.study.spec import HoldoutOptions, Study


class Sweep:
    """Scores on the test rows. They describe, and choose nothing."""

    def __init__(self, points: pd.DataFrame) -> None:
        self._points = points

    @property
    def table(self) -> pd.DataFrame:
        """A row for each value, `at`, and model. `change`, `low` and `high` are shares of the reference's value."""
        table = self._points[SWEEP_COLUMNS]
        numbers = pd.to_numeric(table["at"], errors="coerce")
        return table.assign(at=numbers) if numbers.notna().all() else table

    def plot(self, path: str | PathLike[str]) -> None:
        """Write the curve, as a PNG, PDF or SVG file."""
        from ratinglab.report.figures.comparison import draw_points  # Matplotlib is slow to import

        target = as_path(path)
        if (suffix := target.suffix.lower()) not in (".png", ".pdf", ".svg"):
            raise RatinglabError(f"A curve is written as .png, .pdf or .svg, and {target.name!r} is none of those.")
        with atomic(target) as file:
            draw_points(self._points).savefig(file, format=suffix[1:], dpi=200)

    def __repr__(self) -> str:
        return self.table.to_string(index=False)


def run_sweep(compared: InMemory, setting: str, values: Any, cores: int) -> Sweep:
    """On the folds of the comparison, with its models and its reference."""
    plain = values.tolist() if hasattr(values, "tolist") else values  # NumPy's numbers cannot be stored as JSON
    sweep = Study.checked({"sweep": {setting: plain}}, "Arguments").sweep
    sizing = replace(compared.sizing, study=compared.sizing.study | {"sweep": sweep})
    results = InMemory(compared.dataset, sizing, compared.seed, compared.cache, compared.rerun).results(cores)
    if results.skipped:
        raise RatinglabError(f"The sweep over {setting} cannot run. {next(iter(results.skipped.values()))}")
    return Sweep(sweep_points(pd.DataFrame(tables.verdict_rows(results), columns=tables.VERDICT_COLUMNS)))


class _CompareArguments(Schema):
    lists: dict[str, Any]
    cores: PositiveInt | None
    seed: NonNegativeInt
    quick: bool
    keep_all: bool
    progress: bool
    rerun: bool


class Comparison:
    """What `compare` found."""

    def __init__(
        self,
        finished: Finished,
        own: dict[tuple[str, str], Any],
        options: dict[str, Any],
        split: StoredSplit,
        quick: bool,
        titles: dict[str, str],
        run: InMemory,
        cores: int,
    ) -> None:
        self._finished, self._own, self._quick, self._titles = finished, own, quick, titles
        self._comparison = finished.comparison.read_with(options, split)
        self._user_ids = run.dataset.given_ids[0] if run.dataset.given_ids else run.dataset.user_ids
        self._run: InMemory | None = run
        self._cores = cores

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_run": None}  # it holds all the data

    @property
    def decision(self) -> Decision:
        """Everything that was decided, as typed values."""
        return self._comparison.decision

    @property
    def best(self) -> ArmResult:
        """The arm to use. Its `transform` and `model` are names."""
        return self.decision.best

    @property
    def table(self) -> pd.DataFrame:
        """A row for each arm, the best score first. `change`, `low` and `high` are shares of the reference's value."""
        table = pd.DataFrame(answer_table.table_rows(self.decision), columns=answer_table.COLUMNS)
        return table.astype(dict.fromkeys(("value", "change", "low", "high"), float))

    @property
    def baselines(self) -> pd.DataFrame:
        """The simple lists, as rows like those of `table`."""
        return pd.DataFrame(map(answer_table.arm_row, self.decision.baselines), columns=answer_table.COLUMNS)

    @property
    def windows(self) -> pd.DataFrame:
        """A row for each window that was tested: its start, end and cases, and each arm's score."""
        rows = answer_table.window_rows(self._comparison)
        return pd.DataFrame([{key: row[key] for key in ("start", "end", "cases")} | row["scores"] for row in rows])

    @property
    def notes(self) -> list[str]:
        """What the report says beyond the answer's few lines."""
        return self._answer().notes

    @property
    def trials(self) -> pd.DataFrame:
        """All that the search tried, with its value on the validation rows."""
        rows = pd.DataFrame(tables.trial_rows(self._finished.results.cells()), columns=tables.TRIAL_COLUMNS)
        return rows.drop(columns=["dataset", "cell", "split", "threshold", "features", "settings", "tuned"])

    @property
    def per_user(self) -> pd.DataFrame:
        """A row for each user, fold and arm. An arm's score is the sum of `value` times `weight`."""
        rows = tables.per_user_rows(self._finished.results.cells(), list(self._user_ids))
        return pd.DataFrame(rows, columns=tables.PER_USER_COLUMNS).drop(columns=["split", "cell"])

    @in_api_words
    def sweep(self, setting: str, values: Iterable[Any]) -> Sweep:
        """Score a rule at each of `values`, as in `sweep("decay.half_life", [7, 28, 112])`. It changes no advice."""
        if self._run is None:
            raise RatinglabError("A result that was pickled holds no data to sweep on. Call `compare` again.")
        return run_sweep(self._run, setting, values, self._cores)

    @property
    def skipped(self) -> dict[str, str]:
        """The arms that were not tested, and why."""
        return self._comparison.skipped

    @property
    def dropped(self) -> dict[str, float]:
        """The arms and models that were unlikely to win, each with its change from a leading arm before the test."""
        return self._comparison.dropped

    @property
    def reused(self) -> list[str]:
        """The cells that were taken from the cache."""
        return self._finished.reused

    @property
    def recipe(self) -> Recipe:
        return self._recipe(self._comparison.recipe)

    def recipe_for(self, model: str) -> Recipe:
        """The advice for one model, for those who cannot change theirs."""
        if model not in self._comparison.recipes_by_model:
            raise unknown("model", str(model), self._comparison.recipes_by_model)
        if model in self.dropped:
            warn(f"{model} was dropped, so its recipe is the reference rule, untested. To test it, give `--keep-all`.")
        elif self._comparison.lost_a_rule(model) and model != self.best.model:
            warn(f"Some rules were not tested with {model}, as another model was ahead. Give `--model {model}`.")
        return self._recipe(self._comparison.recipes_by_model[model])

    @in_api_words
    def report(self, path: str | PathLike[str]) -> None:
        """Write the report, as one HTML file."""
        from ratinglab.report.answer.standalone import write_report  # Matplotlib is slow to import

        finished = replace(self._finished, comparison=self._comparison)
        write_report(as_path(path), finished, self._quick, self._titles, reworded)

    def _recipe(self, stored: RecipeFile) -> Recipe:
        rule, model = self._own.get(("transform", stored.transform.name)), self._own.get(("model", stored.model.name))
        return Recipe(stored, rule, model, [self._own["signal", one.name] for one in stored.own_signals])

    def _answer(self) -> Answer:
        answer = answer_for(self._comparison)
        return Answer(answer.headline, list(map(reworded, answer.details)), list(map(reworded, answer.notes)))

    def __repr__(self) -> str:
        answer = self._answer()
        return "\n".join([answer.headline, *(f"- {detail}" for detail in answer.details)])

    def _repr_html_(self) -> str:
        from ratinglab.report.answer.rows import notebook_view

        return notebook_view(self._answer(), self.decision)


@in_api_words
def compare(
    ratings: Any,
    *,
    transforms: Any = None,
    models: Any = None,
    settings: dict[str, Any] | None = None,
    reference: Any = None,
    lists: Mapping[str, Any] | None = None,
    items: Any = None,
    signals: Any = None,
    metric: Any = None,
    relevant: str | None = None,
    target: str | Sequence[str] | None = None,
    exclude: str | None = None,
    only: Any = None,
    without: Any = None,
    max_repeats: int | None = None,
    gain: str | None = None,
    split: Any = None,
    horizon: str | float | timedelta | None = None,
    windows: int | None = None,
    until: str | date | None = None,
    serve: str | None = None,
    refresh: str | float | timedelta | None = None,
    test: Any = None,
    names: Any = None,
    core: int | None = None,
    budget: int | None = None,
    quick: bool = False,
    keep_all: bool = False,
    cores: int | None = None,
    memory: str | int | None = None,
    seed: int = 0,
    cache: str | PathLike[str] | None = None,
    rerun: bool = False,
    progress: bool = True,
    **options: Any,
) -> Comparison:
    """Find out what each rating or event in `ratings` should be worth, and for which model.

    On a log, `target` names the kinds of event that a list should lead to. `horizon`, `windows`, `until` and `serve`
    shape the windows of time that are tested. Lists hold `only` those items and none of `without`, each a path or item
    ids, and at most `max_repeats` of a user's own. `gain` names a column that weighs a hit, such as a price.

    `items` is a table of items, with any of their titles, texts, categories, prices and first times on offer. `refresh`
    tests counters that are renewed so often, as in "1h". `signals` are your own, for the learned ranking.

    `lists` gives other systems' lists by name, each a path or a table of user, item, rank and perhaps time. The
    `reference` may be such a name, or a simple list's.

    Each of `transforms` and `models`, and the `reference`, `metric` and `split`, is a built-in's name, `file.py:name`,
    or a function or class of your own. `settings` fixes settings, as in `{"ease": {"regularization": 500}}`.
    `cache` is a folder in which finished arms are kept, and `rerun` makes them all again. `memory` is the most to
    plan for, as in "8GB". `names` gives the items' titles for the report, as a path, a table or a dict.
    From 50,000 events on, default arms that are unlikely to win are not tested, unless `keep_all`.
    `options` are the reading options.
    """
    flags = {"quick": quick, "keep_all": keep_all, "progress": progress, "rerun": rerun}
    given = _CompareArguments.checked(
        {"lists": {} if lists is None else lists, "cores": cores, "seed": seed} | flags, "Arguments"
    )
    study = {"transforms": transforms, "models": models, "settings": settings, "reference": reference}
    study |= {"metric": metric, "relevant": relevant, "split": split, "budget": budget, "signals": signals}
    study["drop_behind"] = False if given.keep_all else None
    asked = Study.checked({key: value for key, value in study.items() if value is not None}, "Arguments")
    of_windows = {"horizon": horizon, "windows": windows, "until": until, "serve": serve, "refresh": refresh}
    goal = {"target": target, "exclude": exclude, "only": only, "without": without, "max_repeats": max_repeats}
    holdout = HoldoutOptions.given(goal | {"gain": gain, "core": core} | of_windows)
    checked = reading_options(options)
    dataset, _ = dataset_and_ids(ratings, holdout.reading(checked), test, items=items)
    refuse_doubtful_scale(dataset)
    titles = titles_for(dataset, names, checked.encoding, items)
    dataset = k_core(dataset, holdout.core) if holdout.core else dataset  # every fold's core lies within this
    with memory_limit(memory):
        sizing = sized(dataset, asked, given.quick, holdout, given.seed, given.lists)
        workers = given.cores or available_cores()
        for warning in sizing.warnings:
            warn(warning)
        run = InMemory(dataset, sizing, given.seed, rerun=given.rerun)
    if cache is not None:  # a folder for each dataset, so that several can share the cache
        run.cache = as_path(cache) / run.data_digest
    if given.progress:
        for label, text in announcement(run.cells, Size.of(dataset.events), sizing, workers, given.quick):
            print(f"{label:<8}{text}", file=sys.stderr)
    with memory_limit(memory), shown_progress("Comparing", given.progress) as advance:
        finished = replace(run.run(workers, advance), core=holdout.core)
    if given.progress and finished.reused:
        print(run.reuse_in_words("rerun=True"), file=sys.stderr)
    if given.progress and finished.comparison.dropped:
        print(reworded(dropped_in_words(finished.comparison.dropped)), file=sys.stderr)
    parts = (part for cell in run.cells for part in (cell.arm.transform, cell.arm.model, *cell.arm.signals))
    own = {(part.kind, part.name): part for part in parts if part.users_source is not None}
    stored = StoredSplit.of(sizing.splitter.spec(), sizing.repeats, holdout.core)
    return Comparison(
        finished, own, checked.model_dump(mode="json", exclude_defaults=True), stored, given.quick, titles, run, workers
    )
