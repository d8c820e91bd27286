"""The commands and their options. The work is imported late, so that --help comes up at once."""

import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from ratinglab.cli.reading_options import with_reading_options
from ratinglab.data.splitters.table import SPLITTERS
from ratinglab.errors import RatinglabError
from ratinglab.evaluation.metrics.table import METRICS
from ratinglab.models.table import MODELS
from ratinglab.transforms.table import TRANSFORMS


def _one_of(names: dict[str, str]) -> str:
    return f"One of {', '.join(names)}, or your own as file.py:name."


File = Annotated[Path, Argument(metavar="FILE", help="Ratings: text, Parquet, JSON, xlsx or a folder of parts.")]
Transform = Annotated[str, Option(metavar="NAME", help=_one_of(TRANSFORMS))]
Model = Annotated[str, Option(metavar="NAME", help=_one_of(MODELS))]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A setting of the model, or RULE.KEY of the rule. Repeatable."),
]
Threshold = Annotated[float | None, Option(metavar="X", help="The training threshold, if it is not --like.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="Seeds every random draw.")]
Output = Annotated[Path | None, Option("--out", "-o", metavar="OUT", help="The CSV file to write. By default, stdout.")]
Spreadsheet = Annotated[
    bool, Option("--spreadsheet", help="Put ' before ids that a spreadsheet would run as formulas.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Split = Annotated[str, Option(metavar="NAME", help=_one_of(SPLITTERS))]
OwnTransform = Annotated[
    str | None, Option("--transform", metavar="FILE.py:NAME", help="The recipe's rule, if it is your own.")
]
Targets = Annotated[
    list[str] | None,
    Option("--target", metavar="KIND", help="The kind of event that a list should lead to. Repeatable."),
]
Exclude = Annotated[
    Literal["seen", "target", "none"] | None,
    Option(help="Which of a user's items their list may not hold. By default seen, or with --target, target."),
]
Reading = dict[str, Any]


def _examples(*lines: str) -> str:
    return "\n\n".join(["Examples:", *(f"  ratinglab {line}" for line in lines)])


app = typer.Typer(
    help="What should count as a like? Reproduce two papers on it, or ask your own ratings.",
    epilog=_examples(
        "run --cores 4", "inspect ratings.csv", "compare ratings.csv", "transform ratings.csv --transform wcc"
    ),
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"ratinglab {version('ratinglab')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")] = False,
) -> None:
    pass


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    epilog=_examples(
        "run --cores 4", "run --configfile config/papers.yaml", "run --config 'features=[2,10]' --dry-run"
    ),
)
def run(context: typer.Context) -> None:
    """Run the workflow in the current folder. Every option is passed on to Snakemake; --verbose shows its log."""
    from ratinglab.cli import workflow

    workflow.replace_with_snakemake(context.args)


@app.command(epilog=_examples("example", "example -o data/synthetic-log.csv"))
def example(
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="The CSV file to write.")] = Path(
        "synthetic-shop.csv"
    ),
    seed: Seed = 0,
) -> None:
    """Write a synthetic log of views, carts and purchases to try `compare` on, and its items' titles beside it."""
    from ratinglab.cli.example import write_example

    write_example(out, seed)


@app.command(epilog=_examples("inspect ratings.csv", "inspect plays.tsv --signal counts --json"))
@with_reading_options
def inspect(file: File, as_json: Json = False, *, reading: Reading) -> None:
    """Show how a file is read, and what is in it."""
    from ratinglab.cli import commands

    commands.inspect(file, reading, as_json)


