from dataclasses import replace

import numpy as np

from ratinglab.data import derive
from ratinglab.data.dataset import Dataset, load, save
from ratinglab.data.sampling import generator
from ratinglab.errors import RatinglabError
from ratinglab.steps.job import Job, run
from ratinglab.transforms import reach_own_mean


def main(job: Job) -> None:
    dataset, how = load(job.input[0]), job.settings["derive"]
    if how["core"]:
        dataset = _keep(dataset, derive.core(dataset.ratings(), how["core"]), f"The {how['core']}-core")
    if thin := how["thin"]:
        ratings, rng = dataset.ratings(), generator(job.settings["seed"], "thin")
        if thin["density"]:
            dataset = _keep(dataset, derive.thin_to_density(ratings, thin["density"], rng), "Thinning")
        else:
            dataset = _keep(dataset, derive.thin(ratings, thin["per_user"], thin["per_item"], rng), "Thinning")
    if how["leak"]:  # the audit's labelled leak: the users' means include ratings that will be test rows
        dataset = _keep(dataset, reach_own_mean(dataset.ratings()), "WCC")
    save(replace(dataset, readings=[]), job.output[0])


def _keep(dataset: Dataset, pairs: np.ndarray, what: str) -> Dataset:
    if not pairs.any():
        raise RatinglabError(f"{what} leaves none of the {len(pairs):,} ratings.")
    return dataset.select(dataset.for_events(pairs))


if __name__ == "__main__":
    run(main)
