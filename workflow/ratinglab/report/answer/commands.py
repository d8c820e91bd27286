"""The commands that apply an answer."""

from ratinglab.data.options import ReadOptions
from ratinglab.study.recipe import RecipeFile


def commands(
    recipe: RecipeFile, recipe_path: str, file: str, reading: ReadOptions, sources: dict[str, str] | None = None
) -> list[list[str]]:
    """The words of two commands: one writes lists, and one the weights for a model of the user's own.

    `sources` replaces the recipe's own `file.py:name`, for commands that are to run in another folder.
    """
    file, recipe_path, flags, rule, model = _words(recipe, recipe_path, file, reading, sources)
    return [
        ["ratinglab", "recommend", file, *flags, "--recipe", recipe_path, *rule, *model, "-o", "recommendations.csv"],
        ["ratinglab", "apply", recipe_path, file, *flags, *rule, "-o", "weights.csv"],
    ]


def shipping_commands(recipe: RecipeFile, recipe_path: str, file: str, reading: ReadOptions) -> list[list[str]]:
    """One saves a recommender, and one writes its lists. There are none for a model that may not be saved."""
    if not can_be_saved(recipe):
        return []
    file, recipe_path, flags, rule, _ = _words(recipe, recipe_path, file, reading, None)
    return [
        ["ratinglab", "train", file, *flags, "--recipe", recipe_path, *rule, "-o", "model.npz"],
        ["ratinglab", "recommend", file, *flags, "--trained", "model.npz", *rule, "-o", "recommendations.csv"],
    ]


def can_be_saved(recipe: RecipeFile) -> bool:
    """For certain. A user's own model may or may not offer what that takes."""
    return recipe.model.source is None and recipe.reads != "ratings"


def _words(
    recipe: RecipeFile, recipe_path: str, file: str, reading: ReadOptions, sources: dict[str, str] | None
) -> tuple[str, str, list[str], list[str], list[str]]:
    """The two paths, the reading options, and the options that name the user's own rule and model."""
    file, recipe_path = (f"./{path}" if path.startswith("-") else path for path in (file, recipe_path))
    flags = reading.model_copy(update={"scale": None, "like": None, "signal": None, "test_member": None}).as_flags()
    rule, model = (
        [f"--{kind}", (sources or {}).get(part.source, part.source)] if part.source else []
        for kind, part in (("transform", recipe.transform), ("model", recipe.model))
    )
    return file, recipe_path, flags, rule, model
