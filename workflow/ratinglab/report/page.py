"""report.html: one file that needs no network."""

import base64
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from ratinglab.data.options import ReadOptions
from ratinglab.report.answer import answer_for, commands
from ratinglab.report.captions import CAPTIONS
from ratinglab.report.caveats import dataset_caveats, run_caveats
from ratinglab.report.run_results import DatasetResults, RunResults
from ratinglab.report.summary_text import summary_lines
from ratinglab.report.tables import claims_table, study_tables

_MAIN_CLAIMS = {
    "W4": "The first paper says that dropping ratings below each user's mean (WCC) makes predictions more accurate.",
    "B1": "The second paper says that reducing votes to positive and non-positive (P/N) makes lists more precise.",
}


def render(run: RunResults, figures: list[Path]) -> str:
    environment = Environment(
        loader=PackageLoader("ratinglab.report", ""), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return environment.get_template("page.html").render(
        datasets=[_section(data, [path for path in figures if path.parts[-3] == data.name]) for data in run.datasets],
        claim_summaries=list(_claims_in_words(run)),
        claims=claims_table(run),
        measures=run.claims.drop_duplicates(["claim", "measure"]).groupby("claim", sort=False)["measure"].first(),
        caveats=list(run_caveats(run)),
        manifest=run.manifest,
        config=yaml.safe_dump(run.config, sort_keys=False, allow_unicode=True, default_flow_style=None),
    )


def _section(data: DatasetResults, figures: list[Path]) -> dict[str, Any]:
    return {
        "title": data.title,
        "entry": data.entry,
        "answer": answer_for(data.comparisons[0]) if data.comparisons else None,
        "commands": list(map(shlex.join, _commands(data))),
        "facts": list(summary_lines(data.summary)),
        "warnings": [warning for reading in data.summary["readings"] for warning in reading["warnings"]],
        "figures": [(*CAPTIONS[path.stem], base64.b64encode(path.read_bytes()).decode()) for path in figures],
        "tables": [(kind == "contrasts", table) for _, kind, table in study_tables(data) if table.rows],
        "caveats": list(dataset_caveats(data)),
    }


def _commands(data: DatasetResults) -> list[list[str]]:
    if not data.comparisons:
        return []
    reading = ReadOptions(**{key: data.origin[key] for key in ReadOptions.model_fields if key in data.origin})
    recipe = Path(data.run.config["results"], data.name, "recipe.json")
    return commands(data.comparisons[0].recipe, str(recipe), data.origin.get("path") or "RATINGS_FILE", reading)


def _claims_in_words(run: RunResults) -> Iterator[str]:
    titles = {data.name: data.title for data in run.datasets}
    for (dataset, split, main), rows in run.claims[run.claims["claim"].isin(_MAIN_CLAIMS)].groupby(
        ["dataset", "split", "claim"], sort=False
    ):
        where = "the paper's own data" if rows["papers_own_dataset"].all() else "other data than the paper's"
        verdicts = " and ".join(f"{row.verdict} under the {row.protocol} protocol" for row in rows.itertuples())
        same = run.claims[(run.claims["dataset"] == dataset) & (run.claims["split"] == split)]
        others = same[same["claim"].str.startswith(main[0]) & (same["claim"] != main)]
        held = others.groupby("claim")["verdict"].agg(lambda found: (found == "supported").all())
        yield (
            f"{_MAIN_CLAIMS[main]} On {titles[dataset]}, {where}, with the {split} split, this is {verdicts}. "
            f"Of its other claims, these are supported throughout: {', '.join(held[held].index) or 'none'}."
        )
