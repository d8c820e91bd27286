"""The kind of each event of a log, and what `values` makes it weigh."""

import numpy as np
import pyarrow as pa

from ratinglab.data.log import ONE_KIND, REVERSAL
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Bools, Floats, Ints
from ratinglab.data.readers.coded import Coded
from ratinglab.data.readers.layout import Reading
from ratinglab.data.readers.numbers import among, as_number, leave_out
from ratinglab.data.readers.places import Places
from ratinglab.errors import RatinglabError, advice

NO_KIND = "(empty)"
_MOST_KINDS = 10_000
_MOST_LISTED = 12


def rows_to_keep(kinds: Coded, keep: Bools, places: Places, options: ReadOptions, reading: Reading) -> Bools:
    """Without the kinds that are called unrated, and without the empty ones if each kind must have a weight."""
    unrated = among(kinds.spellings.to_pylist(), options.unrated, options.decimal)[kinds.codes] & keep
    reading.unrated += int(np.count_nonzero(unrated))
    keep = keep & ~unrated
    if options.values and NO_KIND not in options.values and (empty := kinds.is_empty() & keep).any():
        reading.warn(f"Left out {empty.sum():,} row(s) with no kind of event, first {places.of_first(empty)}.")
        return keep & ~empty
    return keep


def of_events(kinds: Coded | None, amounts: Floats, options: ReadOptions, reading: Reading) -> Coded | None:
    """Each row's kind, with the reversals as one of their own. None if the log has neither kinds nor reversals."""
    if kinds is not None and len(kinds.spellings) > _MOST_KINDS:
        too_many = f"{reading.columns['event']!r} has {len(kinds.spellings):,} different values, so it holds no kinds"
        if reading.clues.asks_for_target or options.values:
            raise RatinglabError(f"{reading.file}: {too_many} of event. Name the right column with --columns.")
        reading.warn(f"{too_many} of event, and is ignored.")
        reading.ignored.append(reading.columns.pop("event"))
        kinds = None
    reversals = amounts < 0
    if kinds is None and not reversals.any() and not options.values.keys() & {ONE_KIND, REVERSAL}:
        return None
    kinds = kinds or all_one_kind(len(amounts))
    names = [name or NO_KIND for name in kinds.spellings.to_pylist()]
    return Coded(np.where(reversals, np.int32(len(names)), kinds.codes), pa.array([*names, REVERSAL]))


def all_one_kind(rows: int) -> Coded:
    return Coded(np.zeros(rows, dtype=np.int32), pa.array([ONE_KIND]))


def weights(kinds: Coded, keep: Bools, places: Places, options: ReadOptions, reading: Reading) -> Floats:
    """What each spelling weighs for an amount of 1."""
    names, is_met = kinds.spellings.to_pylist(), Coded(kinds.codes[keep], kinds.spellings).tally() > 0
    by_name = [_weight(name, options, reading) for name in names]
    reading.clues.values_met |= {name.casefold() for name, met in zip(names, is_met, strict=True) if met}
    if lacking := [k for k, weight in enumerate(by_name) if weight is None and is_met[k]]:
        words = list({names[k].casefold(): names[k] for k in lacking}.values())[:_MOST_LISTED]
        entries = [f"{word}={number:g}" for word, number in options.values.items()] + [f"{w}=NUMBER" for w in words]
        raise RatinglabError(
            f"{places.of_first((kinds.codes == lacking[0]) & keep)}: --values has no weight for the kind "
            f"{names[lacking[0]]!r}. Give every kind one, which may be 0 or negative, as in "
            f"{advice('--values', ','.join(entries))}; or leave such rows out with {leave_out(words)}. "
            "A log can also be read with no weights at all."
        )
    return np.array([weight or 0.0 for weight in by_name])


def _weight(name: str, options: ReadOptions, reading: Reading) -> float | None:
    folded = name.casefold()
    if folded in options.values:
        return options.values[folded]
    if folded == REVERSAL:
        return 0
    if not options.values or "event" not in reading.columns:
        return 1
    return as_number(name, options.decimal) if reading.clues.kinds_may_be_weights else None


def shared_codes(files: list[Coded]) -> tuple[Ints, list[str]]:
    """One code for all spellings that differ only in case, in an order that the rows' order does not change."""
    spellings = [kinds.spellings.to_pylist() for kinds in files]
    names = {name.casefold(): name for name in sorted(set().union(*spellings), reverse=True)}
    names |= {REVERSAL: REVERSAL} if REVERSAL in names else {}
    code_of = {folded: code for code, folded in enumerate(sorted(names))}
    codes = [
        np.array([code_of[name.casefold()] for name in own], dtype=np.int16)[kinds.codes]
        for own, kinds in zip(spellings, files, strict=True)
    ]
    return np.concatenate(codes), [names[folded] for folded in code_of]


def values_by_kind(names: list[str], options: ReadOptions, reading: Reading) -> dict[str, float]:
    if not options.values or ("event" not in reading.columns and not options.values.keys() & {ONE_KIND, REVERSAL}):
        return {}
    by_name = {name: _weight(name, options, reading) for name in names}
    return {name: float(1 if weight is None else weight) for name, weight in by_name.items()}


def are_several(kinds: Coded | None) -> bool:
    return kinds is not None and len({name.casefold() for name in kinds.spellings.to_pylist()} - {REVERSAL}) > 1
