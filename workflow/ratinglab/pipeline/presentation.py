"""The jobs that show a run's results: recipes, figures, tables and the page."""

import hashlib
from pathlib import Path
from typing import Any

from ratinglab.code_digest import file_digest
from ratinglab.data.folds import Dependence
from ratinglab.errors import RatinglabError
from ratinglab.pipeline.across_jobs import add_across
from ratinglab.pipeline.experiment import PlannedStudy
from ratinglab.pipeline.job_list import JobList
from ratinglab.pipeline.tables_job import add_tables
from ratinglab.report.registry import (
    COMPARISON_FIGURES,
    COMPARISON_INPUTS,
    DATA_FIGURES,
    FIGURES,
    FigureKind,
    TableKind,
    has_curves,
)

_TEMPLATES = ("page.html", "blocks.html", "page.css", "page.js")


def add_presentation(plan: JobList) -> None:
    experiment, paths = plan.experiment, plan.paths
    _add_recipes(plan)
    figures = [(dataset, study, name) for dataset in experiment.datasets for name, study in _add_figures(plan, dataset)]
    inputs = paths.shared("manifest.json", "claims.csv")
    for name in experiment.datasets:
        inputs += paths.of(name, "summary.json", "verdicts.csv", "tuning.csv", "comparisons.json")
        inputs += paths.of(name, "metrics.csv") if name in experiment.cells else []
    inputs += [
        path for name in experiment.cells if name not in experiment.datasets for path in paths.of(name, "summary.json")
    ]
    tables = [
        (dataset, name, kind)
        for dataset, studies in experiment.studies.items()
        for name, study in studies.items()
        for kind in _table_kinds(study, plan.config.studies[name].figures)
    ]
    add_tables(plan, inputs, tables)
    across = add_across(plan)
    pictures = [path for dataset, _, name in figures for path in plan.jobs["figure", dataset, name].outputs]
    pictures += paths.shared(*(f"figures/{name}.{suffix}" for name in across for suffix in ("png", "pdf")))
    plan.add(
        ("page",),
        "Write the report",
        inputs + pictures,
        paths.shared("report.html", "findings.txt"),
        root=paths.root,
        figures=figures,
        across=across,
        tables=tables,
        titles=_titles(plan),
        templates=[file_digest(f"report/templates/{name}") for name in _TEMPLATES],
    )


def _table_kinds(study: PlannedStudy, figures: list[str]) -> list[TableKind]:
    if not study.plan.gives_answer:
        main = TableKind.AUDIT if "wcc_audit" in figures else TableKind.CONTRASTS  # that figure's own numbers
        return [main, TableKind.CURVES] if has_curves(figures) else [main]
    kinds = [TableKind.SCORES, TableKind.LISTS, TableKind.TUNING, TableKind.PAIRS, TableKind.MODELS]
    first, *others = [arm.metric.key for block in study.plan.blocks.values() for arm in block.arms]
    return [*kinds, TableKind.RATINGS] if first != "rmse" and "rmse" in others else kinds


def _add_recipes(plan: JobList) -> None:
    """Each dataset's recipe, and one for each model. A lone dataset's recipe is at the top too."""
    experiment, paths = plan.experiment, plan.paths
    answered = [name for name in experiment.datasets if experiment.answering(name)]
    inputs = [path for name in answered for path in paths.of(name, "comparisons.json")]
    recipes: dict[str, tuple[int, str | None]] = {}  # for each file, the input and the model that it is of
    for place, name in enumerate(answered):
        first = next(iter(experiment.studies[name][experiment.answering(name)[0]].grids.values()), [])
        recipes[paths.of(name, "recipe.json")[0]] = place, None
        for model in dict.fromkeys(cell.arm.model.name for cell in first):
            recipes[paths.of(name, f"recipes/{model}.json")[0]] = place, model
    if len(answered) == 1:
        recipes[paths.file("recipe.json")] = 0, None
    plan.add(("recipes",), "Write the recipes", inputs, list(recipes), recipes=list(recipes.values()))


def _add_figures(plan: JobList, dataset: str) -> list[tuple[str, str | None]]:
    """Each figure's name, and the study that it shows."""
    studies, answering = plan.experiment.studies[dataset], plan.experiment.answering(dataset)
    owners: dict[str, str | None] = dict.fromkeys(DATA_FIGURES)
    for name in [*answering, *studies]:
        wanted = ["sweep"] if plan.config.studies[name].sweep else plan.config.studies[name].figures
        for figure in [*_figures_of_answer(plan, dataset, studies[name]), *wanted] if name in answering else wanted:
            if _can_draw(FIGURES[figure], studies[name]):
                owners.setdefault(figure, name)
    for figure, study in owners.items():
        settings: dict[str, Any] = {"figure": figure, "title": plan.experiment.title(dataset), "study": study}
        inputs = COMPARISON_INPUTS if study in answering and figure in COMPARISON_FIGURES else FIGURES[figure].inputs
        if study and "metrics.csv" in inputs:
            settings["cells"] = sorted({cell.name for cells in studies[study].grids.values() for cell in cells})
        plan.add(
            ("figure", dataset, figure),
            f"Draw {figure} for {dataset}",
            plan.paths.of(dataset, *inputs),
            plan.paths.of(dataset, f"figures/{figure}.png", f"figures/{figure}.pdf"),
            log=figure,
            of_comparison=inputs is COMPARISON_INPUTS,
            **settings,
        )
    return list(owners.items())


def _figures_of_answer(plan: JobList, dataset: str, study: PlannedStudy) -> list[str]:
    """Those that an answer gets unasked, where it may have something to show in them."""
    entry, splitter = plan.experiment.entries[dataset], plan.experiment.splitters[dataset][study.splits[0]]
    learns = any(cell.arm.transform.name == "learned" for cells in study.grids.values() for cell in cells)
    may_show = {
        "worth": True,
        "fading": splitter.is_forecast,
        "parts": learns and (splitter.is_forecast or entry.reads_log() or entry.wanted().exclude != "seen"),
        "windows": splitter.dependence is Dependence.PERIODS,
    }
    return [figure for figure, may in may_show.items() if may]


def _titles(plan: JobList) -> dict[str, dict[str, str]]:
    """Each dataset's file of titles. As with its events, a digest of the content stands for the file."""
    experiment, found = plan.experiment, {}
    for dataset in experiment.datasets:
        origin = experiment.origin(dataset).entry
        if names := experiment.entries[dataset].names or origin.names:
            if not (path := experiment.folder / Path(names).expanduser()).is_file():
                raise RatinglabError(f"The `names` of {dataset!r} are in {names}, which does not exist or is no file.")
            with path.open("rb") as file:
                content = hashlib.file_digest(file, "sha256").hexdigest()
            found[dataset] = {"path": names, "encoding": origin.encoding, "content": content}
    return found


def _can_draw(kind: FigureKind, study: PlannedStudy) -> bool:
    rules = {grid: [cell.arm.transform for cell in cells] for grid, cells in study.grids.items()}
    cutting = [rule for some in rules.values() for rule in some if "threshold" in rule.settings]
    has_sweep = any(rule.is_searched for rule in cutting) or len({rule.settings["threshold"] for rule in cutting}) > 1
    names = {grid: {rule.name for rule in some} for grid, some in rules.items()}
    return kind.can_draw(names) and (has_sweep or not kind.sweeps)
