"""The commands and their options. The work is imported late, so that --help comes up at once."""

import sys
from collections.abc import Callable
from copy import copy
from functools import partial, wraps
from importlib.metadata import version
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import typer
from typer import Argument, Option
from typer.core import TyperCommand, TyperGroup

from ratinglab.errors import RatinglabError
from ratinglab.registry import METRICS, MODELS, SPLITTERS, TRANSFORMS

# Each option's type, the name of its value, and its help.
_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "columns": (
        str,
        "SPEC",
        "ROLE=NAME for user, item, rating, time, event, amount, order; or roles: user,item,-,rating.",
    ),
    "sep": (str, "TEXT", "The separator, if it is not found: , ; tab :: space."),
    "item_sep": (str, "TEXT", "What separates several items in one cell, or none to keep cells whole."),
    "decimal": (str, "MARK", "The decimal mark, . or ,"),
    "encoding": (str, "NAME", "The text encoding, if it is not UTF-8 and has no byte-order mark."),
    "date_format": (str, "FORMAT", "How dates are spelled, such as %d/%m/%Y."),
    "member": (str, "NAME", "The file in an archive or folder, a pattern for several, or the sheet of a workbook."),
    "test_member": (str, "NAME", "The file or sheet that holds the test ratings."),
    "header": (str, "yes|no", "Whether the first row names the columns, if that is not found."),
    "layout": (str, "KIND", "long, a row for each rating; or wide, a matrix of users by items."),
    "where": (
        list[str],
        "COLUMN=VALUE",
        "Keep only these rows, or with != leave them out. Repeatable.",
    ),
    "unrated": (list[str], "VALUE", "A code for no rating, such as 0, -1, 99 or NA. Repeatable."),
    "skip_empty": (bool, "", "Leave out the rows that have no user or no item."),
    "keep_outliers": (bool, "", "Keep rows dated long after all others, crawlers, and huge amounts."),
    "scale": (tuple[float, float], "MIN MAX", "The rating scale. By default, the lowest and highest training rating."),
    "like": (float, "X", "The lowest rating that is a like. By default, three quarters up the scale."),
    "values": (str, "MAP", "Numbers for words, such as up=1,down=0, or your weights for kinds of event."),
    "signal": (str, "KIND", "ratings, or counts: plays, clicks, seconds or any log of events."),
    "duplicates": (str, "WHICH", "For a repeated user and item: latest, first, last, mean, max or sum."),
    "if_no_effect": (str, "WHAT", "stop (the default), warn or pass, when --values or --date-format has no effect."),
    "max_bytes": (str, "SIZE", "The limit on the unpacked size, such as 40GB."),
    "max_rows": (int, "N", "The limit on rows."),
    "max_field": (int, "N", "The limit on a field's length."),
}


def with_reading_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options to a command, which receives those that were given as its parameter `reading`."""

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        given = {name: value for name in _OPTIONS if (value := arguments.pop(name)) is not None}
        command(**arguments, reading=given)

    parameters = [one for one in signature(command).parameters.values() if one.name != "reading"]
    for name, (kind, value_name, text) in _OPTIONS.items():
        option = typer.Option(f"--{name.replace('_', '-')}", metavar=value_name, help=text, rich_help_panel="Reading")
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        parameters.append(Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    with_options.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {one.name: one.annotation for one in parameters}
    return with_options


def in_groups(groups: dict[str, str]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Shows a command's options under those headings, in that order. The others stay where they are."""

    def grouped(command: Callable[..., None]) -> Callable[..., None]:
        left, placed = dict(signature(command).parameters), []
        for heading, names in groups.items():
            for one in map(left.pop, names.split()):
                kind, option = get_args(one.annotation)
                option = copy(option)  # other commands share it
                option.rich_help_panel = heading
                placed.append(one.replace(annotation=Annotated[kind, option]))
        parameters = [one.replace(kind=Parameter.KEYWORD_ONLY) for one in (*placed, *left.values())]
        command.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {one.name: one.annotation for one in parameters}
        return command

    return grouped


def _one_of(names: dict[str, str]) -> str:
    return f"One of {', '.join(names)}, or your own as file.py:name."


