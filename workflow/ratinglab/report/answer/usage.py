"""How to apply a recipe, from a shell or from Python."""

import shlex
from pathlib import Path
from typing import Any

from ratinglab.data.options import ReadOptions
from ratinglab.report.answer.advice import recipe_download, recipes_by_model
from ratinglab.report.answer.commands import commands
from ratinglab.report.blocks import Block, Code, Command, Listing, Paragraph, Span, Term
from ratinglab.study.comparison import JudgedStudy


def folder_in_words(results: str) -> str:
    """The folder to which a config's paths are relative."""
    if Path(results) == Path():
        return "the folder that holds this report"
    return f"the folder where the workflow ran, from which this report is {Path(results, 'report.html')}"


def shell_usage(comparison: JudgedStudy, origin: dict[str, Any], results: str) -> list[Block]:
    """`origin` is the catalogue entry that names the file."""
    if not origin.get("path"):
        own: list[Span] = [
            "This data came with ratinglab or was downloaded, so there is no file of yours to apply the recipe to, and "
            "other data may have another answer. To get yours, give your ratings file to ",
            Code("ratinglab compare"),
            ".",
        ]
        return [_recipe(comparison), Paragraph(own), *recipes_by_model(comparison)]
    reading = ReadOptions(**{key: origin[key] for key in ReadOptions.model_fields if key in origin})
    recipe = str(Path(results, comparison.dataset, "recipe.json"))
    lists, weights = commands(comparison.recipe, recipe, str(Path(origin["path"]).expanduser()), reading)
    return [
        _recipe(comparison),
        Paragraph(f"Run these in {folder_in_words(results)}. To write a list for each user:"),
        Command(list(map(shlex.quote, lists))),
        Paragraph("Or to write the weights, for a model of your own:"),
        Command(list(map(shlex.quote, weights))),
        *recipes_by_model(comparison),
    ]


def python_usage(comparison: JudgedStudy) -> list[Block]:
    recipe = comparison.recipe
    own = {kind: part for kind, part in (("transform", recipe.transform), ("model", recipe.model)) if part.source}
    given = "".join(f", {kind}=my_{kind}" for kind in own)
    code = (
        f'import ratinglab\n\nrecipe = ratinglab.Recipe.load("recipe.json"{given})\n'
        "lists = recipe.recommend(ratings, top=10)\nweights = recipe.weights(ratings)  # for a model of your own"
    )
    lead: list[Span] = [
        "Save it, and run this in the same folder, with the ",
        Code("ratings"),
        " and any reading options that you gave to ",
        Code("compare"),
        ".",
    ]
    for kind, part in own.items():
        lead += [" ", Code(f"my_{kind}"), f" is your {part.name}."]
    return [
        _recipe(comparison),
        Paragraph(lead),
        Listing("Python that applies the recipe", code),
        *recipes_by_model(comparison),
    ]


def _recipe(comparison: JudgedStudy) -> Paragraph:
    holds = " holds the rule, the model and the settings that were tested: "
    return Paragraph(["The ", Term("recipe"), holds, recipe_download(comparison.recipe)])
