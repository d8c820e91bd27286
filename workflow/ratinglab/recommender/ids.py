"""Between the ids that a caller uses and the codes of a model."""

from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np

from ratinglab.data.ratings import Ints


def as_text(given: Any) -> str:
    """As the readers spell a table's cell: 7, 7.0 and "7" are one."""
    if isinstance(given, bool | np.bool_):
        return str(given).lower()
    if isinstance(given, Integral) or (isinstance(given, Real) and float(given).is_integer()):
        return str(int(given))  # type: ignore[call-overload]
    return (given.decode(errors="replace") if isinstance(given, bytes) else str(given)).strip()


class ItemIds:
    """An id matches as text or as a number, and comes back with the type that it was trained with."""

    def __init__(self, texts: list[str], typed: list[Any] | None = None) -> None:
        self.texts, self.typed = texts, texts if typed is None else typed
        self.codes: dict[Any, int] = {text: code for code, text in enumerate(texts)}
        # A shortcut for ids that come as numbers.
        self.codes |= {int(text): code for code, text in enumerate(texts) if _is_short_integer(text)}

    def __len__(self) -> int:
        return len(self.texts)

    def code(self, given: Any) -> int | None:
        code = self.codes.get(given)
        return self.codes.get(as_text(given), self.codes.get(str(given))) if code is None else code

    def codes_of(self, ids: Iterable[Any]) -> Ints:
        """An unknown id gets the code after the last."""
        found = map(self.code, ids)
        return np.array([len(self.texts) if code is None else code for code in found], dtype=np.int32)

    def plain(self) -> dict[str, Any]:
        """For JSON, in which an id that is neither text nor a number becomes text."""
        typed = [
            one if type(one) in (int, float, bool) else text for one, text in zip(self.typed, self.texts, strict=True)
        ]
        return {"texts": self.texts, "typed": None if typed == self.texts else typed}


def _is_short_integer(text: str) -> bool:
    return len(text) < 16 and text.isdecimal() and str(int(text)) == text