def _switch(name: str, text: str) -> Any:
    return Option(name, metavar="", help=text)  # or the help would show it taking a <bool>


File = Annotated[
    Path, Argument(metavar="FILE", help="Events or ratings: text, Parquet, JSON, xlsx or a folder of parts.")
]
Transform = Annotated[str, Option(metavar="NAME", help=_one_of(TRANSFORMS))]
Model = Annotated[str, Option(metavar="NAME", help=_one_of(MODELS))]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A setting of the model, or RULE.KEY of the rule. Repeatable."),
]
Threshold = Annotated[float | None, Option(metavar="X", help="The training threshold, if it is not --like.")]
Seed = Annotated[int, Option(min=0, metavar="N", help="Seeds every random draw.")]
Output = Annotated[Path | None, Option("--out", "-o", metavar="OUT", help="The CSV file to write. By default, stdout.")]
Spreadsheet = Annotated[bool, _switch("--spreadsheet", "Put ' before ids that a spreadsheet would run as formulas.")]
Json = Annotated[bool, _switch("--json", "Print JSON.")]
OwnTransform = Annotated[
    str | None, Option("--transform", metavar="FILE.py:NAME", help="The recipe's rule, if it is your own.")
]
OwnModel = Annotated[
    str | None, Option("--model", metavar="FILE.py:NAME", help="The recipe's model, if it is your own.")
]
OwnSignals = Annotated[
    list[str] | None,
    Option("--add-signal", metavar="FILE.py:NAME", help="A signal of your own for the ranking. Repeatable."),
]
Items = Annotated[
    Path | None,
    Option(metavar="FILE", help="A table of items: an id, and any of title, text, categories, price, available_from."),
]
Top = Annotated[int, Option(min=1, metavar="N", help="The length of each list.")]
Only = Annotated[Path | None, Option(metavar="FILE", help="List only these items: an id on each line.")]
Without = Annotated[Path | None, Option(metavar="FILE", help="Never list these items, such as the sold-out ones.")]
Now = Annotated[str | None, Option(metavar="DATE", help="Leave out the events from this moment on.")]
Targets = Annotated[
    list[str] | None,
    Option(
        "--target", metavar="KIND", help="The kind of event that a list should lead to, or '*' for all. Repeatable."
    ),
]
Exclude = Annotated[
    Literal["seen", "target", "none"] | None,
    Option(help="Which of a user's items their list may not hold. By default seen, or with --target, target."),
]
Horizon = Annotated[str | None, Option(metavar="TIME", help="The length of each window, such as 7d.")]
Windows = Annotated[int | None, Option(min=1, metavar="N", help="How many windows to test; usually 10.")]
Until = Annotated[str | None, Option(metavar="DATE", help="Where the last window ends, not included.")]
Serve = Annotated[
    Literal["batch", "live", "next"] | None,
    Option(help="When lists are made: once a window, like a mail; at any time, like a web page; or before each click."),
]
TestFile = Annotated[Path | None, Option(metavar="FILE", help="A test file of your own, in place of a split.")]
Reading = dict[str, Any]


def _examples(*lines: str) -> str:
    return "\n\n".join(["Examples:", *(f"  ratinglab {line}" for line in lines)])


class _PlainHelp:
    def get_help_option(self, ctx: Any) -> Any:
        if option := super().get_help_option(ctx):  # type: ignore[misc]
            option.metavar = ""  # or the help would show it taking a <bool>
        return option


class _PlainCommand(_PlainHelp, TyperCommand):
    pass


class _PlainGroup(_PlainHelp, TyperGroup):
    pass


app = typer.Typer(
    help="What is each rating, view or purchase worth to a recommender? Ask your data, or reproduce two papers on it.",
    epilog=_examples("example", "compare events.csv --target purchase", "compare ratings.csv", "run --cores 4"),
    cls=_PlainGroup,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
_command = partial(app.command, cls=_PlainCommand)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"ratinglab {version('ratinglab')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, Option("--version", metavar="", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@_command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    epilog=_examples(
        "run --cores 4", "run --configfile config/papers.yaml", "run --config 'features=[2,10]' --dry-run"
    ),
)
def run(context: typer.Context) -> None:
    """Reproduce the papers, or run a config, in the current folder.

    Every option is passed on to Snakemake. Its log is kept in .snakemake/log/, and --verbose shows it.
    """
    from ratinglab.cli import workflow

    raise typer.Exit(workflow.run(context.args))


