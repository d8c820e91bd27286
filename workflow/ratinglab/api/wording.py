"""Messages in the words of the Python API: `unrated=0` where the command line says `--unrated 0`."""

import inspect
import re
import shlex
import warnings
from collections.abc import Callable
from functools import wraps
from os import PathLike
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from ratinglab.errors import RatinglabError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_FLAG = r"--[a-z][a-z-]*"
_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
_MENTION = re.compile(
    rf"`(?P<advice>{_FLAG}[^`]*)`"
    r"""|(?<!\w)(?:'[^'\n]*'|"[^"\n]*")"""  # the user's own text, which stays as it is
    rf"|(?<![\w/.-])(?P<bare>--split (?:given|random|kfold|rolling|latest|time|windows)\b|{_FLAG}(?: {_NUMBER}\b)*)"
)
_KEYWORDS = {"set": "settings", "add-signal": "signals"}
_SWITCHES = ("skip_empty", "keep_outliers", "keep_all", "accept_changes")
_MAPPINGS = ("columns", "where", "values", "settings")


def in_api_words(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """For a public function: its errors name keywords, not flags. It gives its warnings through `warn`."""

    @wraps(function)
    def reworded_function(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        try:
            return function(*arguments, **keywords)
        except RatinglabError as error:
            error.args = (reworded(str(error)),)
            raise

    return reworded_function


def warn(message: str) -> None:
    """A warning in the API's words, at the line of the caller's own code."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] == "ratinglab":
        frame, level = frame.f_back, level + 1
    warnings.warn(reworded(message), stacklevel=level)


def reworded(message: str) -> str:
    def replacement(match: re.Match[str]) -> str:
        flags = match["advice"] or match["bare"]
        try:
            return f"`{_as_keywords(shlex.split(flags))}`" if flags else match[0]
        except ValueError:  # a backtick in the user's text cut a quotation short
            return match[0]

    return _MENTION.sub(replacement, message)


def _as_keywords(words: list[str]) -> str:
    given: dict[str, list[str]] = {}
    values: list[str] = []
    for word in words:
        if re.fullmatch(_FLAG, word):
            values = given.setdefault(_KEYWORDS.get(word[2:], word[2:].replace("-", "_")), [])
        else:
            values.append(word)
    return ", ".join(
        f"{name}={_as_python(name, values)}" if values else f"{name}=True" if name in _SWITCHES else name
        for name, values in given.items()
    )


def _as_python(name: str, values: list[str]) -> str:
    if name == "header":
        return str(values == ["yes"])
    if name == "scale":
        return f"({', '.join(values)})"
    if name in _MAPPINGS and all("=" in value for value in values):
        entries = values if name == "where" else re.findall(r"(.*?=[^,=]*)(?:,|$)", ",".join(values))
        pairs = [entry.split("=", 1) for entry in entries]
        as_value = repr if name in ("columns", "where") else _literal
        return "{" + ", ".join(f"{key!r}: {as_value(value)}" for key, value in pairs) + "}"
    literals = list(map(repr if name in ("member", "test_member") else _literal, values))
    return literals[0] if len(literals) == 1 else f"[{', '.join(literals)}]"


def _literal(word: str) -> str:
    return word if re.fullmatch(_NUMBER, word) and not re.match(r"-?0\d", word) else repr(word)


def as_path(path: Any) -> Path:
    if not isinstance(path, str | PathLike):
        raise RatinglabError(f"Expected a path, not {type(path).__name__}.")
    return Path(path).expanduser()
