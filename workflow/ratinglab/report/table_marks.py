"""The marks of every table. Each means one thing, wherever it stands."""

from ratinglab.report.table import Plain, TableCell, Tone, with_interval
from ratinglab.study.comparison import Change
from ratinglab.study.statistics import Verdict

BETTER, WORSE = "*", "†"  # shown to be, by the interval
TWIN = "="  # the same training data as another rule
MOSTLY_POPULARITY = "‡"
TIED_WITH_BEST = "≈"  # not shown to be worse than the best score
COUNTS = "§"  # a dataset without a scale

MARKS: dict[str, str] = {Verdict.BETTER: BETTER, Verdict.WORSE: WORSE}
TONES: dict[str, Tone] = {Verdict.BETTER: Tone.GOOD, Verdict.WORSE: Tone.BAD}
LEGEND = f"{BETTER} is shown to be better, and {WORSE} worse."


def marked_change(change: Change | None) -> TableCell:
    """As in +4.6% [+3.6%, +5.5%]*, and empty without a change."""
    if change is None:
        return TableCell("", None, dict.fromkeys(("low", "high", "verdict")))
    shown = with_interval(change.estimate, change.low, change.high, "+.1%")
    more: dict[str, Plain] = {**shown.more, "verdict": str(change.verdict)}
    mark, tone = MARKS.get(change.verdict, ""), TONES.get(change.verdict, Tone.PLAIN)
    text = "0" if change.low == change.high == 0 else shown.text
    return TableCell(text, shown.value, more, mark=mark, tone=tone)