@_command(epilog=_examples("example", "example -o data/synthetic-log.csv"))
def example(
    out: Annotated[Path, Option("--out", "-o", metavar="FILE", help="The CSV file to write.")] = Path(
        "synthetic-shop.csv"
    ),
    seed: Seed = 0,
) -> None:
    """Write a synthetic log of views, carts and purchases to try `compare` on, and a table of its items beside it."""
    from ratinglab.cli.commands import write_example

    write_example(out, seed)


@_command(epilog=_examples("inspect ratings.csv", "inspect plays.tsv --signal counts --json"))
@with_reading_options
def inspect(file: File, as_json: Json = False, *, reading: Reading) -> None:
    """Show how a file is read, and what is in it."""
    from ratinglab.cli import commands

    commands.inspect(file, reading, as_json)


@_command(
    epilog=_examples(
        "compare ratings.csv",
        "compare events.csv --target purchase --horizon 7d",
        "compare orders.csv --skip-empty --horizon 28d --exclude none",
        "compare plays.tsv --signal counts --quick --out plays",
        "compare ratings.csv --transform wcc --transform mine.py:rule --model ease --metric recall@20",
    )
)
@in_groups(
    {
        "What most people need": "target horizon items quick out",
        "What a list should find": "exclude only without max_repeats gain metric relevant",
        "How it is tested": "serve refresh windows until split test core seed",
        "What is compared": "reference lists transforms models signals settings budget keep_all",
        "Output and resources": "as_json names per_user cores memory rerun",
    }
)
@with_reading_options
def compare(
    file: File,
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="Where report.html and recipe.json go.")] = Path(
        "results"
    ),
    transforms: Annotated[
        list[str] | None,
        Option(
            "--transform",
            metavar="NAME",
            help=f"A rule. {_one_of(TRANSFORMS)} Repeatable; `default` is the usual ones.",
        ),
    ] = None,
    models: Annotated[
        list[str] | None,
        Option("--model", metavar="NAME", help=f"{_one_of(MODELS)} Repeatable; `default` is the first three."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="MODEL.KEY=VALUE", help="Fix a setting, which is then not searched. Repeatable."),
    ] = None,
    reference: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="What to beat: a rule, a simple list or the NAME of --lists. By default the best plain alternative.",
        ),
    ] = None,
    lists: Annotated[
        list[str] | None,
        Option(metavar="NAME=FILE", help="Another system's lists: user, item, rank and perhaps time. Repeatable."),
    ] = None,
    metric: Annotated[
        str | None, Option(metavar="NAME@N", help=f"What decides; ndcg@10 by default. {_one_of(METRICS)}")
    ] = None,
    relevant: Annotated[
        Literal["liked", "own-mean", "graded"] | None, Option(help="Which held-out ratings a list should find.")
    ] = None,
    split: Annotated[
        str | None,
        Option(metavar="NAME", help=f"By default windows where times allow, else kfold. {_one_of(SPLITTERS)}"),
    ] = None,
    target: Targets = None,
    exclude: Exclude = None,
    only: Annotated[
        Path | None, Option(metavar="FILE", help="Lists hold only these items: an id on each line.")
    ] = None,
    without: Annotated[Path | None, Option(metavar="FILE", help="Lists never hold these, such as postage.")] = None,
    max_repeats: Annotated[
        int | None, Option(min=0, metavar="N", help="The most items of a user's own history in a list.")
    ] = None,
    gain: Annotated[str | None, Option(metavar="COLUMN", help="Weigh a hit by this column, such as a price.")] = None,
    horizon: Horizon = None,
    windows: Windows = None,
    until: Until = None,
    serve: Serve = None,
    refresh: Annotated[
        str | None, Option(metavar="TIME", help="Test lists whose counters `update` renews so often, such as 1h.")
    ] = None,
    items: Items = None,
    signals: OwnSignals = None,
    test: TestFile = None,
    names: Annotated[
        Path | None, Option(metavar="FILE", help="A table of item and title, for the report's real lists.")
    ] = None,
    core: Annotated[
        int | None, Option(min=1, metavar="K", help="Keep the users and items that have K training ratings or more.")
    ] = None,
    budget: Annotated[
        int | None, Option(min=1, metavar="N", help="Trials for each model's settings, with each rule.")
    ] = None,
    per_user: Annotated[bool, _switch("--per-user", "Write each user's scores into tables/.")] = False,
    quick: Annotated[bool, _switch("--quick", "One model, a short search, and 5,000 users at most.")] = False,
    keep_all: Annotated[
        bool, _switch("--keep-all", "Also test the arms that are unlikely to win. It takes longer.")
    ] = False,
    cores: Annotated[int | None, Option(min=1, metavar="N", help="By default, all.")] = None,
    memory: Annotated[str | None, Option(metavar="SIZE", help="The most for the whole process, such as 8GB.")] = None,
    rerun: Annotated[bool, _switch("--rerun", "Reuse nothing that an earlier run left in the folder.")] = False,
    seed: Seed = 0,
    as_json: Json = False,
    *,
    reading: Reading,
) -> None:
    """Find out what each event or rating should be worth, and which model to train on that."""
    from ratinglab.cli import commands, comparison
    from ratinglab.machine import memory_limit
    from ratinglab.study.spec import HoldoutOptions

    study = {"transforms": transforms, "models": models, "settings": commands.parsed_settings(settings or []) or None}
    asked = study | {"reference": reference, "metric": metric, "relevant": relevant, "split": split, "budget": budget}
    asked |= {"signals": signals, "per_user": per_user or None, "drop_behind": False if keep_all else None}
    given = {key: value for key, value in asked.items() if value is not None}
    of_windows = {"horizon": horizon, "windows": windows, "until": until, "serve": serve}
    goal = {"target": target, "exclude": exclude, "only": only, "without": without, "max_repeats": max_repeats}
    holdout = HoldoutOptions.given(goal | {"gain": gain, "core": core, "refresh": refresh} | of_windows)
    logged = comparison.parsed_lists(lists or [])
    request = comparison.CompareRequest(file, reading, given, test, quick, seed, rerun, holdout, names, logged, items)
    with memory_limit(memory):
        comparison.compare(request, out, cores, as_json)


