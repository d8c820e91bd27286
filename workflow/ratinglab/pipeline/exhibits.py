"""Which figures, tables and recipes a run makes, and from which files. Every name is within the results folder."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ratinglab.data.folds import Dependence
from ratinglab.errors import RatinglabError, unknown
from ratinglab.pipeline.experiment import Experiment, PlannedStudy
from ratinglab.report.registry import (
    COMPARISON_FIGURES,
    COMPARISON_INPUTS,
    DATA_FIGURES,
    EFFECTS,
    FIGURES,
    FORMATS,
    LEARNED,
    PAPERS,
    PARTS,
    PROTOCOLS,
    REFERENCES,
    RIVALS,
    SCORES,
    SIMPLE_LISTS,
    SPLITS,
    WCC,
    FigureKind,
    TableKind,
    across_name,
    has_curves,
    methods_name,
    model_part,
    second_test_part,
    table_name,
)
from ratinglab.study.across import PAPERS_RULES

_PICTURES = ("png", "pdf")


@dataclass(frozen=True)
class Figure:
    inputs: list[str]
    shows: dict[str, Any]  # as `steps.report.Figure`
    source: str  # the function that draws it


class Exhibits:
    def __init__(self, experiment: Experiment) -> None:
        self._experiment = experiment
        self.figures = {
            (dataset, name): _figure(experiment, dataset, name, study)
            for dataset in experiment.datasets
            for name, study in _figures_of(experiment, dataset).items()
        }
        self.tables = [
            (dataset, name, kind)
            for dataset, studies in experiment.studies.items()
            for name, study in studies.items()
            for kind in _table_kinds(study, experiment.config.studies[name].figures)
        ]
        self.answered = [dataset for dataset in experiment.datasets if experiment.answering(dataset)]
        self.per_user, self.recipes = _per_user_tables(experiment), _recipes(experiment, self.answered)
        self.titles = _files_of_titles(experiment)
        self.across_tables, self.across_figures = list[str](), list[str]()
        for study in experiment.config.studies:
            tables, figures = _across_parts(experiment, study)
            self.across_tables += [across_name(study, part) for part in tables]
            self.across_figures += [across_name(study, part) for part in figures]

    def figure(self, dataset: str, name: str) -> Figure:
        if (dataset, name) not in self.figures:
            raise unknown(f"figure of {dataset}", name, [other for owner, other in self.figures if owner == dataset])
        return self.figures[dataset, name]

    def results(self) -> list[str]:
        """The files that the tables and the page are made from."""
        experiment = self._experiment
        names = ["manifest.json", "claims.csv", *(f"{dataset}/summary.json" for dataset in experiment.described())]
        for dataset in experiment.datasets:
            names += [f"{dataset}/{name}" for name in ("verdicts.csv", "tuning.csv", "comparisons.json")]
            names += [f"{dataset}/metrics.csv"] if dataset in experiment.cells else []
        return names

    def per_user_sources(self) -> list[str]:
        return list(dict.fromkeys(source for sources in self.per_user.values() for source in sources))

    def table_files(self) -> list[str]:
        names = ["claims", *(table_name(*table) for table in self.tables)]
        files = [*(f"{name}.{suffix}" for name in names for suffix in FORMATS), *self.per_user, REFERENCES]
        files += [methods_name(dataset, study) for dataset, study, kind in self.tables if kind is TableKind.MODELS]
        return [f"tables/{file}" for file in files]

    def across_files(self) -> list[str]:
        tables = [f"tables/{name}.{suffix}" for name in self.across_tables for suffix in FORMATS]
        return [*tables, *(f"figures/{name}.{suffix}" for name in self.across_figures for suffix in _PICTURES)]

    def pictures(self) -> list[str]:
        stems = [f"{dataset}/figures/{name}" for dataset, name in self.figures]
        stems += [f"figures/{name}" for name in self.across_figures]
        return [f"{stem}.{suffix}" for stem in stems for suffix in _PICTURES]

    def files(self) -> list[str]:
        return list(dict.fromkeys([*self.recipes, *self.table_files(), *self.across_files(), *self.pictures()]))

    def on_the_page(self) -> dict[str, Any]:
        figures = [(dataset, figure.shows["study"], name) for (dataset, name), figure in self.figures.items()]
        return {"figures": figures, "tables": self.tables, "across": self.across_figures, "titles": self.titles}


def _figures_of(experiment: Experiment, dataset: str) -> dict[str, str | None]:
    """Each figure's name, and the study that it shows."""
    studies, answering = experiment.studies[dataset], experiment.answering(dataset)
    owners: dict[str, str | None] = dict.fromkeys(DATA_FIGURES)
    for name in [*answering, *studies]:
        asked = ["sweep"] if experiment.config.studies[name].sweep else experiment.config.studies[name].figures
        unasked = _figures_of_answer(experiment, dataset, studies[name]) if name in answering else []
        for figure in [*unasked, *asked]:
            if _can_draw(FIGURES[figure], studies[name]):
                owners.setdefault(figure, name)
    return owners


