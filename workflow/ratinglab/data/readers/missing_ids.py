"""Rows whose user or item is empty, or is a mark that stands for none."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Bools
from ratinglab.data.readers.coded import Coded
from ratinglab.data.readers.layout import Reading
from ratinglab.data.readers.names import NO_ID, SPREADSHEET_ERRORS, TOTALS
from ratinglab.data.readers.numbers import among, leave_out
from ratinglab.data.readers.places import Places
from ratinglab.errors import RatinglabError


def rows_to_leave_out(
    sides: dict[str, Coded], ratings: Coded | None, places: Places, options: ReadOptions, reading: Reading
) -> Bools | None:
    """Those that `skip_empty` or `unrated` name, or None if there are none."""
    marked = [rows for role, ids in sides.items() for rows in _marks(role, ids, ratings, places, options, reading)]
    if options.skip_empty:
        empty = {role: ids.is_empty() for role, ids in sides.items()}
        if (either := empty["user"] | empty["item"]).any():
            reading.skipped = int(np.count_nonzero(either))
            which = " and ".join(
                f"{np.count_nonzero(rows):,} with no {role}" for role, rows in empty.items() if rows.any()
            )
            reading.warn(f"Left out {reading.skipped:,} of {places.rows:,} rows: {which}.")
            marked.append(either)
    return np.logical_or.reduce(marked) if marked else None


def refuse_empty(sides: dict[str, Coded], keep: Bools, places: Places, reading: Reading) -> None:
    for role, ids in sides.items():
        if (empty := ids.is_empty() & keep).any():
            fuller = reading.clues.fuller_ids.get(role)
            raise RatinglabError(
                f"{places.of_first(empty)}: the {role} is empty, as in {np.count_nonzero(empty):,} of {places.rows:,} "
                f"rows. {f'For a fuller column, give {fuller}. ' if fuller else ''}"
                "To leave such rows out, give `--skip-empty`."
            )


def _marks(
    role: str, ids: Coded, ratings: Coded | None, places: Places, options: ReadOptions, reading: Reading
) -> list[Bools]:
    """The rows of each error, total or placeholder that is called unrated. Others are pointed out."""
    marked = []
    suspects = pc.is_in(ids.spellings, pa.array([*SPREADSHEET_ERRORS, *TOTALS, *NO_ID]))
    for index in pc.indices_nonzero(suspects).to_pylist():
        name, rows = ids.spellings[index].as_py(), ids.codes == index
        # Without --skip-empty, `--unrated NA` speaks of ratings, and a user may be called NA.
        if among([name], options.unrated, None)[0] and (name not in NO_ID or options.skip_empty):
            marked.append(rows)
        elif name in TOTALS:
            if rows[-1]:
                reading.warn(f"The last {role} is {name!r}. If it sums up the others, give {leave_out([name])}.")
        elif name in NO_ID:
            if np.count_nonzero(rows) > 1:
                reading.warn(
                    f"{np.count_nonzero(rows):,} rows have the {role} {name!r}, and count as one {role}. If it means "
                    f"that there is none, give {leave_out([name], '--skip-empty')}."
                )
        elif (rated := rows if ratings is None else rows & ~ratings.is_empty()).any():
            raise RatinglabError(
                f"{places.of_first(rated)}: the {role} is {name!r}, a spreadsheet's error and no id. "
                f"Mend the {rated.sum():,} such row(s), or leave them out with {leave_out([name])}."
            )
    return marked
