"""What the fields of an event mean: the readers' rules for a file, for one event at a time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ratinglab.data.log import ONE_KIND, REVERSAL, Log
from ratinglab.data.readers.numbers import among, as_number
from ratinglab.data.scale import Scale
from ratinglab.data.target import kind_counts
from ratinglab.errors import RatinglabError, unknown
from ratinglab.recommender.ids import as_text
from ratinglab.recommender.moments import is_empty

Worth = tuple[float, int, float]  # an event's value, the code of its kind, and the size of its amount


@dataclass(frozen=True)
class EventFormat:
    scale: Scale
    kinds: dict[str, float]  # every kind that is known, in the readers' order, with its weight for an amount of 1
    has_kinds: bool  # the training log had a column of them, or reversals
    plain_kind: str  # of an event that names none: the commonest target
    words: dict[str, float]  # the numbers that `values` gives to ratings or counts
    unrated: list[str]
    duplicates: str
    has_times: bool
    date_format: str | None
    roles: dict[str, str]  # by the name of its column in the training data

    @classmethod
    def of(
        cls, log: Log, scale: Scale, targets: tuple[str, ...], columns: dict[str, str], options: dict[str, Any]
    ) -> "EventFormat":
        """`targets` and the kinds that `values` weighs are known even if this log has none of them."""
        values = options.get("values", {})
        weighed = values if "event" in columns else {key: values[key] for key in values.keys() & {ONE_KIND, REVERSAL}}
        names = {kind.casefold(): kind for kind in (*weighed, *targets, *log.kind_names(), REVERSAL)}
        kinds = {
            names[folded]: log.kind_values.get(names[folded], weighed.get(folded, float(folded != REVERSAL)))
            for folded in sorted(names)
        }
        met = [kind for kind in kind_counts(log) if kind != REVERSAL] or [REVERSAL]
        return cls(
            scale,
            kinds if scale.counts else {},
            bool(log.kinds),
            next((kind for kind in met if kind in targets), met[0]),
            {} if "event" in columns else values,
            options.get("unrated", []),
            options.get("duplicates") or ("sum" if scale.counts else "latest"),
            log.times is not None,
            options.get("date_format"),
            {column: role for role, column in columns.items() if column != role},
        )

    @cached_property
    def kind_codes(self) -> dict[str, int]:
        return {kind.casefold(): code for code, kind in enumerate(self.kinds)}

    def needs_kinds(self) -> bool:
        return len(self.kinds.keys() - {REVERSAL}) > 1

    def kind_code(self, name: str) -> int:
        if (code := self.kind_codes.get(name.casefold())) is None:
            raise unknown("kind of event", name, self.kinds)
        return code

    def worth(self, kind: Any, number: Any) -> Worth | None:
        """`number` is the rating or the amount. None for an event that a file's reader would leave out."""
        if not self.scale.counts:
            rating = self._rating(kind, number)
            return None if rating is None else (rating, 0, 1.0)
        name = self.plain_kind if is_empty(kind) else as_text(kind)
        if self._is_unrated(name):
            return None
        code, amount = self.kind_code(name), 1.0 if is_empty(number) else self._number(number, "amount")
        if amount is None:
            return None
        code = self.kind_codes[REVERSAL] if amount < 0 else code
        return list(self.kinds.values())[code] * abs(amount) + 0.0, code, abs(amount)

    def _rating(self, kind: Any, rating: Any) -> float | None:
        if not is_empty(rating):
            return self._number(rating, "rating")
        if is_empty(kind):
            return self.scale.high if rating is None else None
        if as_text(kind).casefold() not in self.words:
            raise RatinglabError(
                f"This recommender was trained on ratings, so it knows no kind of event {kind!r}. "
                f"Give a rating from {self.scale.low:g} to {self.scale.high:g}."
            )
        return self._number(kind, "rating")

    def _number(self, given: Any, what: str) -> float | None:
        text = as_text(given)
        if self._is_unrated(text):
            return None
        number = self.words.get(text.casefold(), as_number(text, "."))
        if number is None:
            words = f", nor one of {', '.join(self.words)}" if self.words else ""
            raise RatinglabError(f"The {what} {given!r:.80} is not a finite number{words}.")
        return number + 0.0

    def _is_unrated(self, text: str) -> bool:
        return bool(self.unrated and among([text], self.unrated, None)[0])
