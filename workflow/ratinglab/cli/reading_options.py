"""The reading options, declared once for every command that takes a file."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

# Each option's type, the name of its value, and its help.
_OPTIONS: dict[str, tuple[Any, str, str]] = {
    "columns": (str, "SPEC", "ROLE=NAME for user, item, rating, time, event or amount; or roles: user,item,-,rating."),
    "sep": (str, "TEXT", "The separator, if it is not found: , ; tab :: space."),
    "decimal": (str, "MARK", "The decimal mark, . or ,"),
    "encoding": (str, "NAME", "The text encoding, if it is not UTF-8."),
    "date_format": (str, "FORMAT", "How dates are spelled, such as %d/%m/%Y."),
    "member": (str, "NAME", "The file in an archive or folder, a pattern for several, or the sheet of a workbook."),
    "test_member": (str, "NAME", "The file or sheet that holds the test ratings."),
    "header": (str, "yes|no", "Whether the first row names the columns, if that is not found."),
    "layout": (str, "KIND", "long, a row for each rating; or wide, a matrix of users by items."),
    "where": (
        list[str],
        "COLUMN=VALUE",
        "Keep only these rows. Repeat it for any of several values, or for several columns.",
    ),
    "unrated": (list[str], "VALUE", "A code for no rating, such as 0, -1, 99 or NA. Repeatable."),
    "skip_empty": (bool, "", "Leave out the rows that have no user or no item."),
    "scale": (tuple[float, float], "MIN MAX", "The rating scale. By default, the lowest and highest training rating."),
    "like": (float, "X", "The lowest rating that is a like. By default, three quarters up the scale."),
    "values": (str, "MAP", "Numbers for words, such as up=1,down=0, or your weights for kinds of event."),
    "signal": (str, "KIND", "ratings, or counts: plays, clicks, seconds or any log of events."),
    "duplicates": (str, "WHICH", "For a repeated user and item: latest, first, last, mean, max or sum."),
    "if_no_effect": (str, "WHAT", "stop, warn or pass, when --values or --date-format has no effect."),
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

    parameters = [one for one in inspect.signature(command).parameters.values() if one.name != "reading"]
    for name, (kind, value_name, text) in _OPTIONS.items():
        option = typer.Option(f"--{name.replace('_', '-')}", metavar=value_name, help=text, rich_help_panel="Reading")
        annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
        parameters.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation))
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {one.name: one.annotation for one in parameters}
    return with_options
