"""The commands and their options. The work is imported late, so that --help comes up at once."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from ratinglab.cli.reading_options import with_reading_options
from ratinglab.errors import RatinglabError

_TRANSFORMS = (
    "none, wcc, threshold, binarize, presence, wcc-binarize, wcc-zero, wcc-shrunk, zscore, percentile, log, random-drop"
)
_MODELS = "als-wr, biased-als, svdpp, implicit-als, user-knn, bias, user-mean, item-mean, popularity, random"

File = Annotated[Path, Argument(metavar="FILE", help="Ratings: text, Parquet, JSON, xlsx or a folder of parts.")]
Transform = Annotated[str, Option(metavar="NAME", help=f"One of {_TRANSFORMS}.")]
Model = Annotated[str, Option(metavar="NAME", help=f"One of {_MODELS}.")]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="A model setting. Repeatable.")]
Threshold = Annotated[float | None, Option(metavar="X", help="The training threshold, if it is not --like.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="Seeds every random draw.")]
Output = Annotated[Path | None, Option("--out", "-o", metavar="OUT", help="The CSV file to write. By default, stdout.")]
Spreadsheet = Annotated[
    bool, Option("--spreadsheet", help="Put ' before ids that a spreadsheet would run as formulas.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Split = Literal["random", "latest", "time", "users-items", "mahout"]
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


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    epilog=_examples(
        "run --cores 4", "run --configfile config/papers.yaml", "run --config 'features=[2,10]' --dry-run"
    ),
)
def run(context: typer.Context) -> None:
    """Run the workflow in the current folder. Every option is passed on to Snakemake."""
    from ratinglab.cli import workflow

    workflow.replace_with_snakemake(context.args)


@app.command(epilog=_examples("inspect ratings.csv", "inspect plays.tsv --signal counts --json"))
@with_reading_options
def inspect(file: File, as_json: Json = False, *, reading: Reading) -> None:
    """Show how a file is read, and what is in it."""
    from ratinglab.cli import commands

    commands.inspect(file, reading, as_json)


@app.command(epilog=_examples("compare ratings.csv", "compare plays.tsv --signal counts --quick --out plays"))
@with_reading_options
def compare(
    file: File,
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="Where report.html goes.")] = Path("results"),
    cores: Annotated[int | None, Option(min=1, metavar="N", help="By default, all.")] = None,
    quick: Annotated[bool, Option("--quick", help="A smaller study.")] = False,
    split: Annotated[Split | None, Option(help="By default latest where there are times, else random.")] = None,
    seed: Seed = 0,
    *,
    reading: Reading,
) -> None:
    """Find out what should count as a like in your data."""
    from ratinglab.cli import comparison

    comparison.compare(file, reading, out, cores, quick, split, seed)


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
    threshold: Threshold = None,
    seed: Seed = 0,
    as_json: Json = False,
    *,
    reading: Reading,
) -> None:
    """Train one model on TRAIN, with the settings given, and score it on TEST."""
    from ratinglab.cli import commands

    choice = commands.Choice(model, transform, settings or [], threshold, seed)
    commands.evaluate(train, test, reading, choice, protocol, top or [10], candidates, as_json)


@app.command(epilog=_examples("recommend ratings.csv --transform wcc --top 20 -o lists.csv"))
@with_reading_options
def recommend(
    file: File,
    model: Model = "implicit-als",
    transform: Transform = "none",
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

    commands.recommend(
        file, reading, commands.Choice(model, transform, settings or [], threshold, seed), top, out, spreadsheet
    )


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
        file, reading, toolkit, out, exporting.Request(transform, threshold, split, seed, repeat, likes_only)
    )


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    try:
        app()
    except (RatinglabError, OSError) as error:
        sys.exit(f"Error: {error}")
