"""Between the ids that a caller uses and the codes of a model, also for the filters `only` and `without`."""

from collections.abc import Iterable
from copy import copy
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ratinglab.data.ratings import Bools, Ints
from ratinglab.data.readers.columns import plain
from ratinglab.data.readers.format import Format, as_text, plain_id
from ratinglab.errors import RatinglabError
from ratinglab.recommender.lists import Filter

ALMOST_NONE = 0.02  # of a log's events are on known items: then its ids are spelled otherwise, and not merely new


class ItemIds:
    """An id matches as text or as a number, and comes back with the type that it was trained with."""

    def __init__(self, texts: list[str], typed: list[Any] | None = None) -> None:
        self.texts, self.typed = texts, texts if typed is None else typed
        self.codes: dict[Any, int] = {plain_id(text): code for code, text in enumerate(texts) if ".0" in text}
        self.codes |= {text: code for code, text in enumerate(texts)}
        # A shortcut for ids that come as numbers.
        self.codes |= {int(text): code for code, text in enumerate(texts) if _is_short_integer(text)}

    def __len__(self) -> int:
        return len(self.texts)

    def code(self, given: Any) -> int | None:
        try:
            if (code := self.codes.get(given)) is not None:
                return code
        except TypeError:
            raise RatinglabError(f"An item's id is text or a number, not {given!r:.80}.") from None
        text = as_text(given).strip()
        code = self.codes.get(text, self.codes.get(plain_id(text), self.codes.get(str(given))))
        if code is None and isinstance(given, float) and abs(given) >= 2**53:
            raise RatinglabError(f"The item {text} is a long number that was rounded. Give ids as integers or text.")
        return code

    def codes_of(self, ids: Iterable[Any]) -> Ints:
        """An unknown id gets the code after the last."""
        found = map(self.code, ids)
        return np.array([len(self.texts) if code is None else code for code in found], dtype=np.int32)

    def among(self, marked: Bools) -> "ItemIds":
        """The others are unknown, though all keep their codes."""
        fewer, is_kept = copy(self), marked.tolist()
        fewer.codes = {given: code for given, code in self.codes.items() if is_kept[code]}
        return fewer

    def twin(self, unknown: str) -> str | None:
        """A known id that differs only in case, punctuation or leading zeros."""
        bare = plain(unknown).lstrip("0")
        return next((text for text in self.texts if plain(text).lstrip("0") == bare), None)

    def beside(self, unknown: str) -> str:
        """One id of each, for a message."""
        return (
            f"This log has ids such as {unknown!r:.80}, and the model such as {self.twin(unknown) or self.texts[0]!r}."
        )

    def plain(self) -> dict[str, Any]:
        """For JSON, in which an id that is neither text nor a number becomes text."""
        typed = [
            one if type(one) in (int, float, bool) else text for one, text in zip(self.typed, self.texts, strict=True)
        ]
        return {"texts": self.texts, "typed": None if typed == self.texts else typed}


def item_filter(only: Any, without: Any, ids: ItemIds, form: Format) -> Filter | None:
    """Each is ids, one id, a table, or the `Path` of a file. `form` is the training data's."""
    if only is None and without is None:
        return None
    named = (_named_items(only, "only", ids, form), _named_items(without, "without", ids, form))
    return Filter(*(None if one is None else ids.codes_of(one) for one in named))


def _named_items(given: Any, option: str, ids: ItemIds, form: Format) -> Iterable[Any] | None:
    if given is None or type(given) in (list, set):
        return given
    if isinstance(given, PathLike) or hasattr(given, "columns"):
        from ratinglab.data.readers.items import item_column, read_ids  # they import Arrow, which plain ids do without

        item_name = form.columns.get("item", "")
        if isinstance(given, PathLike):
            return read_ids(Path(given).expanduser(), item_name, ids.codes)
        names = list(getattr(given, "column_names", given.columns))
        if (at := item_column(list(map(str, names)), item_name)) is None and len(names) != 1:
            raise RatinglabError(f"The table for {option} has several columns, and none is named item. Name it so.")
        column = given[names[at or 0]]
        return list(column.to_pylist() if hasattr(column, "to_pylist") else column)
    if isinstance(given, Iterable) and not isinstance(given, str | bytes) and getattr(given, "shape", None) != ():
        return given
    if ids.code(given) is None:
        raise RatinglabError(f"{option} takes a list of item ids, or the Path of a file of them, not {given!r:.80}.")
    return [given]


def _is_short_integer(text: str) -> bool:
    return len(text) < 16 and text.isdecimal() and str(int(text)) == text
