from ratinglab.files import write_text
from ratinglab.report.csv_files import write_csv
from ratinglab.report.run_results import RunResults
from ratinglab.report.table_formats import latex, markdown
from ratinglab.report.tables import claims_table, study_tables
from ratinglab.steps.job import Job


def main(job: Job) -> None:
    results = RunResults.declared(job.folder / job.settings["root"], job.input)
    tables = {name: table for data in results.datasets for name, _, table in study_tables(data)}
    tables["claims"] = claims_table(results)
    for path in job.output:
        table = tables[path.stem]
        if path.suffix == ".csv":
            write_csv(path, table.columns or ["No rows"], table.rows)
        else:
            write_text(path, markdown(table) if path.suffix == ".md" else latex(table))
