import json
from collections.abc import Iterator
from typing import Any

from ratinglab.files import read_json, write_json, write_text
from ratinglab.papers import first_paper, second_paper
from ratinglab.papers.finding import claim_rows
from ratinglab.report.csv_files import write_csv
from ratinglab.schema import as_plain
from ratinglab.steps.job import Job
from ratinglab.study import breakdown, search_tables, verdicts
from ratinglab.study.groups import StudyOutline, StudyResults
from ratinglab.study.judge import judge
from ratinglab.study.recipe import StoredSplit
from ratinglab.study.results import CellResult

_PAPERS = {"first-paper": first_paper, "second-paper": second_paper}


def main(job: Job) -> None:
    settings, summary = job.settings, read_json(job.input[0])
    results = [CellResult.load(path) for path in job.input[1:]]
    studies = {outline["name"]: StudyOutline(**outline).filled(results) for outline in settings["studies"]}
    verdicts_file, breakdown_file, tuning_file, trials_file, comparisons_file, claims_file = job.output
    write_csv(verdicts_file, verdicts.COLUMNS, (row for one in studies.values() for row in verdicts.verdict_rows(one)))
    write_csv(
        breakdown_file, breakdown.COLUMNS, (row for one in studies.values() for row in breakdown.breakdown_rows(one))
    )
    write_csv(tuning_file, search_tables.CHOICE_COLUMNS, search_tables.choice_rows(results))
    write_csv(trials_file, search_tables.TRIAL_COLUMNS, search_tables.trial_rows(results))
    comparisons = [
        judge(studies[name], settings["dataset"], split, summary).read_with(
            settings["reading"], StoredSplit(**settings["splits"][split])
        )
        for name, split in settings["answers"]
    ]
    write_json(comparisons_file, list(map(as_plain, comparisons)))
    claims = [
        row for name, paper in settings["claims"].items() for row in _claims(studies[name], paper, settings, summary)
    ]
    write_text(claims_file, json.dumps(claims))


def _claims(
    study: StudyResults, paper: str, settings: dict[str, Any], summary: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    own_cells = [cell for cell in study.cells() if cell.info.dataset == settings["dataset"]]
    shared = {"dataset": settings["dataset"], "papers_own_dataset": settings["paper"] == paper}
    for split in dict.fromkeys(cell.info.split for cell in own_cells):
        cells = [cell for cell in own_cells if cell.info.split == split]
        for protocol in study.protocols:
            readings = _PAPERS[paper].readings(study, cells, protocol, summary)
            for row in claim_rows(_PAPERS[paper].CLAIMS, readings, protocol):
                yield shared | {"split": split} | row
