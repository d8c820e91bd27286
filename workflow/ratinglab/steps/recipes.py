from ratinglab.files import json_text, read_json
from ratinglab.pipeline.receipts import write_announced
from ratinglab.schema import from_plain
from ratinglab.steps.job import Job
from ratinglab.study.comparison import JudgedStudy


def main(job: Job) -> None:
    comparisons = [from_plain(JudgedStudy, read_json(path)[0]) for path in job.input]
    for path, (place, model) in zip(job.output, job.settings["recipes"], strict=True):
        recipe = comparisons[place].recipes_by_model.get(model, comparisons[place].recipe)
        write_announced(path, json_text(recipe.model_dump(mode="json")))