@_command(epilog=_examples("apply results/recipe.json ratings.csv -o weights.csv"))
@with_reading_options
def apply(
    recipe: Annotated[Path, Argument(metavar="RECIPE", help="The recipe.json that `compare` left.")],
    file: File,
    out: Output = None,
    transform: OwnTransform = None,
    keep_zeros: Annotated[
        bool, _switch("--keep-zeros", "Add the pairs that the rule drops, with the weight 0. Do not train on those.")
    ] = False,
    spreadsheet: Spreadsheet = False,
    *,
    reading: Reading,
) -> None:
    """Write the weights that were tested, as user,item,weight rows to train on.

    A rule that weighs a query otherwise adds the column query.
    """
    from ratinglab.cli import serving

    serving.apply(recipe, file, reading, serving.OwnNames(transform), out, spreadsheet, keep_zeros)


@_command(epilog=_examples("train events.csv --recipe results/recipe.json -o model.npz"))
@with_reading_options
def train(
    file: File,
    recipe: Annotated[Path, Option(metavar="FILE", help="The recipe.json that `compare` left.")],
    out: Annotated[Path, Option("--out", "-o", metavar="MODEL", help="The file to write, such as model.npz.")],
    items: Items = None,
    transform: OwnTransform = None,
    model: OwnModel = None,
    signals: OwnSignals = None,
    now: Now = None,
    accept_changes: Annotated[
        bool, _switch("--accept-changes", "Go on although the data is unlike the recipe's, or the old model's.")
    ] = False,
    *,
    reading: Reading,
) -> None:
    """Train a recipe on all the data, and save a recommender that can be asked about anyone.

    If the data has lost a column, a kind of event or most of its rows, it refuses and leaves the old file.
    """
    from ratinglab.cli import serving

    serving.train(recipe, file, reading, serving.OwnNames(transform, model, signals), now, out, accept_changes, items)


