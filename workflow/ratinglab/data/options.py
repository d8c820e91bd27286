"""The reading options, which the command line, the config and the Python API share."""

import csv
import re
from collections.abc import Iterable
from typing import Any, Literal, Self

from pydantic import ByteSize, Field, PositiveInt, field_validator, model_validator

from ratinglab.schema import Schema

NO_COLUMN = "-"  # as in amount=-, which keeps a column from being found by its name
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "spaces": " ", "comma": ",", "semicolon": ";"}
_YAML_BOOLEANS = {True: ("true", "yes", "on"), False: ("false", "no", "off")}


class ReadOptions(Schema):
    columns: list[str] | None = None
    sep: str | None = Field(default=None, min_length=1)
    item_sep: str | None = Field(default=None, min_length=1)  # between the items of one cell; "none" keeps it whole
    decimal: Literal[".", ","] | None = None
    encoding: str = "utf-8"
    date_format: str | None = None
    member: str | None = None
    test_member: str | None = None
    header: bool | None = None
    layout: Literal["long", "wide"] = "long"
    where: list[str] = Field(default_factory=list)
    unrated: list[str] = Field(default_factory=list)
    skip_empty: bool = False
    keep_outliers: bool = False
    scale: tuple[float, float] | None = None
    like: float | None = None
    values: dict[str, float] = Field(default_factory=dict)
    signal: Literal["ratings", "counts"] | None = None
    duplicates: Literal["latest", "first", "last", "mean", "max", "sum"] | None = None
    if_no_effect: Literal["stop", "warn", "pass"] = "stop"
    max_bytes: ByteSize = ByteSize(16 * 10**9)
    max_rows: PositiveInt = 500_000_000
    max_field: PositiveInt = 100_000

    def reads_log(self) -> bool:
        """The options alone say that the rows are events or counts, whatever the file holds."""
        entries = (entry.partition("=") for entry in self.columns or ())
        named = {role.strip().casefold() for role, _, column in entries if column.strip() not in ("", NO_COLUMN)}
        return self.signal == "counts" or (self.signal is None and bool(named & {"event", "amount"}))

    def conditions(self) -> list[tuple[str, bool, str]]:
        """Of `where`: the column, whether the value is the one to leave out, and the value."""
        parts = (condition.partition("=") for condition in self.where)
        return [
            (left.strip().removesuffix("!").strip(), left.strip().endswith("!"), value.strip())
            for left, _, value in parts
        ]

    def as_flags(self) -> list[str]:
        """The reading options that are not at their defaults, as the words of a command line."""
        words, flags = [], set(ReadOptions.model_fields)
        for name, value in self.model_dump(include=flags, exclude_defaults=True).items():
            flag = "--" + name.replace("_", "-")
            if name in ("where", "unrated"):
                words += [word for one in value for word in (flag, one)]
            elif name == "scale":
                words += [flag, *map(_spelled, value)]
            elif name == "columns":
                words += [flag, ",".join(map(_quoted, value))]
            elif name == "values":
                words += [flag, ",".join(f"{word}={_spelled(number)}" for word, number in value.items())]
            elif name in ("skip_empty", "keep_outliers"):
                words += [flag]
            elif name == "header":
                words += [flag, "yes" if value else "no"]
            else:
                words += [flag, "tab" if value == "\t" else _spelled(value)]
        return words

    @field_validator("unrated", mode="before")
    @classmethod
    def _list_codes(cls, codes: Any) -> Any:
        return [] if codes is None else [_spelled(code).strip() for code in _several(codes)]

    @field_validator("where", mode="before")
    @classmethod
    def _list_conditions(cls, where: Any) -> Any:
        if isinstance(where, dict):
            where = [f"{column}={_spelled(one)}" for column, values in where.items() for one in _several(values)]
        conditions = [] if where is None else _several(where)
        for condition in conditions:
            if not isinstance(condition, str) or not re.match(r"[^=]*[^=<>~^*\s]\s*=(?![=~])", condition):
                raise ValueError(f"give a column, = or !=, and a value, as in `--where event=play`, not {condition!r}")
        return conditions

    @field_validator("columns", mode="before")
    @classmethod
    def _split_columns(cls, columns: Any) -> Any:
        if isinstance(columns, dict):
            return [f"{role}={name}" for role, name in columns.items()]
        return next(csv.reader([columns.replace("\n", " ")])) if isinstance(columns, str) else columns

    @field_validator("sep", "item_sep")
    @classmethod
    def _spell_separator(cls, sep: str | None) -> str | None:
        return sep and _SEPARATOR_NAMES.get(sep.lower(), sep)

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError(
                f"{encoding!r} is no text encoding; try `--encoding cp1252` or `--encoding utf-16`"
            ) from None
        return encoding

    @field_validator("values", mode="before")
    @classmethod
    def _fold_words(cls, values: Any) -> Any:
        if isinstance(values, str):
            entries = re.findall(r"(.*?=[^,=]*|.+)(?:,|$)", values)  # a word may hold a comma
            values = dict(entry.rpartition("=")[::2] for entry in entries)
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


def _several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | dict) else [value]


def _spelled(value: Any) -> str:
    if value is None or isinstance(value, dict | list):
        raise ValueError(f"expected a number or a word, not {value!r}")
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _quoted(entry: str) -> str:
    return '"' + entry.replace('"', '""') + '"' if "," in entry or entry.startswith('"') else entry
