"""A recommender's file: an .npz of arrays of numbers, one of which holds JSON. Reading it runs no code."""

import json
import math
import os
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from pkgutil import resolve_name
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np

from ratinglab.data.items import Catalogue, Items
from ratinglab.data.readers.columns import AMOUNTS
from ratinglab.data.readers.format import Format
from ratinglab.data.scale import Scale
from ratinglab.data.target import Target
from ratinglab.errors import RatinglabError
from ratinglab.files import atomic, check_format
from ratinglab.models.scorers import SCORERS, USERS_OWN, restored_scorer
from ratinglab.models.scorers.base import MODEL, Arrays, Scorer
from ratinglab.recommender.counters import Counters, Journal
from ratinglab.recommender.histories import EventFormat
from ratinglab.recommender.ids import ItemIds
from ratinglab.recommender.model_scores import FixedBlend
from ratinglab.recommender.queries import Weighing
from ratinglab.recommender.signals import SIGNALS, Signal
from ratinglab.recommender.trained import Trained
from ratinglab.registry import TRANSFORMS
from ratinglab.transforms.base import Transform
from ratinglab.transforms.weights import Reads

FORMAT = 2
_RULES = TRANSFORMS | {"event-counts": "ratinglab.transforms.decay:EventCounts"}
_KEPT = ("table", "counters", "journal")
_FACTS = "ratinglab-recommender"
_HOW = "`ratinglab train` writes one, as does `Recipe.fit(...).save(...)`."
_DAMAGE = (zipfile.BadZipFile, EOFError, TokenError, SyntaxError, ValueError, LookupError, TypeError, AttributeError)


class OwnCode(NamedTuple):
    """Makes a user's own components again from the stored recipe, out of what the user named."""

    rule: Callable[[dict[str, Any]], Transform]
    scorer: Callable[[dict[str, Any], Arrays], Scorer]
    signal: Callable[[dict[str, Any], str, Arrays], Signal]


def save(trained: Trained, target: Path) -> None:
    weighing, rule = trained.weighing, trained.weighing.rule
    arrays = {"ties": trained.ties, "trending": trained.trending}
    if weighing.item_factors is not None:
        arrays["item_factors"] = weighing.item_factors
    catalogue, blend, terms = trained.catalogue, trained.blend, trained.blend.by_item if trained.blend else {}
    groups = {MODEL: trained.scorer.arrays()} | {name: {"by_item": values} for name, (_, values) in terms.items()}
    groups |= {f"signal {name}": signal.arrays() for name, signal in trained.signals.items()}
    groups["catalogue"] = {
        "since": catalogue.since,
        "time": np.array(catalogue.time),
        "is_trained": catalogue.is_trained,
    }
    groups |= {
        name: vars(one)
        for name, one in zip(_KEPT, (catalogue.table, trained.counters, trained.journal), strict=True)
        if one
    }
    arrays |= {f"{group}.{name}": array for group, own in groups.items() for name, array in own.items()}
    facts = {
        "recipe": trained.recipe,
        "rule": None if rule.users_source is not None else {"name": rule.name, "settings": rule.settings},
        "mean_like": weighing.mean_like,
        "scorer": trained.scorer.kind,
        "blend": ({"own": blend.own} if blend else {}) | {name: weight for name, (weight, _) in terms.items()},
        "signals": list(trained.signals),
        "target": asdict(trained.target),
        "events": {name: one for name, one in asdict(trained.form).items() if name != "fields"},  # as in the recipe
        "latest": trained.latest,
        "items": trained.ids.plain(),
    }
    _write_archive(target, facts, arrays)


