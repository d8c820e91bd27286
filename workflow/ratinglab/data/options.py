"""The reading options, which the command line, the config and the Python API share."""

from typing import Any, Literal, Self

from pydantic import ByteSize, Field, PositiveInt, field_validator, model_validator

from ratinglab.schema import Schema

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "spaces": " ", "comma": ",", "semicolon": ";"}
_YAML_BOOLEANS = {True: ("true", "yes", "on"), False: ("false", "no", "off")}


class ReadOptions(Schema):
    columns: list[str] | None = None
    sep: str | None = Field(default=None, min_length=1)
    decimal: Literal[".", ","] | None = None
    encoding: str = "utf-8"
    date_format: str | None = None
    member: str | None = None
    scale: tuple[float, float] | None = None
    like: float | None = None
    values: dict[str, float] = Field(default_factory=dict)
    signal: Literal["ratings", "counts"] | None = None
    duplicates: Literal["latest", "first", "last", "mean", "max", "sum"] | None = None
    max_bytes: ByteSize = ByteSize(16 * 10**9)
    max_rows: PositiveInt = 500_000_000
    max_field: PositiveInt = 100_000

    @field_validator("columns", mode="before")
    @classmethod
    def _split_columns(cls, columns: Any) -> Any:
        if isinstance(columns, dict):
            return [f"{role}={name}" for role, name in columns.items()]
        return columns.split(",") if isinstance(columns, str) else columns

    @field_validator("sep")
    @classmethod
    def _spell_separator(cls, sep: str | None) -> str | None:
        return sep and _SEPARATOR_NAMES.get(sep.lower(), sep)

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError(f"{encoding!r} is no text encoding; try --encoding cp1252 or utf-16") from None
        return encoding

    @field_validator("values", mode="before")
    @classmethod
    def _fold_words(cls, values: Any) -> Any:
        if isinstance(values, str):
            values = dict(entry.rpartition("=")[::2] for entry in values.split(","))
        if not isinstance(values, dict):
            return values
        return {
            word: value
            for key, value in values.items()
            for word in (_YAML_BOOLEANS[key] if isinstance(key, bool) else [str(key).strip().casefold()])
        }

    @model_validator(mode="after")
    def _like_lies_on_the_scale(self) -> Self:
        if self.scale and self.scale[0] >= self.scale[1]:
            raise ValueError("the scale's minimum must be below its maximum")
        if self.scale and self.like is not None and not self.scale[0] <= self.like <= self.scale[1]:
            raise ValueError(f"the like threshold {self.like:g} lies outside the scale")
        return self
