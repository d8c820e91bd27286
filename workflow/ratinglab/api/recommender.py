"""A trained recommender in Python. To load it and ask it about a history needs NumPy and pydantic alone."""

from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, timedelta
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ratinglab.api.wording import as_path, in_api_words, warn
from ratinglab.errors import RatinglabError
from ratinglab.models.scorers.base import Arrays, Scorer
from ratinglab.recommender import storage
from ratinglab.recommender.histories import HistoryParser, parsed_log
from ratinglab.recommender.ids import item_filter
from ratinglab.recommender.lists import NO_ITEM, Filter
from ratinglab.recommender.ranker import Ranked
from ratinglab.recommender.signals import Signal
from ratinglab.recommender.trained import Recommendation, Trained
from ratinglab.recommender.updating import updated
from ratinglab.transforms.base import Transform

if TYPE_CHECKING:
    import pandas as pd

    from ratinglab.data.dataset import Dataset
    from ratinglab.study.score import Score

__all__ = ["Recommendation", "Recommender"]

Moment = float | str | date | None


class Recommender:
    """A rule, a fitted model and any ranking, as the study scored them. Training leaves no user's id or history in it.

    `only` and `without` are item ids, or the `Path` of a file of them. They apply before a list is cut to `top`.
    Calls from several threads, and after a fork, are safe.
    """

    def __init__(self, trained: Trained) -> None:
        self._trained, self._parser = trained, HistoryParser(trained.form, trained.history_ids)

    @classmethod
    @in_api_words
    def load(
        cls, path: str | PathLike[str], *, transform: Any = None, model: Any = None, signals: Any = None
    ) -> "Recommender":
        """The file holds no code, so give your own transform, model or signals again."""
        return cls(load_trained(as_path(path), transform, model, signals, warn))

    @in_api_words
    def save(self, path: str | PathLike[str]) -> None:
        """One .npz file, which takes its name only once it is whole."""
        storage.save(self._trained, as_path(path))

    @property
    def items(self) -> list[Any]:
        """The ids of the items that it can list."""
        return [self._trained.ids.typed[code] for code in np.flatnonzero(self._trained.catalogue.known)]

    @property
    def kinds(self) -> list[str]:
        """The kinds of event that a history may hold. There are none on ratings."""
        return list(self._trained.form.kinds)

    @property
    def trained_until(self) -> datetime | None:
        """The time of the last event that it was trained on."""
        latest = self._trained.latest
        return None if latest is None else datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=latest)

    @in_api_words
    def recommend(
        self,
        history: Any,
        top: int = 10,
        *,
        only: Any = None,
        without: Any = None,
        now: Moment = None,
        explain: bool = False,
    ) -> list[Recommendation]:
        """The best items for anyone with this history. An empty one gets the trending list.

        A history is a DataFrame, or a list of item ids or of dicts: `item`, and `event`, `amount`, `rating` and `time`
        where they apply. An event with no time happens `now`, and one dated `now` or later is left out.
        With `explain`, `because` has what each cause adds to the score, the most first.
        """
        length, allowed = _length(top), self._allowed(only, without)
        return self._trained.recommend(self._parser.read(history, self._trained.moment(now)), length, allowed, explain)

    @in_api_words
    def recommend_all(
        self,
        log: Any,
        top: int = 10,
        *,
        only: Any = None,
        without: Any = None,
        now: Moment = None,
        explain: bool = False,
        **options: Any,
    ) -> "pd.DataFrame":
        """user, rank, item and score for each user of a file or a table, which is read as the training data was."""
        import pandas as pd  # slow to import, and one history does not need it

        from ratinglab.data.readers.later import read_for_lists

        trained, length, allowed = self._trained, _length(top), self._allowed(only, without)
        moment = trained.moment(now)
        dataset = read_for_lists(partial(self._read, log, options), trained.recipe["reading"], options, warn)
        assert dataset.given_ids
        parsed = parsed_log(dataset.without_test_file(), trained.form, trained.history_ids, moment, warn)
        items = pd.Index(trained.ids.typed, tupleize_cols=False)
        return lists_frame(trained.recommend_all(parsed, length, allowed), dataset.given_ids[0], items, explain)

    @in_api_words
    def score(self, log: Any, **options: Any) -> "Score":
        """How it did on the events of `log` that came after its training: `value`, `cases`, `baselines`, `forecast`."""
        from ratinglab.study.score import reading_of, score_of  # slow to import, and serving does without

        return score_of(self._trained, self._read(log, options, reading_of(self._trained)), warn)

    @in_api_words
    def similar(self, item: Any, top: int = 10, *, only: Any = None, without: Any = None) -> list[Recommendation]:
        """The items nearest to one item or to a list of them: by what users went on to, the model, and content."""
        is_basket = isinstance(item, Iterable) and not isinstance(item, str | bytes) and getattr(item, "shape", 1) != ()
        return self._trained.similar(list(item) if is_basket else [item], _length(top), self._allowed(only, without))

    @in_api_words
    def update(self, events: Any = None, *, items: Any = None, now: Moment = None, **options: Any) -> "Recommender":
        """A new recommender whose counters have the latest `events`, and which lists their new items and `items`.

        Nothing is fitted again, and this one still serves. An event that is sent twice counts once.
        """
        import pandas as pd

        from ratinglab.data.readers.items import table_for_update
        from ratinglab.data.readers.later import read_for_lists

        trained, log = self._trained, None
        events = pd.DataFrame(events) if isinstance(events, list | tuple) else events
        if events is not None and (isinstance(events, str) or not hasattr(events, "__len__") or len(events)):
            log = read_for_lists(partial(self._read, events, options), trained.recipe["reading"], options, warn)
        items = pd.DataFrame(items) if isinstance(items, list | tuple) else items
        table = table_for_update(items, trained.form.fields, trained.recipe["reading"] | options, warn)
        return Recommender(updated(trained, log, table, trained.moment(now), warn))

    def _read(self, log: Any, given: dict[str, Any], before: dict[str, Any]) -> "Dataset":
        from ratinglab.api.frames import later_dataset

        return later_dataset(log, before, self._trained.form.fields, self._trained.form.scale.counts, given)[0]

    def _allowed(self, only: Any, without: Any) -> Filter | None:
        return item_filter(only, without, self._trained.ids, self._trained.form.fields)

    def __repr__(self) -> str:
        rule, model = (self._trained.recipe[part]["name"] for part in ("transform", "model"))
        return f"<Recommender: {rule} with {model}, {len(self.items):,} items>"


