"""The one kind of failure that is shown without a traceback."""

import shlex
from collections.abc import Iterable
from difflib import get_close_matches


class RatinglabError(ValueError):
    """A problem that the user can fix. The message names its cause."""


def advice(*words: str) -> str:
    """Options as a message suggests them: ready to paste, and in a form that the Python API can reword."""
    shown = (char if char.isprintable() or char == "\t" else repr(char)[1:-1] for char in shlex.join(words))
    return f"`{''.join(shown)}`"  # a file's control codes must not reach the terminal


def unknown(kind: str, name: str, known: Iterable[str]) -> RatinglabError:
    """The error for a name that is not among `known`, with the nearest one suggested."""
    choices = list(known)
    nearest = "".join(f" Did you mean {match!r}?" for match in get_close_matches(name, choices, n=1))
    return RatinglabError(f"Unknown {kind} {name!r}.{nearest} Choose from: {', '.join(choices) or 'nothing'}.")