def _figure(experiment: Experiment, dataset: str, name: str, study: str | None) -> Figure:
    of_comparison = study in experiment.answering(dataset) and name in COMPARISON_FIGURES
    inputs, cells = COMPARISON_INPUTS if of_comparison else FIGURES[name].inputs, set[str]()
    if study and "metrics.csv" in inputs:
        cells = {cell.name for grid in experiment.studies[dataset][study].grids.values() for cell in grid}
    shows = {"name": name, "title": experiment.title(dataset), "study": study, "cells": sorted(cells)}
    kind = FIGURES[name]
    function = kind.from_answer if of_comparison else kind.from_rows if study else kind.from_summary
    files, source = [f"{dataset}/{file}" for file in inputs], f"ratinglab.report.figures.{function}"
    return Figure(files, shows | {"of_comparison": of_comparison}, source)


def _figures_of_answer(experiment: Experiment, dataset: str, study: PlannedStudy) -> list[str]:
    """Those that an answer gets unasked, where it may have something to show in them."""
    entry, splitter = experiment.entries[dataset], experiment.splitters[dataset][study.splits[0]]
    learns = any(cell.arm.transform.learns_weights for cells in study.grids.values() for cell in cells)
    may_show = {
        "worth": True,
        "fading": splitter.is_forecast,
        "parts": learns and (splitter.is_forecast or entry.reads_log() or entry.wanted().exclude != "seen"),
        "windows": splitter.dependence is Dependence.PERIODS,
    }
    return [figure for figure, may in may_show.items() if may]


def _can_draw(kind: FigureKind, study: PlannedStudy) -> bool:
    rules = {grid: [cell.arm.transform for cell in cells] for grid, cells in study.grids.items()}
    cutting = [rule for some in rules.values() for rule in some if "threshold" in rule.settings]
    has_sweep = any(rule.is_searched for rule in cutting) or len({rule.settings["threshold"] for rule in cutting}) > 1
    names = {grid: {rule.name for rule in some} for grid, some in rules.items()}
    return kind.can_draw(names) and (has_sweep or not kind.sweeps)


def _table_kinds(study: PlannedStudy, figures: list[str]) -> list[TableKind]:
    if not study.plan.gives_answer:
        main = TableKind.AUDIT if "wcc_audit" in figures else TableKind.CONTRASTS  # that figure's own numbers
        return [main, TableKind.CURVES] if has_curves(figures) else [main]
    kinds = [TableKind.SCORES, TableKind.LISTS, TableKind.TUNING, TableKind.PAIRS, TableKind.MODELS]
    arms = [arm for block in study.plan.blocks.values() for arm in block.arms]
    kinds += [TableKind.SIGNALS] * any(arm.signals for arm in arms)
    first, *others = [arm.metric.key for arm in arms]
    return [*kinds, TableKind.RATINGS] if first != "rmse" and "rmse" in others else kinds