@_command(epilog=_examples("update last-hour.csv --trained model.npz --items new-items.csv -o model.npz"))
@with_reading_options
def update(
    trained: Annotated[Path, Option(metavar="MODEL", help="The file that `train` or `update` wrote.")],
    out: Annotated[Path, Option("--out", "-o", metavar="MODEL", help="The file to write. It may be the same.")],
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="The latest events.")] = None,
    items: Items = None,
    transform: OwnTransform = None,
    model: OwnModel = None,
    signals: OwnSignals = None,
    now: Now = None,
    *,
    reading: Reading,
) -> None:
    """Renew a trained model's counters with the latest events, and let it list new items. Nothing is fitted again.

    An event that is sent twice counts once.
    """
    from ratinglab.cli import serving

    serving.update(trained, file, items, reading, serving.OwnNames(transform, model, signals), now, out)


@_command(epilog=_examples("score events.csv --trained last-week.npz"))
@with_reading_options
def score(
    file: File,
    trained: Annotated[Path, Option(metavar="MODEL", help="The file that `train` wrote.")],
    transform: OwnTransform = None,
    model: OwnModel = None,
    signals: OwnSignals = None,
    as_json: Json = False,
    *,
    reading: Reading,
) -> None:
    """Score a trained model on the events after its training, beside the simple lists and the study's forecast.

    FILE is the whole log, since the earlier events are the users' histories.
    """
    from ratinglab.cli import serving

    serving.score(trained, file, reading, serving.OwnNames(transform, model, signals), as_json)


@_command(context_settings={"ignore_unknown_options": True}, epilog=_examples("similar model.npz 22423 85123A"))
def similar(
    trained: Annotated[Path, Argument(metavar="MODEL", help="The file that `train` wrote.")],
    items: Annotated[list[str], Argument(metavar="ITEM...")],
    basket: Annotated[bool, _switch("--basket", "One list for all the items together.")] = False,
    top: Top = 10,
    only: Only = None,
    without: Without = None,
    out: Output = None,
    transform: OwnTransform = None,
    model: OwnModel = None,
    signals: OwnSignals = None,
    spreadsheet: Spreadsheet = False,
) -> None:
    """Write the items that are nearest to each ITEM, as item,rank,similar,score rows."""
    from ratinglab.cli import serving

    request = serving.ListRequest(top, out, spreadsheet, only, without)
    serving.similar(trained, items, basket, serving.OwnNames(transform, model, signals), request)


@_command(epilog=_examples("transform ratings.csv --transform wcc -o liked.csv"))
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
    """Write a file's ratings after a rule, as user,item,rating rows."""
    from ratinglab.cli import commands

    commands.transform(file, reading, transform, threshold, seed, out, spreadsheet)


@_command(epilog=_examples("evaluate train.csv test.csv --model als-wr --transform wcc --set features=20 --json"))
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
    from ratinglab.study.spec import HoldoutOptions

    choice = commands.NamedArm(model, transform, settings or [], threshold, seed)
    wanted = HoldoutOptions.given({"target": target, "exclude": exclude}).wanted()
    commands.evaluate(train, test, reading, choice, protocol, top or [10], candidates, wanted, as_json)


