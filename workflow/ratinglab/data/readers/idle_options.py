"""Options that had no effect. Whoever gave one expected another reading than they got."""

from collections.abc import Iterator

from ratinglab.data.log import REVERSAL
from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.layout import Reading
from ratinglab.errors import RatinglabError

_TEXT_FORMATS = ("text", "Netflix Prize")


def check(readings: list[Reading], options: ReadOptions) -> None:
    """One that would change what the rows mean is an error. One that the format makes needless is pointed out."""
    if options.if_no_effect == "pass":
        return
    for problem in _meaning_lost(readings, options):
        if options.if_no_effect != "warn":
            raise RatinglabError(f"{readings[0].file}: {problem}")
        readings[0].warn(problem)
    for problem in _needless(readings, options):
        readings[0].warn(problem)


def _meaning_lost(readings: list[Reading], options: ReadOptions) -> Iterator[str]:
    columns = readings[0].columns
    # A weight for reversals is a policy, which holds whether or not this file has any.
    if (words := options.values.keys() - {REVERSAL}) and not words & _values_met(readings):
        column = columns.get("event") or columns.get("rating") or columns.get("amount")
        where = f"nowhere in {column!r}" if column else "in no column of ratings or kinds"
        yield (
            f"--values has no effect: its words, such as {min(words)!r}, are {where}. "
            "Name their column with --columns, as the event or the rating, or leave out --values."
        )
    if options.date_format and not any("time" in reading.columns for reading in readings):
        remedy = readings[0].clues.time_advice or "`--columns time=NAME`"
        yield f"--date-format has no effect, since no column is the time. Give {remedy}, or leave out --date-format."


def _needless(readings: list[Reading], options: ReadOptions) -> Iterator[str]:
    main = readings[0]
    if options.sep and not any(reading.format in _TEXT_FORMATS for reading in readings):
        yield f"--sep has no effect on this format, {main.format}."
    if options.header is False and not any(reading.format.startswith(("text", "xlsx")) for reading in readings):
        yield f"--header has no effect on this format, {main.format}."
    are_whole = (one.members in ([], [one.file]) and not one.format.startswith("xlsx") for one in readings)
    if options.member and all(are_whole):
        yield "--member has no effect, since this is no archive, folder or workbook."
    met = _values_met(readings)
    if "event" in main.columns and options.values.keys() & met and (unmet := options.values.keys() - met - {REVERSAL}):
        why = f" A row with a negative amount is of the kind {REVERSAL!r}." if REVERSAL in met else ""
        yield f"--values weighs {', '.join(map(repr, sorted(unmet)))}, but no event is of that kind.{why}"


def _values_met(readings: list[Reading]) -> set[str]:
    return set().union(*(reading.clues.values_met for reading in readings))