def load(path: Path, own: OwnCode) -> Trained:
    facts, arrays = _read_archive(path)
    with _naming_damage(path):
        if facts["format"] == 1:
            _convert_format_1(facts, arrays)
        recipe, ids, stored, kind = facts["recipe"], ItemIds(**facts["items"]), facts["rule"], facts["scorer"]
        lacks_rule = stored and stored["name"] not in _RULES
        weights, names = dict(facts["blend"]), facts.get("signals", ())
        users_own = [one["name"] for one in recipe.get("own_signals", ())]
        lacks_signal = weights.keys() - {"own", "trending", "conversion"} or {*names} - {*SIGNALS, *users_own}
        if lacks_rule or kind not in (*SCORERS, USERS_OWN) or lacks_signal:
            raise RatinglabError(f"{path} holds a rule or a model that this ratinglab lacks. Upgrade to read it.")
        rule = resolve_name(_RULES[stored["name"]])().with_settings(stored["settings"]) if stored else own.rule(recipe)
        of_model, of_own = _arrays_of(MODEL, arrays), weights.pop("own", 0.0)
        terms = {name: (weight, arrays[f"{name}.by_item"]) for name, weight in weights.items()}
        table, counters, journal = (_arrays_of(name, arrays) for name in _KEPT)
        signals = {name: _arrays_of(f"signal {name}", arrays) for name in names}
        scorer = own.scorer(recipe, of_model) if kind == USERS_OWN else restored_scorer(kind, of_model)
        trained = Trained(
            weighing=Weighing(rule, Reads(recipe["reads"]), facts["mean_like"], arrays.get("item_factors")),
            scorer=scorer.widened(len(ids)) if kind == USERS_OWN else scorer,
            blend=FixedBlend(of_own, terms) if terms else None,
            target=Target.from_plain(facts["target"]),
            ties=arrays["ties"],
            trending=arrays["trending"],
            ids=ids,
            form=EventFormat(
                Format.restored(recipe["fields"]), **facts["events"] | {"scale": Scale(**facts["events"]["scale"])}
            ),
            recipe=recipe,
            latest=facts["latest"],
            catalogue=_catalogue(ids, arrays, Items(**table) if table else None),
            signals={
                name: own.signal(recipe, name, one) if name in users_own else SIGNALS[name](**one)
                for name, one in signals.items()
            },
            counters=Counters(**counters) if counters else None,
            journal=Journal(**journal) if journal else Journal.empty(),
        )
        _check_sizes(trained)
        return trained


def ids_and_recipe(path: Path) -> tuple[ItemIds, dict[str, Any]]:
    """Of a recommender that need not be asked anything, and so needs neither its arrays nor a user's code."""
    facts, _ = _read_archive(path, with_arrays=False)
    with _naming_damage(path):
        return ItemIds(**facts["items"]), converted_recipe(facts["recipe"]) if facts["format"] == 1 else facts["recipe"]


def converted_recipe(recipe: dict[str, Any]) -> dict[str, Any]:
    """From format 1 or 2, whose reading options are all that is known of the data's format.

    Format 1 was tested without any column of amounts, so none may change its weights. Both were tested with a trend
    that counts events, and their blends are weighed for it.
    """
    reading = dict(recipe.get("reading", {}))
    finds_amount = reading.pop("find_amount", recipe["format"] != 1)
    fields = {key: reading[key] for key in ("decimal", "values", "unrated") if key in reading}
    fields |= {"time": {"pattern": reading.get("date_format")}, "ignored": [] if finds_amount else AMOUNTS.split()}
    return recipe | {"format": 3, "reading": reading, "fields": fields, "each_event_votes": True}


def _convert_format_1(facts: dict[str, Any], arrays: Arrays) -> None:
    """It holds the weight of the own items, and the other two signals with their weights multiplied in."""
    facts["recipe"], facts["blend"] = converted_recipe(facts["recipe"]), {}
    events = facts["events"]
    columns = {role: name for name, role in events.pop("roles").items()}
    facts["recipe"]["fields"]["columns"] = ({} if events.pop("words") else {"event": "event"}) | columns
    del events["unrated"], events["date_format"]  # the recipe has them
    if (own := facts.pop("own")) is not None:
        facts["blend"] = ({"own": own} if own else {}) | {"trending": 1.0, "conversion": 1.0}
        arrays |= {"trending.by_item": arrays.pop("trend"), "conversion.by_item": arrays.pop("conversion")}


