"""How to apply a recipe, from a shell or from Python."""

import json
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ratinglab.data.options import ReadOptions
from ratinglab.report.blocks import Block, Code, Collapsed, Command, Download, Listing, Paragraph, Span, Term
from ratinglab.study.comparison import JudgedStudy
from ratinglab.study.recipe import RecipeFile

_IF_BOUND = "If you cannot change your model"


def commands(
    recipe: RecipeFile,
    recipe_path: str,
    file: str,
    reading: ReadOptions,
    items: Path | None = None,
) -> list[list[str]]:
    """The words of two commands: one writes lists, and one the weights for a model of the user's own."""
    file, recipe_path, flags, rule, model = _words(recipe, recipe_path, file, reading)
    ranking = [*_items(items), *_signals(recipe)]
    return [
        [
            "ratinglab",
            "recommend",
            file,
            *flags,
            "--recipe",
            recipe_path,
            *rule,
            *model,
            *ranking,
            "-o",
            "recommendations.csv",
        ],
        ["ratinglab", "apply", recipe_path, file, *flags, *rule, "-o", "weights.csv"],
    ]


def _serving_commands(
    recipe: RecipeFile, recipe_path: str, file: str, reading: ReadOptions, items: Path | None = None
) -> list[list[str]]:
    """One saves a recommender, and one writes its lists. There are none for a model that may not be saved."""
    if not _can_be_saved(recipe):
        return []
    file, recipe_path, flags, rule, _ = _words(recipe, recipe_path, file, reading)
    rule += _signals(recipe)
    return [
        ["ratinglab", "train", file, *flags, "--recipe", recipe_path, *rule, *_items(items), "-o", "model.npz"],
        ["ratinglab", "recommend", file, *flags, "--trained", "model.npz", *rule, "-o", "recommendations.csv"],
    ]


def _items(items: Path | None) -> list[str]:
    return ["--items", f"./{items}" if str(items).startswith("-") else str(items)] if items else []


def _signals(recipe: RecipeFile) -> list[str]:
    return [word for one in recipe.own_signals for word in ("--add-signal", str(one.source))]


def _as_in_config(recipe: RecipeFile, own_code: dict[str, str]) -> RecipeFile:
    """`compare` names the user's code from where it was run, and the page's commands run where the config is."""

    def moved(part: Any) -> Any:
        name = ":" + str(part.source).rpartition(":")[2]
        same = (source for source, digest in own_code.items() if digest == part.digest and source.endswith(name))
        return part.model_copy(update={"source": next(same, part.source)})

    parts = {"transform": moved(recipe.transform), "model": moved(recipe.model)}
    return recipe.model_copy(update=parts | {"own_signals": list(map(moved, recipe.own_signals))})


def _can_be_saved(recipe: RecipeFile) -> bool:
    """For certain. A user's own model may or may not offer what that takes."""
    return recipe.model.source is None and recipe.reads != "ratings"


def _words(
    recipe: RecipeFile, recipe_path: str, file: str, reading: ReadOptions
) -> tuple[str, str, list[str], list[str], list[str]]:
    """The two paths, the reading options, and the options that name the user's own rule and model."""
    file, recipe_path = (f"./{path}" if path.startswith("-") else path for path in (file, recipe_path))
    flags = reading.model_copy(update={"scale": None, "like": None, "signal": None, "test_member": None}).as_flags()
    rule, model = (
        [f"--{kind}", part.source] if part.source else []
        for kind, part in (("transform", recipe.transform), ("model", recipe.model))
    )
    return file, recipe_path, flags, rule, model


@dataclass(frozen=True)
class Usage:
    first: list[Block] = field(default_factory=list)  # for the first screen
    rest: list[Block] = field(default_factory=list)


def folder_in_words(results: str) -> str:
    """The folder to which a config's paths are relative."""
    if Path(results) == Path():
        return "the folder that holds this report"
    return f"the folder where the workflow ran, from which this report is {Path(results, 'report.html')}"