def load_trained(path: Path, transform: Any, model: Any, signals: Any, warn: Callable[[str], None]) -> Trained:
    """What a user's own code needs is slow to import, so that waits until a file asks for it."""

    def rule(recipe: dict[str, Any]) -> Transform:
        from ratinglab.study.serving import own_rule

        return own_rule(recipe, transform, warn)

    def scorer(recipe: dict[str, Any], arrays: Arrays) -> Scorer:
        from ratinglab.study.serving import own_scorer

        return own_scorer(recipe, arrays, model, warn)

    def signal(recipe: dict[str, Any], name: str, arrays: Arrays) -> Signal:
        from ratinglab.study.serving import own_signal

        return own_signal(recipe, name, arrays, signals, warn)

    trained = storage.load(path, storage.OwnCode(rule, scorer, signal))
    for kind, named in (("transform", transform), ("model", model)):
        stored = trained.recipe[kind]  # a program may offer its own object to any file
        if isinstance(named, str) and stored["source"] is None and named != stored["name"]:
            raise RatinglabError(f"{path} was trained with the {kind} {stored['name']!r}, so --{kind} cannot be given.")
    return trained


def lists_frame(ranked: Ranked, users: "pd.Index", items: "pd.Index", explain: bool) -> "pd.DataFrame":
    """`users` and `items` have the id of each code."""
    import pandas as pd

    listed = np.nonzero(ranked.lists.items != NO_ITEM)
    columns = {
        "user": users.take(listed[0]),
        "rank": listed[1] + 1,
        "item": items.take(ranked.lists.items[listed]),
        "score": ranked.lists.scores[listed].astype(np.float64),
    }
    return pd.DataFrame(columns | ({"because": list(ranked.reasons(items.tolist()))} if explain else {}))


def _length(top: Any) -> int:
    if not (type(top) is int or isinstance(top, np.integer)) or top < 1:
        raise RatinglabError(f"A list's length, `top`, must be a whole number of at least 1, not {top!r:.80}.")
    return int(top)
