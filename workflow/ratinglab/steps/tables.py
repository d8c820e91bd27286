from ratinglab.files import write_text
from ratinglab.report.run_results import RunResults
from ratinglab.report.table_formats import WRITERS
from ratinglab.report.tables import claims_table, study_tables
from ratinglab.steps.job import Job


def main(job: Job) -> None:
    results = RunResults.declared(job.folder / job.settings["root"], job.input)
    tables = {name: table for data in results.datasets for name, _, table in study_tables(data)}
    tables["claims"] = claims_table(results)
    for path in job.output:
        write_text(path, WRITERS[path.suffix[1:]](tables[path.stem]))
