"""The data: how it was read, and what is in it."""

from typing import Any

from ratinglab.data.log import ONE_KIND
from ratinglab.report.blocks import Block, Collapsed, Facts, Paragraph, Picture, Span, TableBlock
from ratinglab.report.captions import captioned
from ratinglab.report.registry import DATA_FIGURES
from ratinglab.report.table import Row, Table, number
from ratinglab.report.terminal import is_log, summary_lines


def data_blocks(
    name: str, summary: dict[str, Any], pictures: dict[str, Picture], how_to_set_like: list[Span]
) -> list[Block]:
    warnings = [Paragraph(warning, "warning") for reading in summary["readings"] for warning in reading["warnings"]]
    if is_log(summary):  # the sums of a pair's events are no scale, and have no threshold
        facts = [line for line in summary_lines(summary) if line[0] != "Pair sums"]
        return [Facts(facts), *warnings, *_first_rows(name, summary)]
    figures = [captioned(name, figure, pictures[figure]) for figure in DATA_FIGURES if figure in pictures]
    return [
        Facts(list(summary_lines(summary))),
        *warnings,
        *(
            []
            if summary["scale"]["like"] is None
            else [Paragraph([_like_threshold(summary["scale"]), " ", *how_to_set_like])]
        ),
        *_first_rows(name, summary),
        Collapsed("The data in figures", figures),
    ]


def _like_threshold(scale: dict[str, Any]) -> str:
    if scale["counts"]:
        return f"The like threshold is {scale['like']:g}, as you gave it."
    return (
        f"The like threshold is {scale['like']:g}. Rules with a fixed threshold cut there, and unless you ask "
        "otherwise a test item is relevant from there up. Unless it is set, it is a default: three quarters of the "
        "way up the scale."
    )


def _first_rows(name: str, summary: dict[str, Any]) -> list[Block]:
    rows: list[Row] = [
        {"User": row["user"], "Item": row["item"], **_what(row, summary), "Time": row["time"] or ""}
        for reading in summary["readings"][:1]
        for row in reading.get("sample", [])
    ]
    return [TableBlock(f"{name}_first-rows", Table("The first rows, as they were read.", rows))] if rows else []


def _what(row: dict[str, Any], summary: dict[str, Any]) -> Row:
    if "event" not in row:
        return {"Count" if summary["scale"]["counts"] else "Rating": number(row["value"], ".10g")}
    return {"Event": "" if row["event"] == ONE_KIND else row["event"], "Amount": number(row.get("amount"), ".10g")}
