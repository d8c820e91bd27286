"""The jobs that show a run's results: recipes, figures, tables and the page."""

from typing import TYPE_CHECKING, Any

from ratinglab.code_digest import file_digest
from ratinglab.report.figures.table import DATA_FIGURES, FIGURES
from ratinglab.report.table_names import FORMATS, table_kinds, table_name

if TYPE_CHECKING:
    from ratinglab.pipeline.plan import Plan


def add_presentation(plan: "Plan") -> None:
    experiment, paths = plan.experiment, plan.paths
    _add_recipes(plan)
    figures = [path for dataset in experiment.datasets for path in _add_figures(plan, dataset)]
    inputs = paths.shared("manifest.json", "claims.csv")
    for name in experiment.datasets:
        inputs += paths.of(name, "summary.json", "verdicts.csv", "tuning.csv", "comparisons.json")
        inputs += paths.of(name, "metrics.csv") if name in experiment.cells else []
    inputs += [
        path for name in experiment.cells if name not in experiment.datasets for path in paths.of(name, "summary.json")
    ]
    names = [
        table_name(dataset, study, kind)
        for dataset, studies in experiment.studies.items()
        for study in studies
        for kind in table_kinds(plan.config.studies[study].figures)
    ]
    tables = paths.shared(*(f"tables/{name}.{suffix}" for name in ("claims", *names) for suffix in FORMATS))
    plan.add(("tables",), "Write the tables", inputs, tables, root=paths.root)
    template = file_digest("report/page.html")
    plan.add(
        ("page",), "Write the report", inputs + figures, paths.shared("report.html"), root=paths.root, template=template
    )


def _add_recipes(plan: "Plan") -> None:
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


def _add_figures(plan: "Plan", dataset: str) -> list[str]:
    studies, files = plan.experiment.studies[dataset], []
    of_studies = {
        figure: name
        for name, study in studies.items()
        for figure in plan.config.studies[name].figures
        if FIGURES[figure].can_draw(
            {grid: {cell.arm.transform.name for cell in cells} for grid, cells in study.grids.items()}
        )
    }
    for figure, study in (dict.fromkeys(DATA_FIGURES) | of_studies).items():
        settings: dict[str, Any] = {"figure": figure, "title": plan.experiment.title(dataset), "study": study}
        if study and "metrics.csv" in FIGURES[figure].inputs:
            settings["cells"] = sorted({cell.name for cells in studies[study].grids.values() for cell in cells})
        outputs = plan.paths.of(dataset, f"figures/{figure}.png", f"figures/{figure}.pdf")
        plan.add(
            ("figure", dataset, figure),
            f"Draw {figure} for {dataset}",
            plan.paths.of(dataset, *FIGURES[figure].inputs),
            outputs,
            log=figure,
            sources=(f"ratinglab.report.figures.{figure}",),
            **settings,
        )
        files += outputs
    return files
