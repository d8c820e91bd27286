"""Loading a recommender. The machinery for a user's own code is imported only if its file asks for that."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ratinglab.errors import RatinglabError
from ratinglab.models.scorers.base import Arrays, Scorer
from ratinglab.recommender.trained import OwnCode, Plain, Trained
from ratinglab.transforms.base import Transform


def load_trained(path: Path, transform: Any, model: Any, warn: Callable[[str], None]) -> Trained:
    def rule(recipe: Plain) -> Transform:
        from ratinglab.study.shipping import own_rule

        return own_rule(recipe, transform, warn)

    def scorer(recipe: Plain, arrays: Arrays) -> Scorer:
        from ratinglab.study.shipping import own_scorer

        return own_scorer(recipe, arrays, model, warn)

    trained = Trained.load(path, OwnCode(rule, scorer))
    for kind, named in (("transform", transform), ("model", model)):
        stored = trained.recipe[kind]  # a program may offer its own object to any file
        if isinstance(named, str) and stored["source"] is None and named != stored["name"]:
            raise RatinglabError(f"{path} was trained with the {kind} {stored['name']!r}, so --{kind} cannot be given.")
    return trained