def _per_user_tables(experiment: Experiment) -> dict[str, list[str]]:
    """For each file that is asked for: the stored ratings, which have the ids, and then the cells."""
    found: dict[str, list[str]] = {}
    for studies in experiment.studies.values():
        for name, study in studies.items():
            cells = (cell for grid in study.grids.values() for cell in grid if experiment.config.studies[name].per_user)
            for dataset, cell in dict.fromkeys((cell.dataset, cell.name) for cell in cells):
                sources = found.setdefault(f"{dataset}.{name}.per-user.csv", [f"{dataset}/work/ratings.arrays"])
                sources.append(f"{dataset}/cells/{cell}.npz")
    return found


def _recipes(experiment: Experiment, answered: list[str]) -> dict[str, tuple[str, str | None]]:
    """For each file, its dataset, and its model unless it is the advice. A lone dataset's is at the top too."""
    recipes: dict[str, tuple[str, str | None]] = {}
    for name in answered:
        first = next(iter(experiment.studies[name][experiment.answering(name)[0]].grids.values()), [])
        recipes[f"{name}/recipe.json"] = name, None
        recipes |= {f"{name}/recipes/{cell.arm.model.name}.json": (name, cell.arm.model.name) for cell in first}
    return recipes | ({"recipe.json": (answered[0], None)} if len(answered) == 1 else {})


def _files_of_titles(experiment: Experiment) -> dict[str, tuple[Path, str, bool]]:
    """Each with its encoding, and whether it is a table of items."""
    found = {}
    for dataset in experiment.datasets:
        origin = experiment.origin(dataset).entry
        if names := experiment.entries[dataset].names or origin.names:
            if not (path := experiment.folder / Path(names).expanduser()).is_file():
                raise RatinglabError(f"The `names` of {dataset!r} are in {names}, which does not exist or is no file.")
            found[dataset] = path, origin.encoding, False
        elif items := experiment.origin(dataset).paths.get("items"):
            found[dataset] = experiment.folder / Path(items).expanduser(), origin.encoding, True
    return found


def _across_parts(experiment: Experiment, study: str) -> tuple[list[str], list[str]]:
    """Those of the tables, and those of the figures."""
    answered = [name for name in experiment.datasets if study in experiment.answering(name)]
    tests = [second_test_part(name) for name in answered if experiment.entries[name].second_test_of in answered]
    planned = [experiment.studies[name][study] for name in answered if not experiment.entries[name].second_test_of]
    if len(planned) < 2:
        return tests, tests
    models = list(dict.fromkeys(part for one in planned for part in _model_parts(one)))
    blocks = [block for one in planned for block in one.plan.blocks.values()]
    rules = {arm.transform.name for block in blocks for arm in block.arms if arm.transform.name != block.reference}
    of_rules = [rule for rule in (LEARNED, WCC) if rule in rules]
    applies = {
        EFFECTS: rules & {LEARNED, *PAPERS_RULES},
        PARTS: LEARNED in rules,
        PAPERS: rules & {*PAPERS_RULES},
        SIMPLE_LISTS: any(arm.model.is_baseline for block in blocks for arm in block.arms),
        SPLITS: any(len(one.splits) > 1 for one in planned),
    }
    findings = [part for part, does in applies.items() if does]
    return [*models, "ranks", "ranges", SCORES, PROTOCOLS, RIVALS, *findings, *tests], [
        *models,
        "ranges",
        *of_rules,
        *tests,
    ]


def _model_parts(study: PlannedStudy) -> list[str]:
    """As in judging, the first arm's metric decides, RMSE may come second, and a lone baseline is set aside."""
    arms = [arm for block in study.plan.blocks.values() for arm in block.arms]
    rules = Counter(arm.model.name for arm in arms)
    return [
        model_part(arm.model.name, arm.metric.key == arms[0].metric.key)
        for arm in arms
        if arm.metric.key in (arms[0].metric.key, "rmse") and (rules[arm.model.name] > 1 or not arm.model.is_baseline)
    ]
