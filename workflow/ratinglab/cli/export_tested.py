"""export --recipe: one of the folds that `compare` tested, with the weights that it had there."""

from dataclasses import dataclass

from ratinglab.data.dataset import Dataset
from ratinglab.data.derive import k_core
from ratinglab.data.folds import Fold
from ratinglab.data.history import History
from ratinglab.data.holdout import Holdout
from ratinglab.data.ratings import Bools, Ratings
from ratinglab.data.target import Target
from ratinglab.errors import RatinglabError
from ratinglab.models.base import Context
from ratinglab.recommender.weighing import Weighing
from ratinglab.study import applying
from ratinglab.study.recipe import RecipeFile
from ratinglab.transforms.base import Transform
from ratinglab.transforms.weights import Reads, model_input


@dataclass(frozen=True)
class TestedFold:
    recipe: RecipeFile  # with this fold's settings
    rule: Transform
    dataset: Dataset
    fold: Fold
    target: Target

    @classmethod
    def of(
        cls, recipe: RecipeFile, dataset: Dataset, repeat: int | None, transform: str | None, split: str | None
    ) -> "TestedFold":
        """By default the last, from which the recipe has its numbers."""
        if recipe.split is None or not recipe.folds:
            raise RatinglabError("This recipe does not say how it was tested. Run `compare` again for one that does.")
        count = len(recipe.folds)
        if (index := count - 1 if repeat is None else repeat) >= count:
            raise RatinglabError(f"The recipe was tested on {count} folds, so --repeat is at most {count - 1}.")
        splitter, tested = applying.splitter_of(recipe.split, split), recipe.folds[index]
        if splitter.uses_test_file and dataset.held_out is None:
            raise RatinglabError("The recipe was tested on a test file. Name it again with --test.")
        dataset = k_core(dataset, recipe.split.core) if recipe.split.core else dataset
        whole = splitter.split(dataset, recipe.seed, recipe.split.repeats, Target(tuple(recipe.target), recipe.exclude))
        if [len(dataset.ratings(fold.train)) for fold in whole.folds] != [one.training_rows for one in recipe.folds]:
            raise RatinglabError(
                "This is not the data that the recipe was tested on: its folds have other sizes. Give the file that "
                "`compare` read. For the weights of later data, use `apply`."
            )
        settings = {
            "transform": recipe.transform.model_copy(update={"settings": tested.of_transform}),
            "model": recipe.model.model_copy(update={"settings": tested.of_model}),
        }
        own = recipe.model_copy(update=settings | {"repeat": index})
        return cls(own, applying.rule_of(own, transform), dataset, whole.folds[index], whole.target)

    def weighed(self, history: History) -> tuple[Ratings, Bools]:
        """What the model read, and which of those rows are likes."""
        training, reads = self.rule.training(history, self._context().rng("transform")), Reads(self.recipe.reads)
        rows = model_input(training, reads)
        return _as_spelled(rows), training.likes() if reads is Reads.RATINGS else rows.values > 0

    def query(self) -> Ratings:
        """The weights with which the model was asked for the test's lists."""
        holdout, context = Holdout.of(self.dataset, self.fold, self.target), self._context()
        if not self.rule.has_own_query() and self.recipe.serve != "live":
            return self.weighed(holdout.past)[0]
        training = self.rule.training(holdout.past, context.rng("transform"))
        weighing = Weighing.of(self.rule, Reads(self.recipe.reads), holdout.past, training)
        return _as_spelled(weighing.query(holdout.history, context.rng("query")))

    def in_words(self) -> str:
        recipe = self.recipe
        settings = "".join(f", {key}={value}" for key, value in recipe.model.settings.items())
        return (
            f"This is --repeat {recipe.repeat} of the {len(recipe.folds)} folds that were tested, counted from 0. "
            f"Its model was {recipe.model.name}{settings}."
        )

    def _context(self) -> Context:
        return Context(self.dataset.item_ids, self.recipe.seed, self.fold.index)


def _as_spelled(rows: Ratings) -> Ratings:
    """In float64, with only the digits that a float32 has."""
    return rows.with_values(rows.values.astype(str))
