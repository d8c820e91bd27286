from ratinglab.data.dataset import load
from ratinglab.files import write_text
from ratinglab.report.csv_files import write_csv
from ratinglab.report.methods import methods_paragraph
from ratinglab.report.papers.claims_tables import claims_table
from ratinglab.report.papers.study_tables import study_table
from ratinglab.report.references import bibtex
from ratinglab.report.run_results import RunResults
from ratinglab.report.table_formats import WRITERS
from ratinglab.report.table_names import REFERENCES, TableKind, methods_name, table_name
from ratinglab.steps.job import Job
from ratinglab.study.per_user import COLUMNS, per_user_rows
from ratinglab.study.results import CellResult


def main(job: Job) -> None:
    results = RunResults.declared(job.folder / job.settings["root"], job.input)
    datasets, version = {data.name: data for data in results.datasets}, results.manifest["code"]["version"]
    tables = {"claims": claims_table(results)}
    cited = (key for data in results.datasets for key in (data.origin | data.entry).get("cite", []))
    texts = {REFERENCES: bibtex(version, cited, results.models)}
    for dataset, study, kind in job.settings["tables"]:
        data = datasets[dataset]
        tables[table_name(dataset, study, TableKind(kind))] = study_table(data, study, TableKind(kind))
        if kind == TableKind.MODELS:
            methods = methods_paragraph(data.title, data.comparison_of(study), data.facts(study), version)
            texts[methods_name(dataset, study)] = methods
    for path in job.output:
        if path.name in job.settings["per_user"]:
            ratings, *cells = map(results.locate, job.settings["per_user"][path.name])
            write_csv(path, COLUMNS, per_user_rows(map(CellResult.load, cells), load(ratings).user_ids))
        else:
            write_text(path, texts.get(path.name) or WRITERS[path.suffix[1:]](tables[path.stem].labelled(path.stem)))
