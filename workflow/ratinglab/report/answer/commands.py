"""The commands that apply an answer."""

from ratinglab.data.options import ReadOptions
from ratinglab.study.recipe import RecipeFile


def commands(
    recipe: RecipeFile, recipe_path: str, file: str, reading: ReadOptions, sources: dict[str, str] | None = None
) -> list[list[str]]:
    """The words of two commands: one writes lists, and one the weights for a model of the user's own.

    `sources` replaces the recipe's own `file.py:name`, for commands that are to run in another folder.
    """
    file, recipe_path = (f"./{path}" if path.startswith("-") else path for path in (file, recipe_path))
    flags = reading.model_copy(update={"scale": None, "like": None, "signal": None, "test_member": None}).as_flags()
    named = {
        kind: [f"--{kind}", (sources or {}).get(part.source, part.source)] if part.source else []
        for kind, part in (("transform", recipe.transform), ("model", recipe.model))
    }
    return [
        [
            "ratinglab",
            "recommend",
            file,
            *flags,
            "--recipe",
            recipe_path,
            *named["transform"],
            *named["model"],
            "-o",
            "recommendations.csv",
        ],
        ["ratinglab", "apply", recipe_path, file, *flags, *named["transform"], "-o", "weights.csv"],
    ]
