"""A file's times, or why it has none that can be used. Only a split by time or a repeated pair makes that an error."""

import numpy as np
import pyarrow.compute as pc

from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Bools, Floats
from ratinglab.data.readers.coded import Coded
from ratinglab.data.readers.layout import Reading
from ratinglab.data.readers.names import plain
from ratinglab.data.readers.numbers import BadSpelling
from ratinglab.data.readers.places import Places
from ratinglab.data.readers.times import in_a_coarser_unit, in_seconds, parse_times

_YEAR = 365.25 * 86_400
_EARLIEST, _LATEST = (1700 - 1970) * _YEAR, (9000 - 1970) * _YEAR
_ZEROS = ("1753-01-01", "1899-12-30", "1899-12-31", "1900-01-01", "1970-01-01")  # of databases and spreadsheets
_SPREADSHEET_DAYS = (30_000, 55_000)  # from 1982 to 2050
_SPREADSHEET_1970 = 25_569


def read_times(
    coded: Coded | Floats | None, keep: Bools, places: Places, options: ReadOptions, reading: Reading
) -> tuple[Floats | None, str]:
    if coded is None:
        unused = reading.clues.time_advice
        return None, f"{reading.file} has no time column." + (unused and f" To name one, give {unused}.")
    try:
        times = _seconds(coded, keep, options)
        problem = _problem(times, keep, places)
    except BadSpelling as bad:
        assert isinstance(coded, Coded)
        problem = places.explain(bad, coded, "time")
    if problem:
        reading.warn(f"Times cannot be used. {problem}")
        return None, problem
    _point_out_zeros(times, places, reading)
    return _from_spreadsheet_days(times, reading), ""


def spelled(seconds: float) -> str:
    return str(np.datetime64(int(seconds), "s")).replace("T", " ")


def _seconds(coded: Coded | Floats, keep: Bools, options: ReadOptions) -> Floats:
    """Rows that are left out have no say: they often hold NA or 0."""
    if not isinstance(coded, Coded):
        return in_seconds(coded if keep.all() else np.where(keep, coded, np.nan))
    spellings = coded.spellings
    if not keep.all():
        spellings = pc.if_else(Coded(coded.codes[keep], spellings).tally() > 0, spellings, "")
    return parse_times(spellings.to_pylist(), options.date_format)[coded.codes]


def _problem(times: Floats, keep: Bools, places: Places) -> str:
    if (missing := np.isnan(times) & keep).any():
        return f"{places.of_first(missing)}: the time is empty."
    if not _EARLIEST < np.fmin.reduce(times) <= np.fmax.reduce(times) < _LATEST:
        unset = ((times <= _EARLIEST) | (times >= _LATEST)) & keep
        return (
            f"{places.of_first(unset)}: the time is {spelled(times[unset.argmax()])}, which programs write for one "
            f"that was never set. Mend or remove the {np.count_nonzero(unset):,} such row(s)."
        )
    if (coarser := in_a_coarser_unit(times)) is not None:
        return f"{places.of_first(coarser & keep)}: the time has fewer digits than others. Are units mixed?"
    return ""


def _point_out_zeros(times: Floats, places: Places, reading: Reading) -> None:
    first, last = np.fmin.reduce(times), np.fmax.reduce(times)
    is_zero = spelled(first + 43_200)[:10] in _ZEROS  # in any zone
    if is_zero and np.fmin.reduce(times, where=times > first, initial=last) > first + 15 * _YEAR:
        reading.warn(
            f"{places.of_first(times == first)}: the time is {spelled(first)}, long before all others. If it was "
            f"never set, mend the {np.count_nonzero(times == first):,} such row(s): they count as the oldest."
        )


def _from_spreadsheet_days(times: Floats, reading: Reading) -> Floats:
    """A date that lost its format is a number such as 45352.5. Whole ones may as well number the rows."""
    first = np.fmin.reduce(times)
    if not _SPREADSHEET_DAYS[0] < first <= np.fmax.reduce(times) < _SPREADSHEET_DAYS[1]:
        return times
    if "date" not in plain(reading.columns["time"]) and not (times % 1 > 0).any():
        return times
    seconds = ((times - _SPREADSHEET_1970) * 86_400).round(3)
    reading.warn(f"Read the times as a spreadsheet's days, so that {first:.10g} is {spelled(np.fmin.reduce(seconds))}.")
    return seconds