@app.command(
    epilog=_examples(
        "compare ratings.csv",
        "compare events.csv --target purchase --horizon 7d",
        "compare plays.tsv --signal counts --quick --out plays",
        "compare ratings.csv --transform wcc --transform mine.py:rule --model ease --metric recall@20",
    )
)
@with_reading_options
def compare(
    file: File,
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="Where report.html and recipe.json go.")] = Path(
        "results"
    ),
    transforms: Annotated[
        list[str] | None,
        Option("--transform", metavar="NAME", help=f"{_one_of(TRANSFORMS)} Repeatable; `default` is the usual ones."),
    ] = None,
    models: Annotated[
        list[str] | None,
        Option("--model", metavar="NAME", help=f"{_one_of(MODELS)} Repeatable; `default` is the first three."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="MODEL.KEY=VALUE", help="Fix a setting, which is then not searched. Repeatable."),
    ] = None,
    reference: Annotated[str | None, Option(metavar="NAME", help="The transform to beat. By default, none.")] = None,
    metric: Annotated[
        str | None, Option(metavar="NAME@N", help=f"What decides; ndcg@10 by default. {_one_of(METRICS)}")
    ] = None,
    relevant: Annotated[
        Literal["liked", "own-mean", "graded"] | None, Option(help="Which held-out items a list should find.")
    ] = None,
    split: Annotated[
        str | None,
        Option(metavar="NAME", help=f"By default windows where times allow, else kfold. {_one_of(SPLITTERS)}"),
    ] = None,
    target: Targets = None,
    exclude: Exclude = None,
    horizon: Annotated[str | None, Option(metavar="TIME", help="The length of each window, such as 7d.")] = None,
    windows: Annotated[int | None, Option(min=1, metavar="N", help="How many windows to test; usually 5.")] = None,
    until: Annotated[str | None, Option(metavar="DATE", help="Where the last window ends, not included.")] = None,
    serve: Annotated[
        Literal["batch", "live"] | None,
        Option(help="When lists are made: at each window's start, like a weekly mail, or within it, like a web page."),
    ] = None,
    test: Annotated[Path | None, Option(metavar="FILE", help="Test ratings of your own, in place of a split.")] = None,
    names: Annotated[
        Path | None, Option(metavar="FILE", help="A table of item and title, for the report's real lists.")
    ] = None,
    core: Annotated[
        int | None, Option(min=1, metavar="K", help="Keep the users and items that have K ratings.")
    ] = None,
    budget: Annotated[
        int | None, Option(min=1, metavar="N", help="Trials for each model's settings, in each arm.")
    ] = None,
    quick: Annotated[bool, Option("--quick", help="One model and a short search.")] = False,
    cores: Annotated[int | None, Option(min=1, metavar="N", help="By default, all.")] = None,
    memory: Annotated[str | None, Option(metavar="SIZE", help="The most to plan for, such as 8GB.")] = None,
    rerun: Annotated[bool, Option("--rerun", help="Reuse nothing that an earlier run left in the folder.")] = False,
    seed: Seed = 0,
    as_json: Json = False,
    *,
    reading: Reading,
) -> None:
    """Find out what should count as a like in your data."""
    from ratinglab.cli import commands, comparison
    from ratinglab.machine import memory_limit
    from ratinglab.study.holdout_options import HoldoutOptions

    study = {"transforms": transforms, "models": models, "settings": commands.parsed_settings(settings or []) or None}
    asked = study | {"reference": reference, "metric": metric, "relevant": relevant, "split": split, "budget": budget}
    given = {key: value for key, value in asked.items() if value is not None}
    of_windows = {"horizon": horizon, "windows": windows, "until": until, "serve": serve}
    holdout = HoldoutOptions.given({"target": target, "exclude": exclude} | of_windows)
    request = comparison.CompareRequest(file, reading, given, test, core, quick, seed, rerun, holdout, names)
    with memory_limit(memory):
        comparison.compare(request, out, cores, as_json)


@app.command(epilog=_examples("apply results/recipe.json ratings.csv -o weights.csv"))
@with_reading_options
def apply(
    recipe: Annotated[Path, Argument(metavar="RECIPE", help="The recipe.json that `compare` left.")],
    file: File,
    out: Output = None,
    transform: OwnTransform = None,
    spreadsheet: Spreadsheet = False,
    *,
    reading: Reading,
) -> None:
    """Write the weights that were tested, as user,item,weight rows. 0 marks a pair that is seen but not trained on."""
    from ratinglab.cli import commands

    commands.apply(recipe, file, reading, transform, out, spreadsheet)


@app.command(epilog=_examples("transform ratings.csv --transform wcc -o liked.csv"))
@with_reading_options
def transform(
    file: File,
    transform: Transform,
    out: Output = None,
    threshold: Threshold = None,
    seed: Seed = 0,
    spreadsheet: Spreadsheet = False,
    *,
    reading: Reading,
) -> None:
    """Write a file's ratings after a transform, as user,item,rating rows."""
    from ratinglab.cli import commands

    commands.transform(file, reading, transform, threshold, seed, out, spreadsheet)


