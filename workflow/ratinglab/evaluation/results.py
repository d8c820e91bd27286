"""A cell's results on disk: one .npz file with every repeat's overall and per-user values.

`facts` is JSON. `users` holds the codes of the users who have a test row in some repeat. Each name such as
`fair/ndcg@10` is a repeats × users array, with NaN where it is not defined for a user. `fair/errors/0` has
the error of each test row of the first repeat, in the order of the users.
"""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ratinglab.data.ratings import Floats
from ratinglab.files import atomic

if TYPE_CHECKING:  # reading results should not load the kernels
    from ratinglab.evaluation.trial import Trial

FORMAT = 1
LABELS = ("dataset", "cell", "split", "transform", "threshold", "model", "features", "settings", "tuned")


def save_cell(target: Path, cell: dict[str, Any], trials: "list[Trial]") -> None:
    users = np.unique(np.concatenate([trial.users for trial in trials]))
    arrays: dict[str, Any] = {"users": users}
    for repeat, trial in enumerate(trials):
        by_user, places = dict(trial.profile), np.searchsorted(users, trial.users)
        for protocol, scores in trial.scores.items():
            by_user |= {f"{protocol}/{name}": values for name, values in scores.by_user.items()}
            if scores.errors is not None:
                arrays[f"{protocol}/errors/{repeat}"] = scores.errors
        for name, values in by_user.items():
            if name not in arrays:
                arrays[name] = np.full((len(trials), len(users)), np.nan, dtype=np.float32)
            arrays[name][repeat, places] = values
    repeats = [
        {"overall": {protocol: scores.overall for protocol, scores in trial.scores.items()}}
        | {"chosen": trial.chosen, "seconds": trial.seconds, "threshold": trial.threshold}
        for trial in trials
    ]
    facts = json.dumps({"format": FORMAT, "cell": cell, "repeats": repeats}, allow_nan=False)
    with atomic(target) as path:
        np.savez(path, facts=np.bytes_(facts), **arrays)


class CellResult:
    def __init__(self, path: Path) -> None:
        self.path = path
        with np.load(path) as file:
            facts = json.loads(file["facts"].item())
        self.cell: dict[str, Any] = facts["cell"]
        self.repeats: list[dict[str, Any]] = facts["repeats"]
        self.settings: dict[str, Any] = self.cell["arm"]["settings"]
        self.transform: str = self.cell["arm"]["transform"]

    def arrays(self, *names: str) -> list[Floats]:
        with np.load(self.path) as file:
            return [file[name].astype(np.float64) for name in names]

    def overall(self, protocol: str, metric: str) -> Floats:
        """One value for each repeat in which it is defined."""
        values = (repeat["overall"][protocol].get(metric) for repeat in self.repeats)
        return np.array([value for value in values if value is not None], dtype=np.float64)

    def labels(self) -> dict[str, Any]:
        """The columns that say which cell a row of a table is about."""
        arm = self.cell["arm"]
        fixed = {key: value for key, value in self.settings.items() if not any(key in one for one in arm["candidates"])}
        return {
            "dataset": self.cell["dataset"],
            "cell": self.cell["name"],
            "split": self.cell["split"],
            "transform": self.transform,
            "threshold": self.repeats[0]["threshold"],
            "model": arm["model"],
            "features": fixed.pop("features", None),
            "settings": spell_settings(fixed),
            "tuned": bool(arm["candidates"]),
        }


def spell_settings(settings: dict[str, Any]) -> str:
    return " ".join(
        f"{key}={value:g}" if isinstance(value, float) else f"{key}={value}" for key, value in settings.items()
    )
