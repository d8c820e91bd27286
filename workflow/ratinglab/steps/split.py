from ratinglab.data.arrays import save_arrays
from ratinglab.data.dataset import load
from ratinglab.data.splits import Draw, split
from ratinglab.steps.job import Job, run


def main(job: Job) -> None:
    dataset, settings = load(job.input[0]), job.settings
    draws = [Draw(settings["seed"], repeat, settings["moment"]) for repeat in range(settings["repeats"])]
    save_arrays(job.output[0], {}, {str(draw.repeat): split(dataset, settings["split"], draw) for draw in draws})


if __name__ == "__main__":
    run(main)
