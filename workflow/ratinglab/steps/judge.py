import json

from ratinglab.csv_files import write_csv
from ratinglab.files import read_json, write_json, write_text
from ratinglab.papers.rows import paper_claims
from ratinglab.schema import as_plain
from ratinglab.steps.job import Job
from ratinglab.study import tables
from ratinglab.study.contrasts import StudyOutline
from ratinglab.study.judge import judge
from ratinglab.study.recipe import StoredSplit
from ratinglab.study.results import CellResult


def main(job: Job) -> None:
    settings, summary = job.settings, read_json(job.input[0])
    results = [CellResult.load(path) for path in job.input[1:]]
    studies = {outline["name"]: StudyOutline(**outline).filled(results) for outline in settings["studies"]}
    verdicts_file, breakdown_file, tuning_file, trials_file, comparisons_file, claims_file = job.output
    write_csv(
        verdicts_file, tables.VERDICT_COLUMNS, (row for one in studies.values() for row in tables.verdict_rows(one))
    )
    write_csv(
        breakdown_file,
        tables.BREAKDOWN_COLUMNS,
        (row for one in studies.values() for row in tables.breakdown_rows(one)),
    )
    write_csv(tuning_file, tables.CHOICE_COLUMNS, tables.choice_rows(results))
    write_csv(trials_file, tables.TRIAL_COLUMNS, tables.trial_rows(results))
    comparisons = [
        judge(studies[name], settings["dataset"], split, summary).read_with(
            settings["reading"], StoredSplit(**settings["splits"][split])
        )
        for name, split in settings["answers"]
    ]
    write_json(comparisons_file, list(map(as_plain, comparisons)))
    claims = [
        row
        for name, paper in settings["claims"].items()
        for row in paper_claims(studies[name], paper, settings["dataset"], settings["paper"] == paper, summary)
    ]
    write_text(claims_file, json.dumps(claims))
