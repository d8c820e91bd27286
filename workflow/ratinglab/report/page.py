"""report.html: one file that needs no network."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, PackageLoader, StrictUndefined

from ratinglab.report.answer import answer_for
from ratinglab.report.captions import CAPTIONS
from ratinglab.report.caveats import dataset_caveats, run_caveats
from ratinglab.report.run_results import DatasetResults, RunResults
from ratinglab.report.summary_text import summary_lines
from ratinglab.report.tables import claims_table, study_tables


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
        "answer": answer_for(data),
        "facts": list(summary_lines(data.summary)),
        "warnings": [warning for reading in data.summary["readings"] for warning in reading["warnings"]],
        "figures": [(*CAPTIONS[path.stem], base64.b64encode(path.read_bytes()).decode()) for path in figures],
        "tables": [(kind == "contrasts", table) for _, kind, table in study_tables(data) if table.rows],
        "caveats": list(dataset_caveats(data)),
    }


def _claims_in_words(run: RunResults) -> Iterator[str]:
    titles = {data.name: data.title for data in run.datasets}
    claims = run.claims.assign(letter=run.claims["claim"].astype(str).str[0])
    for (dataset, letter, split), rows in claims.groupby(["dataset", "letter", "split"], sort=False):
        paper = {"W": "first paper (WCC)", "B": "second paper (positive and non-positive votes)"}[letter]
        data = "its own dataset" if rows["papers_own_dataset"].all() else "not its own dataset"
        sentences = [f"The {paper}, on {titles[dataset]} ({data}; {split} split)."]
        for protocol, judged in rows[rows["verdict"] != "described"].groupby("protocol", sort=False):
            parts = [f"{', '.join(same['claim'])} {verdict}" for verdict, same in judged.groupby("verdict", sort=False)]
            sentences.append(f"Under the {protocol} protocol: {'; '.join(parts)}.")
        yield " ".join(sentences)
