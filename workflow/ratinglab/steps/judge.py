import json

from ratinglab.evaluation.results import LABELS, CellResult, spell_settings
from ratinglab.files import read_json, write_text
from ratinglab.report import breakdown, verdicts
from ratinglab.report.claims import first_paper, second_paper
from ratinglab.report.claims.finding import claim_rows
from ratinglab.report.csv_files import write_csv
from ratinglab.report.study import Study
from ratinglab.steps.job import Job, run

_PAPERS = {"first-paper": first_paper, "second-paper": second_paper}


def main(job: Job) -> None:
    settings, summary = job.settings, read_json(job.input[0])
    results = [CellResult(path) for path in job.input[1:]]
    studies = [Study.of(name, declared, results, settings["delta"]) for name, declared in settings["studies"].items()]
    write_csv(job.output[0], verdicts.COLUMNS, (row for study in studies for row in verdicts.verdict_rows(study)))
    write_csv(job.output[1], breakdown.COLUMNS, (row for study in studies for row in breakdown.breakdown_rows(study)))
    tuning = (
        result.labels()
        | {
            "repeat": k,
            "chosen": spell_settings(repeat["chosen"]),
            "on_edge": bool(repeat["overall"]["fair"]["on_edge"]),
        }
        for result in results
        for k, repeat in enumerate(result.repeats)
        if repeat["chosen"]
    )
    write_csv(job.output[2], (*LABELS, "repeat", "chosen", "on_edge"), tuning)

    claims: list[dict[str, object]] = []
    for study in studies:
        if not (name := settings["studies"][study.name]["claims"]):
            continue
        own_cells = [cell for cell in study.cells() if cell.cell["dataset"] == settings["dataset"]]
        shared = {"dataset": settings["dataset"], "papers_own_dataset": settings["paper"] == name}
        for split in dict.fromkeys(cell.cell["split"] for cell in own_cells):
            cells = [cell for cell in own_cells if cell.cell["split"] == split]
            for protocol in study.protocols:
                readings = _PAPERS[name].readings(study, cells, protocol, summary)
                claims += claim_rows(_PAPERS[name].CLAIMS, readings, shared | {"split": split, "protocol": protocol})
    write_text(job.output[3], json.dumps(claims))


if __name__ == "__main__":
    run(main)
