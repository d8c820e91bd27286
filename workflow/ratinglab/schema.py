"""Typed settings that refuse unknown keys and explain a mistake in one message."""

from collections.abc import Callable
from functools import cache
from typing import Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, model_validator

from ratinglab.errors import RatinglabError, unknown

Record = TypeVar("Record")


class Schema(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise unknown("key", str(key), cls.model_fields)
        return given

    @classmethod
    def checked(cls, given: Any, what: str) -> Self:
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            reason = first["msg"].removeprefix("Value error, ")
            if first["type"] not in ("value_error", "missing"):
                reason += f", not {first['input']!r}"
            raise RatinglabError(f"{what}{place and f', at {place}'}: {reason}") from None


def from_plain(kind: type[Record], plain: Any) -> Record:
    """A dataclass from what `as_plain` or `dataclasses.asdict` made of it."""
    return _adapter(kind).validate_python(plain)


def as_plain(record: Any) -> Any:
    return _adapter(type(record)).dump_python(record, mode="json")


_adapter: Callable[[Any], TypeAdapter[Any]] = cache(TypeAdapter)
