"""A trained recommender's lists for every user of a log, a few users at a time."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ratinglab.data.log import AMOUNT, KIND, ONE_KIND, REVERSAL, TIME, History, Log
from ratinglab.data.ratings import Ratings
from ratinglab.errors import RatinglabError
from ratinglab.models.scorers.base import row_of
from ratinglab.recommender.event_format import EventFormat
from ratinglab.recommender.lister import Allowed, Listed, Query
from ratinglab.recommender.trained import Trained

_SCORES_AT_ONCE, _FEWEST_USERS = 2**19, 16


def lists_of(
    trained: Trained, log: Log, top: int, allowed: Allowed, now: float | None, warn: Callable[[str], None]
) -> Iterator[tuple[Listed, Query]]:
    """For each user in turn. What can be wrong with the log is found before the first."""
    log = _in_known_kinds(log, trained.form)
    if log.times is not None and now is not None:
        log = log.select(log.times < now)
    elif log.times is None and trained.form.has_times:
        log = replace(log, columns=log.columns | {TIME: np.full(len(log.events), now or 0.0)})
    lister, codes = trained.lister, trained.ids.codes_of(log.item_ids)
    is_known = (codes < len(trained.ids))[log.events.items]
    if (unknown := np.count_nonzero(~is_known)) > len(log.events) / 2:
        warn(
            f"{unknown:,} of these {len(log.events):,} events are on items that the model does not know. Its ids look "
            f"like {trained.ids.texts[0]!r}. If yours do too, train it again."
        )
    log = log.select(is_known) if unknown else log
    has_history = log.events.user_counts() > 0
    query, hidden = lister.queries(History.of(log, trained.form.scale, now), codes)
    step = max(_SCORES_AT_ONCE // query.n_items, _FEWEST_USERS)

    def each() -> Iterator[tuple[Listed, Query]]:
        for first in range(0, query.n_users, step):
            some = _sorted_part(query, first, first + step)
            # A sparse model of a large catalogue gains nothing from scoring users together.
            together = lister.ranker.scores_of_all(some) if lister.ranker.rest is None else [None] * some.n_users
            for place, scores in enumerate(together):
                own = Query(*row_of(some, place), row_of(hidden, first + place)[0])
                if scores is None and has_history[first + place]:
                    yield lister.listed_for(own, top, allowed), own
                else:
                    yield lister.listed(scores if has_history[first + place] else None, own.hidden, top, allowed), own

    return each()


def _in_known_kinds(log: Log, form: EventFormat) -> Log:
    """Spelled as in training."""
    if not form.scale.counts:
        return log
    if set(log.kind_names()) <= {ONE_KIND, REVERSAL} and ONE_KIND not in form.kind_codes:
        if form.needs_kinds():
            raise RatinglabError(
                f"This recommender knows the kinds of event {', '.join(form.kinds)}, and this log names none. "
                "Name their column with `--columns event=NAME`."
            )
        return log
    if not log.kinds and not form.has_kinds:
        return log
    names = list(form.kinds)
    columns = log.columns if log.kinds else log.columns | {KIND: log.kind_codes(), AMOUNT: log.amounts()}
    return replace(log, columns=columns, kinds=[names[form.kind_code(kind)] for kind in log.kind_names()])


def _sorted_part(query: Ratings, first: int, end: int) -> Ratings:
    """Those users' rows, in the order of the model's codes."""
    offsets = query.offsets[first : end + 1]
    rows = slice(offsets[0], offsets[-1])
    part = Ratings(offsets - offsets[0], query.items[rows], query.values[rows], query.n_items)
    order = np.lexsort((part.items, part.users()))
    return replace(part, items=part.items[order], values=part.values[order])