def _arrays_of(group: str, arrays: Arrays) -> Arrays:
    return {name.removeprefix(f"{group}."): one for name, one in arrays.items() if name.startswith(f"{group}.")}


def _catalogue(ids: ItemIds, arrays: Arrays, table: Items | None) -> Catalogue:
    if not (own := _arrays_of("catalogue", arrays)):  # an earlier release knew only which items it was trained on
        is_trained = ~np.isnan(arrays["trending"])
        own = {"since": np.where(is_trained, -np.inf, np.nan), "time": np.array(-np.inf), "is_trained": is_trained}
    vectors = table.vectors(own["is_trained"]) if table else None
    return Catalogue(ids.typed, own["since"], float(own["time"]), own["is_trained"], table, vectors)


def _check_sizes(trained: Trained) -> None:
    first_scores = trained.scorer.scores(np.zeros(1, dtype=np.int32), np.ones(1, dtype=np.float32))
    by_item = [trained.ties, trained.trending, trained.weighing.item_factors, first_scores]
    by_item += [
        trained.catalogue.since,
        *(values for _, values in (trained.blend.by_item.values() if trained.blend else ())),
    ]
    if trained.ranking and not trained.ranking.signals.keys() <= trained.signals.keys():
        raise ValueError("it lacks a signal of its ranking")
    if {one.shape for one in by_item if one is not None} | {(len(trained.ids.typed),)} != {(len(trained.ids),)}:
        raise ValueError("its parts differ in their numbers of items")


def _write_archive(target: Path, facts: dict[str, Any], arrays: Arrays) -> None:
    text = json.dumps({"format": FORMAT} | facts, allow_nan=False).encode()
    members: dict[str, Any] = {_FACTS: np.frombuffer(text, dtype=np.uint8)} | arrays
    with atomic(target) as path, path.open("wb") as file:
        np.savez(file, **members)


def _read_archive(path: Path, with_arrays: bool = True) -> tuple[dict[str, Any], Arrays]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise RatinglabError(f"Cannot read {path}: {error.strerror}.") from None
    with file, _naming_damage(path):
        if (start := file.read(2)) != b"PK":
            what = "JSON, perhaps a recipe" if start.startswith(b"{") else "no .npz file" if start else "empty"
            raise RatinglabError(f"{path} is no recommender: it is {what}. {_HOW}")
        with zipfile.ZipFile(file) as archive:
            if f"{_FACTS}.npy" not in archive.namelist():
                raise RatinglabError(f"{path} is no recommender: it is an archive of something else. {_HOW}")
            if sum(entry.file_size for entry in archive.infolist()) > os.fstat(file.fileno()).st_size:
                raise ValueError("its arrays are compressed, or claim to be larger than the file")
            facts = json.loads(_array(archive, _FACTS).tobytes())
            check_format(path, facts, FORMAT)
            names = [name.removesuffix(".npy") for name in archive.namelist() if with_arrays]
            return facts, {name: _array(archive, name) for name in names if name != _FACTS}


def _array(archive: zipfile.ZipFile, name: str) -> Any:
    """NumPy allocates what a header claims before it reads, so the claim is checked first."""
    entry, npy = archive.getinfo(f"{name}.npy"), np.lib.format
    with archive.open(entry) as member:
        shape, _, kind = (npy.read_array_header_1_0 if npy.read_magic(member) == (1, 0) else npy.read_array_header_2_0)(
            member
        )
        if not 0 <= math.prod(shape) * kind.itemsize <= entry.file_size:
            raise ValueError(f"{name} claims to be larger than the file")
        member.seek(0)
        array = npy.read_array(member, allow_pickle=False)
        if member.read(1) or array.dtype.kind not in "biuf":  # the checksum is tested at the end
            raise ValueError(f"{name} is no array of numbers")
    return array


@contextmanager
def _naming_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except RatinglabError:
        raise
    except (*_DAMAGE, OSError, RuntimeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error) or type(error).__name__
        raise RatinglabError(f"{path} is cut off or damaged: {cause}. Copy it again, or train anew.") from None
