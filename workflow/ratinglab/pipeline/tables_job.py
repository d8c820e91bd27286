"""The job that writes what a paper takes away."""

from ratinglab.errors import unknown
from ratinglab.pipeline.job_list import JobList
from ratinglab.report.registry import FORMATS, REFERENCES, TableKind, methods_name, table_name


def add_tables(plan: JobList, inputs: list[str], tables: list[tuple[str, str, TableKind]]) -> None:
    _check_against(plan)
    paths, per_user = plan.paths, _per_user(plan)
    names = ["claims", *(table_name(*table) for table in tables)]
    files = [*(f"{name}.{suffix}" for name in names for suffix in FORMATS), *per_user, REFERENCES]
    files += [methods_name(dataset, study) for dataset, study, kind in tables if kind is TableKind.MODELS]
    sources = dict.fromkeys(source for some in per_user.values() for source in some)
    plan.add(
        ("tables",),
        "Write the tables",
        [*inputs, *paths.shared(*sources)],
        paths.shared(*(f"tables/{file}" for file in files)),
        root=paths.root,
        tables=tables,
        per_user=per_user,
    )


def _check_against(plan: JobList) -> None:
    for name, study in plan.config.studies.items():
        planned = [studies[name] for studies in plan.experiment.studies.values() if name in studies]
        rules = {cell.arm.transform.name for one in planned for cells in one.grids.values() for cell in cells}
        if study.against and planned and study.against not in rules:
            raise unknown("rule in `against`", study.against, sorted(rules))


def _per_user(plan: JobList) -> dict[str, list[str]]:
    """For each file that is asked for: the stored ratings, which have the ids, and then the cells."""
    found: dict[str, list[str]] = {}
    for studies in plan.experiment.studies.values():
        for name, study in studies.items():
            cells = (cell for grid in study.grids.values() for cell in grid if plan.config.studies[name].per_user)
            for dataset, cell in dict.fromkeys((cell.dataset, cell.name) for cell in cells):
                sources = found.setdefault(f"{dataset}.{name}.per-user.csv", [f"{dataset}/work/ratings.arrays"])
                sources.append(f"{dataset}/cells/{cell}.npz")
    return found
