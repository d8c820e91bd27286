"""A cell as plain data: what a job is handed, and what tells whether a stored result still holds."""

import json
from dataclasses import asdict
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from ratinglab.code_digest import code_digest
from ratinglab.components import Spec
from ratinglab.evaluation.arm import Arm, Search
from ratinglab.evaluation.metrics.custom import adopt_metric
from ratinglab.evaluation.trial import Scoring
from ratinglab.models.custom import adopt_model
from ratinglab.study.cell import Cell
from ratinglab.transforms.custom import adopt_transform
from ratinglab.user_code import rebuilt

installed_version = cache(version)


def cell_as_plain(cell: Cell) -> dict[str, Any]:
    """With a digest of its own code and the versions of its libraries, so that it changes whenever its results may."""
    arm, scoring = cell.arm, cell.scoring
    parts = (arm.transform, arm.model, arm.metric, *scoring.more)
    libraries = ("numpy", "numba", "llvmlite", *arm.transform.libraries, *arm.model.libraries)
    plain = vars(cell) | {
        "arm": [asdict(part.spec()) for part in parts[:3]],
        "leader": cell.leader and cell_as_plain(cell.leader),
        "search": arm.search and asdict(arm.search),
        "scoring": vars(scoring) | {"more": [asdict(metric.spec()) for metric in scoring.more]},
        "code": code_digest(__name__, *(part.spec().source for part in parts if part.users_source is None)),
        "versions": {name: installed_version(name) for name in libraries},
    }
    return json.loads(json.dumps(plain, default=repr))


def cell_from_plain(plain: dict[str, Any], folder: Path) -> Cell:
    transform, model, metric = (Spec(**spec) for spec in plain["arm"])
    arm = Arm(
        rebuilt(transform, adopt_transform, "transform", folder),
        rebuilt(model, adopt_model, "model", folder),
        rebuilt(metric, adopt_metric, "metric", folder),
        plain["search"] and Search(**plain["search"]),
    )
    more = [rebuilt(Spec(**spec), adopt_metric, "metric", folder) for spec in plain["scoring"]["more"]]
    scoring = Scoring(**plain["scoring"] | {"more": more})
    leader = plain["leader"] and cell_from_plain(plain["leader"], folder)
    return Cell(
        plain["dataset"], plain["split"], plain["name"], arm, scoring, plain["may_skip"], leader, plain["leads"]
    )
