from pathlib import Path

from ratinglab.data.titles import read_titles
from ratinglab.files import write_text
from ratinglab.pipeline.receipts import write_announced
from ratinglab.report.findings import findings
from ratinglab.report.page import Exhibits, render
from ratinglab.report.run_results import RunResults
from ratinglab.report.table_names import TableKind
from ratinglab.steps.job import Job


def main(job: Job) -> None:
    results = RunResults.declared(job.folder / job.settings["root"], job.input)
    tables = [(dataset, study, TableKind(kind)) for dataset, study, kind in job.settings["tables"]]
    readings = {data.name: data.summary["readings"] for data in results.datasets}
    titles = {
        name: read_titles(job.folder / Path(file["path"]).expanduser(), readings[name], file["encoding"])
        for name, file in job.settings["titles"].items()
    }
    page, summary = job.output
    write_text(page, render(results, Exhibits(job.settings["figures"], tables, job.settings["across"], titles)))
    write_announced(summary, findings(results))
