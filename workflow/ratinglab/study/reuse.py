"""The key under which a cell's results are stored, by `cache=` and in a results folder alike.

Built-ins count by their code. A user's code may read anything, so a rule counts by what it returns, and a model or
metric only where nothing but its own code and values can reach it.
"""

import hashlib
import json
import sys
from dataclasses import replace
from typing import Any

import numpy as np

from ratinglab.components import Component, Undefined
from ratinglab.data.dataset import Dataset
from ratinglab.data.folds import Split
from ratinglab.evaluation.arm import Search
from ratinglab.evaluation.memo import Memo
from ratinglab.evaluation.metrics.lists import Ndcg
from ratinglab.models.base import Context, Fitted, Model, Size, from_item_scores
from ratinglab.object_digest import ObjectDigest
from ratinglab.study.cell import Cell, run_cell
from ratinglab.transforms.base import Training
from ratinglab.user_code import subclassed


class CellKeys:
    def __init__(self, dataset: Dataset, split: Split, seed: int) -> None:
        self.dataset, self.split, self.seed = dataset, split, seed
        self._memo = Memo()

    def of(self, cell: Cell, plain: dict[str, Any]) -> str:
        """`plain` is the cell's `cell_as_plain`. The key is empty if no stored result is certain to hold."""
        arm, plain = cell.arm, plain | {"dataset": ""}
        own = [_closed_digest(part) for part in (arm.model, arm.metric, *cell.scoring.more) if is_users(part)]
        if is_users(arm.transform) and all(own):
            can_be_heard = hasattr(arm.transform, "apply") and not arm.searches_rule()
            own.append(self._returned(cell) if can_be_heard else _closed_digest(arm.transform))
            plain["arm"] = [arm.transform.settings, *plain["arm"][1:]]
        data, size = self._memo.get(lambda: "data", lambda: (self._data(), Size.of(self.dataset.events)))
        # Where memory is short a model may take a smaller form, which its estimate then shows.
        made_from = [data, plain, own, arm.model.memory(size)]
        return hashlib.sha256(json.dumps(made_from, default=repr).encode()).hexdigest()[:16] if all(own) else ""

    def _data(self) -> str:
        dataset, split = self.dataset, self.split
        id_types = [
            (k, str(ids.dtype)) for k, ids in enumerate(dataset.given_ids or ()) if ids.inferred_type != "string"
        ]
        facts = {key: value for key, value in dataset.facts().items() if key != "readings"}
        described = json.dumps([facts, list(dataset.arrays()), id_types, self.seed, split.facts()], default=repr)
        digest = hashlib.sha256(described.encode())
        for array in (*dataset.arrays().values(), *split.arrays().values()):
            digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()

    def _returned(self, cell: Cell) -> str:
        """The cell is run with a model that costs nothing, so the rule gets the very inputs that it gets in earnest."""
        rule: Any = cell.arm.transform
        search = Search(listed=[{"trial": 1}]) if cell.arm.is_searched() else None
        scoring = replace(cell.scoring, more=[], top=[1])

        def listen() -> str:
            digest = hashlib.sha256()

            def apply(_: Any, given: Any) -> Any:
                output = rule.apply(given)
                digest.update(_rows_digest(output, [*given.columns, "weight"]))
                return output

            arm = replace(cell.arm, transform=subclassed(rule, apply=apply), model=_Idle(), metric=Ndcg(top=1))
            idle = replace(cell, arm=replace(arm, search=search), scoring=scoring, may_skip=False)
            try:
                run_cell(idle, self.dataset, self.split, self.seed)
            except Undefined:  # the cell itself will say why
                return ""
            return digest.hexdigest()

        return self._memo.get(lambda: repr((rule.spec(), search, scoring)), listen)


class _Idle(Model):
    name = "idle"
    trial: int = 0

    def train(self, training: Training, context: Context) -> Fitted:
        return from_item_scores(np.zeros(len(context.item_ids)))


def is_users(part: Component) -> bool:
    return part.users_source is not None


def reuse_in_words(reused: int, cells: int, option: str) -> str:
    return f"Reused {reused} of {cells} arms from an earlier run. To run them all again: {option}"


def _closed_digest(part: Component) -> str:
    digest = ObjectDigest(part.users_object)
    versions = [getattr(sys.modules.get(name), "__version__", "") for name in sorted(digest.packages)]
    return repr((digest.text, versions, sys.version_info[:2])) if digest.is_closed else ""


def _rows_digest(output: Any, columns: list[str]) -> bytes:
    import pandas as pd  # slow to import, and only a user's rule needs it

    if not isinstance(output, pd.DataFrame):  # it is about to be refused
        return b""
    read = output.loc[:, output.columns.isin(columns)]
    return repr(list(read.columns)).encode() + pd.util.hash_pandas_object(read).to_numpy().tobytes()