@app.command(epilog=_examples("evaluate train.csv test.csv --model als-wr --transform wcc --set features=20 --json"))
@with_reading_options
def evaluate(
    train: Annotated[Path, Argument(metavar="TRAIN")],
    test: Annotated[Path, Argument(metavar="TEST")],
    model: Model,
    transform: Transform = "none",
    settings: Settings = None,
    protocol: Literal["fair", "published"] = "fair",
    top: Annotated[
        list[int] | None, Option(min=1, metavar="N", help="A list length, 10 by default. Repeatable.")
    ] = None,
    candidates: Annotated[Literal["catalogue", "rated"], Option(help="What the fair protocol ranks.")] = "catalogue",
    target: Targets = None,
    exclude: Exclude = None,
    threshold: Threshold = None,
    seed: Seed = 0,
    as_json: Json = False,
    *,
    reading: Reading,
) -> None:
    """Train one model on TRAIN, with the settings given, and score it on TEST."""
    from ratinglab.cli import commands
    from ratinglab.study.holdout_options import HoldoutOptions

    choice = commands.NamedArm(model, transform, settings or [], threshold, seed)
    wanted = HoldoutOptions.given({"target": target, "exclude": exclude}).wanted()
    commands.evaluate(train, test, reading, choice, protocol, top or [10], candidates, wanted, as_json)


@app.command(
    epilog=_examples(
        "recommend ratings.csv --recipe results/recipe.json -o lists.csv",
        "recommend ratings.csv --transform wcc --top 20 -o lists.csv",
    )
)
@with_reading_options
def recommend(
    file: File,
    recipe: Annotated[Path | None, Option(metavar="FILE", help="The recipe.json that `compare` left.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help=f"By default implicit-als. {_one_of(MODELS)}")] = None,
    transform: Annotated[str | None, Option(metavar="NAME", help=f"By default none. {_one_of(TRANSFORMS)}")] = None,
    settings: Settings = None,
    top: Annotated[int, Option(min=1, metavar="N", help="The length of each list.")] = 10,
    out: Output = None,
    threshold: Threshold = None,
    seed: Seed = 0,
    spreadsheet: Spreadsheet = False,
    *,
    reading: Reading,
) -> None:
    """Train on all the data, and write each user's best new items as user,rank,item,score rows."""
    from ratinglab.cli import commands

    if recipe is None:
        choice = commands.NamedArm(model or "implicit-als", transform or "none", settings or [], threshold, seed)
        commands.recommend(file, reading, choice, top, out, spreadsheet)
    elif settings or threshold is not None or seed:
        raise RatinglabError("A recipe pins the settings, the threshold and the seed. Leave those out, or --recipe.")
    else:
        commands.recommend_by_recipe(recipe, file, reading, transform, model, top, out, spreadsheet)


@app.command(
    epilog=_examples(
        "export ratings.csv --format surprise --transform wcc -o for-surprise",
        "export ratings.csv --format recbole --transform wcc --likes-only -o liked",
    )
)
@with_reading_options
def export(
    file: File,
    toolkit: Annotated[Literal["surprise", "lenskit", "recbole"], Option("--format", help="Who will read the files.")],
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="The folder to write to.")],
    transform: Transform = "none",
    split: Split = "random",
    repeat: Annotated[int, Option(min=0, metavar="N", help="Which of the workflow's repeats.")] = 0,
    likes_only: Annotated[
        bool, Option("--likes-only", help="For toolkits that read every row as a like: write no other rows.")
    ] = False,
    threshold: Threshold = None,
    seed: Seed = 0,
    *,
    reading: Reading,
) -> None:
    """Write a split, with its training part transformed, for another toolkit."""
    from ratinglab.cli import exporting

    exporting.export(
        file, reading, toolkit, out, exporting.ExportRequest(transform, threshold, split, seed, repeat, likes_only)
    )


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    try:
        app()
    except (RatinglabError, OSError) as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: There is not enough memory for this data.")
