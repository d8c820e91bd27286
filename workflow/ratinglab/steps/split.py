from ratinglab.components import Spec
from ratinglab.data.dataset import load
from ratinglab.data.splitters.base import adopt_splitter
from ratinglab.data.target import Target
from ratinglab.schema import from_plain
from ratinglab.steps.job import Job
from ratinglab.user_code import rebuilt


def main(job: Job) -> None:
    splitter = rebuilt(Spec(**job.settings["splitter"]), adopt_splitter, "split", job.folder)
    target = from_plain(Target, job.settings["target"])
    splitter.split(load(job.input[0]), job.settings["seed"], job.settings["repeats"], target).save(job.output[0])