def shell_usage(
    comparison: JudgedStudy,
    origin: dict[str, Any],
    results: str,
    is_stored: bool = True,
    own_code: dict[str, str] | None = None,
) -> Usage:
    """`origin` is the catalogue entry that names the file, and `own_code` the manifest's digests of the user's code.

    A recipe that the run did not store is saved from the page.
    """
    stem = "" if is_stored else f"{comparison.dataset}.{comparison.study}.{comparison.split}."
    recipe, others = _download(comparison.recipe, f"{stem}recipe.json"), _other_recipes(comparison)
    downloads = {model: _download(one, f"{stem}{model}.json") for model, one in others.items()}
    if not origin.get("path"):
        own: list[Span] = [
            "This data came with ratinglab or was downloaded, so there is no file of yours to apply the recipe to, and "
            "other data may have another answer. To get yours, give your file to ",
            Code("ratinglab compare"),
            ".",
        ]
        by_model = [_for_model(model, download) for model, download in downloads.items()]
        return Usage([Paragraph(own)], [_what_a_recipe_is(recipe), Collapsed(_IF_BOUND, by_model)])
    reading = ReadOptions(**{key: origin[key] for key in ReadOptions.model_fields if key in origin})
    items = Path(origin["item_table"]).expanduser() if origin.get("item_table") else None

    def commands_for(one: RecipeFile, download: Download, folder: str = "", make: Any = commands) -> list[Command]:
        path = Path(results, comparison.dataset, folder, download.file_name) if is_stored else download.file_name
        file = str(Path(origin["path"]).expanduser())
        every = make(_as_in_config(one, own_code or {}), str(path), file, reading, items=items)
        return [Command(list(map(shlex.quote, words))) for words in every]

    lists, weights = commands_for(comparison.recipe, recipe)
    saving: list[Span] = [] if is_stored else ["save ", recipe, " and "]
    lead = "To try the runner-up, " if comparison.decision.best.is_logged else "For the lists, "
    first = Paragraph([lead, *saving, f"run this in {folder_in_words(results)}:"], "aside")
    bound: list[Block] = []
    for model, download in downloads.items():
        bound += [_for_model(model, download), commands_for(others[model], download, "recipes")[0]]
    serving = commands_for(comparison.recipe, recipe, make=_serving_commands)
    rest: list[Block] = [
        _what_a_recipe_is(recipe),
        *_to_serve(*serving),
        Paragraph("To write its weights, for a model of your own, run this in the same folder:"),
        weights,
        Collapsed(_IF_BOUND, bound),
    ]
    return Usage([first, lists], rest)


def python_usage(comparison: JudgedStudy) -> Usage:
    data, recipe = f"{comparison.event_word}s", _download(comparison.recipe, "recipe.json")
    first: list[Span] = ["Save ", recipe, " and run this, with the ", Code(data), " and the reading options that you "]
    first += ["gave to ", Code("compare"), ".", *_own_parts(comparison.recipe)]
    saving = f'recipe.fit({data}{_with_items(comparison.recipe)}).save("model.npz")  # for ratinglab.Recommender.load'
    bound: list[Block] = []
    for model, one in _other_recipes(comparison).items():
        bound += [_for_model(model, _download(one, f"{model}.json"), _own_parts(one)), _python(one, model, data)]
    rest: list[Block] = [
        _what_a_recipe_is(recipe),
        *(_to_serve(Listing("Python that saves it", saving)) if _can_be_saved(comparison.recipe) else []),
        Listing("Python that gives the weights", f"weights = recipe.weights({data})  # for a model of your own"),
        Collapsed(_IF_BOUND, bound),
    ]
    return Usage([Paragraph(first, "aside"), _python(comparison.recipe, "recipe", data)], rest)


def _to_serve(*steps: Block) -> list[Block]:
    return [Paragraph("To train it once, and then ask it about any user, a new one too:"), *steps] if steps else []


def _python(recipe: RecipeFile, stem: str, data: str) -> Listing:
    parts = (("transform", recipe.transform), ("model", recipe.model))
    given = "".join(f", {kind}=my_{kind}" for kind, part in parts if part.source)
    given += ", signals=my_signals" * bool(recipe.own_signals)
    load = f"recipe = ratinglab.Recipe.load({json.dumps(f'{stem}.json')}{given})"
    return Listing(
        "Python that applies the recipe",
        f"import ratinglab\n{load}\nlists = recipe.recommend({data}{_with_items(recipe)}, top=10)",
    )


def _with_items(recipe: RecipeFile) -> str:
    return ", items=items" * recipe.needs_items()


def _own_parts(recipe: RecipeFile) -> list[Span]:
    spans: list[Span] = []
    for kind, part in (("transform", recipe.transform), ("model", recipe.model)):
        spans += [" ", Code(f"my_{kind}"), f" is your {part.name}."] if part.source else []
    return spans


def _other_recipes(comparison: JudgedStudy) -> dict[str, RecipeFile]:
    """Those of the models that are not advised, and that lost no arm in the race."""
    recipes = comparison.recipes_by_model
    left_out = {comparison.decision.for_recipe.model, *comparison.dropped, *filter(comparison.lost_a_rule, recipes)}
    return {model: one for model, one in recipes.items() if model not in left_out}


def _download(recipe: RecipeFile, file_name: str) -> Download:
    return Download(file_name, json.dumps(recipe.model_dump(mode="json"), indent=2) + "\n")


def _what_a_recipe_is(recipe: Download) -> Paragraph:
    return Paragraph(["The ", Term("recipe"), " holds the rule, the model and the settings that were tested: ", recipe])


def _for_model(model: str, recipe: Download, more: list[Span] | None = None) -> Paragraph:
    return Paragraph([f"The recipe for {model}: ", recipe, *(more or [])])
