from ratinglab.csv_files import write_csv
from ratinglab.data.dataset import load
from ratinglab.data.describe import describe
from ratinglab.files import write_json
from ratinglab.steps.job import Job


def main(job: Job) -> None:
    summary = describe(load(job.input[0]))
    write_json(job.output[0], summary)
    rows = [("users_by_range", label, total) for label, total in summary["ranges"].items()]
    rows += [("ratings_by_vote", label, total) for label, total in summary["votes"].items()]
    for name, key in (("items_by_mean", "item_means"), ("items_by_deviation", "item_deviations")):
        edges, totals = summary[key]["edges"], summary[key]["totals"]
        rows += [(name, f"{edges[k]:g} to {edges[k + 1]:g}", total) for k, total in enumerate(totals)]
    columns = ("distribution", "bin", "count")
    write_csv(job.output[1], columns, (dict(zip(columns, row, strict=True)) for row in rows))
