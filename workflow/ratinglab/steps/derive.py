from ratinglab.data import derive
from ratinglab.data.dataset import load, save
from ratinglab.data.sampling import generator
from ratinglab.steps.job import Job


def main(job: Job) -> None:
    dataset, how = load(job.input[0]), job.settings["derive"]
    if how["core"]:
        dataset = derive.k_core(dataset, how["core"])
    if thin := how["thin"]:
        ratings, rng = dataset.ratings(), generator(job.settings["seed"], "thin")
        if thin["density"]:
            dataset = derive.kept(dataset, derive.thin_to_density(ratings, thin["density"], rng), "Thinning")
        else:
            dataset = derive.kept(dataset, derive.thin(ratings, thin["per_user"], thin["per_item"], rng), "Thinning")
    if how["leak"]:  # the audit's labelled leak: the users' means include ratings that will be test rows
        ratings = dataset.ratings()
        dataset = derive.kept(dataset, ratings.reach(ratings.user_means()), "WCC")
    save(dataset, job.output[0])
