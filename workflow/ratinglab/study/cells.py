"""From a study's plan to its cells on one dataset, and from their results back to the study."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from ratinglab.errors import RatinglabError
from ratinglab.evaluation.trial import Scoring
from ratinglab.study.cell import Cell
from ratinglab.study.groups import StudyOutline
from ratinglab.study.plan import Block, StudyPlan, cell_name


@dataclass(frozen=True)
class Judging:
    """The keys of a config that say how every study is scored and judged."""

    candidates: str = "catalogue"
    scored_users: int | None = None
    delta: float = 0.01


def cells_of(plan: StudyPlan, block: Block, dataset: str, split: str, judging: Judging) -> list[Cell]:
    scoring = Scoring(plan.top, judging.candidates, judging.scored_users, plan.more, for_recipe=plan.gives_answer)
    cells = [
        Cell(dataset, split, cell_name(split, arm, plan.is_comparison), arm, scoring, may_skip=plan.is_comparison)
        for arm in block.arms
    ]
    by_arm = {(cell.arm.transform.name, cell.arm.model.name): cell for cell in cells}

    def linked(arm: tuple[str, str]) -> Cell:
        leader = linked(block.leaders[arm]) if arm in block.leaders else None
        return replace(by_arm[arm], leader=leader, leads=arm in block.leaders.values())

    return list(map(linked, by_arm)) if block.leaders else cells


def leaders_first(cells: Iterable[Cell]) -> list[Cell]:
    def depth(cell: Cell) -> int:
        return 1 + depth(cell.leader) if cell.leader else 0

    return sorted(cells, key=depth)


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
        leader=other.leader and cell.leader,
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
    )
