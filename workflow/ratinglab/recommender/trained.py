"""All that a trained recommender holds, and how that goes into a file and comes back."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from ratinglab.data.scale import Scale
from ratinglab.data.target import Target
from ratinglab.errors import RatinglabError
from ratinglab.models.scorers.base import Arrays, Scorer
from ratinglab.models.scorers.table import SCORERS, USERS_OWN, restored_scorer
from ratinglab.recommender.archive import naming_damage, read_archive, write_archive
from ratinglab.recommender.blending import Blending
from ratinglab.recommender.event_format import EventFormat
from ratinglab.recommender.ids import ItemIds
from ratinglab.recommender.lister import Lister
from ratinglab.recommender.ranker import Ranker
from ratinglab.recommender.weighing import Weighing
from ratinglab.registry import TRANSFORMS
from ratinglab.transforms.base import Transform
from ratinglab.transforms.weights import Reads

_RULES = TRANSFORMS | {"event-counts": "ratinglab.transforms.decay:EventCounts"}
_OF_MODEL = "model."  # begins the names of the scorer's arrays

Plain = dict[str, Any]


@dataclass(frozen=True)
class OwnCode:
    """Makes a user's own components again from the stored recipe, out of what the user named."""

    rule: Callable[[Plain], Transform]
    scorer: Callable[[Plain, Arrays], Scorer]


@dataclass(frozen=True)
class Trained:
    lister: Lister
    ids: ItemIds
    form: EventFormat
    recipe: Plain  # as in recipe.json, with the reading options of this training
    latest: float | None  # the time of the last event that it was trained on

    def save(self, target: Path) -> None:
        lister, ranker = self.lister, self.lister.ranker
        weighing, blending, rule = ranker.weighing, ranker.blending, ranker.weighing.rule
        arrays = {"ties": lister.ties, "trending": lister.trending}
        arrays |= {} if weighing.item_factors is None else {"item_factors": weighing.item_factors}
        arrays |= {"trend": blending.trend, "conversion": blending.conversion} if blending else {}
        arrays |= {_OF_MODEL + name: array for name, array in ranker.scorer.arrays().items()}
        facts = {
            "recipe": self.recipe,
            "rule": None if rule.users_source is not None else {"name": rule.name, "settings": rule.settings},
            "mean_like": weighing.mean_like,
            "scorer": ranker.scorer.kind,
            "own": blending.own if blending else None,
            "target": asdict(lister.target),
            "events": asdict(self.form),
            "latest": self.latest,
            "items": self.ids.plain(),
        }
        write_archive(target, facts, arrays)

    @classmethod
    def load(cls, path: Path, own: OwnCode) -> "Trained":
        facts, arrays = read_archive(path)
        with naming_damage(path):
            recipe, ids, stored, kind = facts["recipe"], ItemIds(**facts["items"]), facts["rule"], facts["scorer"]
            if (stored and stored["name"] not in _RULES) or kind not in (*SCORERS, USERS_OWN):
                raise RatinglabError(f"{path} holds a rule or a model that this ratinglab lacks. Upgrade to read it.")
            of_model = {
                name.removeprefix(_OF_MODEL): arrays.pop(name) for name in list(arrays) if name.startswith(_OF_MODEL)
            }
            rule = (
                resolve_name(_RULES[stored["name"]])().with_settings(stored["settings"]) if stored else own.rule(recipe)
            )
            scorer = own.scorer(recipe, of_model) if kind == USERS_OWN else restored_scorer(kind, of_model)
            first_scores = scorer.scores(np.zeros(1, dtype=np.int32), np.ones(1, dtype=np.float32))
            if {one.shape for one in (*arrays.values(), first_scores)} != {(len(ids),)} or len(ids.typed) != len(ids):
                raise ValueError("its parts differ in their numbers of items")
            weighing = Weighing(rule, Reads(recipe["reads"]), facts["mean_like"], arrays.get("item_factors"))
            blending = None if facts["own"] is None else Blending(facts["own"], arrays["trend"], arrays["conversion"])
            target = Target(tuple(facts["target"]["kinds"]), facts["target"]["exclude"])
            lister = Lister(Ranker(weighing, scorer, blending), target, arrays["ties"], arrays["trending"])
            form = EventFormat(**facts["events"] | {"scale": Scale(**facts["events"]["scale"])})
            return cls(lister, ids, form, recipe, facts["latest"])