@_command(
    epilog=_examples(
        "recommend ratings.csv --recipe results/recipe.json -o lists.csv",
        "recommend visits.csv --trained model.npz --without sold-out.txt --explain",
        "recommend ratings.csv --transform wcc --top 20 -o lists.csv",
    )
)
@with_reading_options
def recommend(
    file: File,
    recipe: Annotated[Path | None, Option(metavar="FILE", help="The recipe.json that `compare` left.")] = None,
    trained: Annotated[Path | None, Option(metavar="MODEL", help="The file that `train` wrote.")] = None,
    model: Annotated[str | None, Option(metavar="NAME", help=f"By default implicit-als. {_one_of(MODELS)}")] = None,
    transform: Annotated[str | None, Option(metavar="NAME", help=f"By default none. {_one_of(TRANSFORMS)}")] = None,
    settings: Settings = None,
    items: Items = None,
    signals: OwnSignals = None,
    top: Top = 10,
    only: Only = None,
    without: Without = None,
    now: Now = None,
    explain: Annotated[bool, _switch("--explain", "Add what added most to each score.")] = False,
    out: Output = None,
    threshold: Threshold = None,
    seed: Seed = 0,
    spreadsheet: Spreadsheet = False,
    *,
    reading: Reading,
) -> None:
    """Write each user's best items as user,rank,item,score rows. Without --trained, it first trains on FILE."""
    from ratinglab.cli import commands, serving

    request = serving.ListRequest(top, out, spreadsheet, only, without, now, explain, items)
    if trained and items:
        raise RatinglabError("A trained model holds its table of items. To add to that, run `ratinglab update`.")
    if recipe and trained:
        raise RatinglabError("A trained model holds its recipe. Give --trained or --recipe, not both.")
    if (recipe or trained) and (settings or threshold is not None or seed):
        source = "--recipe" if recipe else "--trained"
        raise RatinglabError(f"A recipe pins the settings, the threshold and the seed. Leave those out, or {source}.")
    if recipe:
        serving.recommend_by_recipe(recipe, file, reading, serving.OwnNames(transform, model, signals), request)
    elif trained:
        serving.recommend_by_trained(trained, file, reading, serving.OwnNames(transform, model, signals), request)
    elif request.needs_recommender():
        raise RatinglabError("--items, --only, --without, --now and --explain need --trained or --recipe.")
    else:
        choice = commands.NamedArm(model or "implicit-als", transform or "none", settings or [], threshold, seed)
        serving.recommend(file, reading, choice, request)


@_command(
    epilog=_examples(
        "export events.csv --recipe results/recipe.json --format lenskit -o tested",
        "export ratings.csv --format surprise --transform wcc -o for-surprise",
        "export ratings.csv --format recbole --transform wcc --likes-only -o liked",
    )
)
@with_reading_options
def export(
    file: File,
    toolkit: Annotated[Literal["surprise", "lenskit", "recbole"], Option("--format", help="Who will read the files.")],
    out: Annotated[Path, Option("--out", "-o", metavar="DIR", help="The folder to write to.")],
    recipe: Annotated[
        Path | None, Option(metavar="FILE", help="Write a fold that `compare` tested, with this recipe's weights.")
    ] = None,
    transform: Annotated[str | None, Option(metavar="NAME", help=f"By default none. {_one_of(TRANSFORMS)}")] = None,
    split: Annotated[str | None, Option(metavar="NAME", help=f"By default random. {_one_of(SPLITTERS)}")] = None,
    repeat: Annotated[
        int | None, Option(min=0, metavar="N", help="Which fold. By default 0, or with --recipe the last.")
    ] = None,
    target: Targets = None,
    exclude: Exclude = None,
    horizon: Horizon = None,
    windows: Windows = None,
    until: Until = None,
    serve: Serve = None,
    test: TestFile = None,
    likes_only: Annotated[
        bool, _switch("--likes-only", "For toolkits that read every row as a like: write no other rows.")
    ] = False,
    threshold: Threshold = None,
    seed: Seed = 0,
    *,
    reading: Reading,
) -> None:
    """Write a split for another toolkit, with a rule applied to its training part."""
    from ratinglab.cli import exporting
    from ratinglab.study.spec import HoldoutOptions

    of_windows = {"horizon": horizon, "windows": windows, "until": until, "serve": serve}
    holdout = HoldoutOptions.given({"target": target, "exclude": exclude} | of_windows)
    if recipe is None:
        split = split or ("given" if test else "windows" if holdout.of_windows() else "random")
        request = exporting.ExportRequest(transform or "none", threshold, split, seed, repeat or 0, likes_only, holdout)
        exporting.export(file, reading, test, toolkit, out, request)
    elif holdout.model_fields_set or threshold is not None or seed:
        raise RatinglabError("A recipe pins the split, the target, the threshold and the seed. Leave those out.")
    else:
        tested = exporting.RecipeRequest(recipe, repeat, transform, split, likes_only)
        exporting.export_tested(file, reading, test, toolkit, out, tested)


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # type: ignore[union-attr]
    try:
        app()
    except (RatinglabError, OSError) as error:
        sys.exit(f"Error: {error}")
    except MemoryError:
        sys.exit("Error: There is not enough memory for this data.")
