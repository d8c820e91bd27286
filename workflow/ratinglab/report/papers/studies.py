"""A study that gives no answer, such as a paper's experiment: its figures, and its numbers folded away."""

from ratinglab.report.blocks import Block, Collapsed, Picture, Section, TableBlock
from ratinglab.report.captions import captioned
from ratinglab.report.papers.study_tables import study_table
from ratinglab.report.registry import FIGURES, TableKind, has_curves, table_name
from ratinglab.report.run_results import DatasetResults


def study_section(data: DatasetResults, study: str, kind: TableKind, pictures: dict[str, Picture]) -> Section:
    figures = {name: captioned(data.name, name, picture) for name, picture in pictures.items()}
    details = [figure for name, figure in figures.items() if FIGURES[name].detail]
    blocks: list[Block] = [figure for figure in figures.values() if figure not in details]
    kinds = [kind, TableKind.CURVES] if has_curves(data.studies[study].get("figures", [])) else [kind]
    tables = {table_name(data.name, study, one): study_table(data, study, one) for one in kinds}
    numbers = [TableBlock(name, table) for name, table in tables.items() if table.rows]
    if details:
        blocks.append(Collapsed(f"In detail: {'; '.join(figure.heading for figure in details)}", details))
    blocks += [Collapsed("The numbers", numbers)] if blocks else numbers
    return Section(f"study_{data.name}_{study}", data.studies[study].get("title") or study, blocks)
