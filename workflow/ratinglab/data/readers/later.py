"""Reading later data as a recipe's own was read."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from ratinglab.data.dataset import Dataset
from ratinglab.data.durations import spell_moment
from ratinglab.data.readers.columns import role_of, without_gain
from ratinglab.data.readers.outliers import end_of_log
from ratinglab.data.readers.roles import MissingColumn
from ratinglab.errors import RatinglabError

Options = dict[str, Any]

_OF_VALUES = ("values", "unrated", "duplicates", "skip_empty", "keep_outliers", "item_sep")  # they hold for any data
_OF_COLUMNS = ("columns", "where")  # for data that has those columns
_OF_FORMAT = ("sep", "decimal", "encoding", "date_format", "member", "header", "layout")  # for a file like it
REMEMBERED = (*_OF_VALUES, *_OF_COLUMNS, *_OF_FORMAT)

_ANY_SCALE = (-sys.float_info.max, sys.float_info.max)


def remembered(options: Options) -> Options:
    kept = {key: options[key] for key in REMEMBERED if key in options and key != "columns"}
    return kept | ({"columns": columns} if (columns := without_gain(options.get("columns") or [])) else {})


def read_as_before(
    read: Callable[[Options], Dataset], before: Options, counts: bool, given: Options, warn: Callable[[str], None]
) -> tuple[Dataset, Options]:
    """With the options of `before` that suit this data, which may be a table made of the first file.

    The scale is known, so the readers must not doubt values that only look odd in a few rows.
    """
    for name in ("like", "scale"):
        if given.get(name) is not None:
            raise RatinglabError(f"The recipe has pinned the {name}, so --{name} cannot be given.")
    always, columns, of_format = (
        {key: before[key] for key in keys if key in before and key not in given}
        for keys in (_OF_VALUES, _OF_COLUMNS, _OF_FORMAT)
    )
    always |= {"signal": "counts"} if counts else {"signal": "ratings", "scale": _ANY_SCALE}
    always |= {"if_no_effect": "pass"} | given
    while True:
        try:
            dataset, used = _in_either_format(read, columns | always, of_format)
        except MissingColumn as error:
            if (lacking := error.option) not in columns:
                raise
            if lacking == "where":
                wanted = " and ".join(columns["where"])
                warn(f"The recipe keeps the rows with {wanted}. This data has no such column, so all rows are used.")
            del columns[lacking]
        else:
            if not _numbers_mislead(columns.get("columns", []), dataset):
                return dataset, used
            del columns["columns"]


def read_for_lists(
    read: Callable[[Options], Dataset], before: Options, given: Options, warn: Callable[[str], None]
) -> Dataset:
    """`read` takes the options of `before`. Nothing is trained, so no user can move another's list, and each gets one.

    So the only outliers are late rows, where their user has other rows.
    """
    dataset = read(before | {"keep_outliers": True})
    times, events = dataset.times, dataset.events
    if times is None or (before | given).get("keep_outliers") or (end := end_of_log(times, events.users())) is None:
        return dataset
    late = (times > end) & events.for_rows(events.user_sums(times <= end) > 0)
    if late.any():
        warn(
            f"Set aside {np.count_nonzero(late):,} row(s) dated long after all the others, which end on "
            f"{spell_moment(end)}. If that is wrong, give `--keep-outliers`."
        )
    return dataset.select(~late)


def _in_either_format(
    read: Callable[[Options], Dataset], options: Options, of_format: Options
) -> tuple[Dataset, Options]:
    """As that first file, or else as any other. Any table would pass for a matrix, so that is tried last."""
    ways = [of_format | options, options] if of_format else [options]
    errors = {}
    for place, way in sorted(enumerate(ways), key=lambda one: one[1].get("layout") == "wide"):
        try:
            return read(way), way
        except RatinglabError as error:
            errors[place] = error
    raise errors[0]


def _numbers_mislead(entries: list[str], dataset: Dataset) -> bool:
    """A column that was named by its number has, in this data, the name of another role."""
    by_number = {role.strip() for role, _, column in (entry.partition("=") for entry in entries) if column.isdecimal()}
    found = dataset.format.columns
    return any(role_of(found[role]) not in (role, None) for role in by_number & found.keys() & {"user", "item"})
