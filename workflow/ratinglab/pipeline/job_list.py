"""The jobs of a run, each stamped with all that it is made from."""

import json
from typing import Any

from ratinglab.code_digest import code_digest
from ratinglab.pipeline.experiment import Experiment
from ratinglab.pipeline.jobs import PlannedJob, Resources
from ratinglab.pipeline.paths import Paths
from ratinglab.study.cell import installed_version

LIBRARIES = {
    "read": ("numpy", "pyarrow", "pandas", "openpyxl"),
    "derive": ("numpy", "numba"),
    "describe": ("numpy",),
    "split": ("numpy", "numba"),
    "judge": ("numpy", "scipy"),
    "figure": ("matplotlib", "pandas"),
}


class JobList:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.config = experiment, experiment.config
        self.paths = Paths(self.config.results)
        self.jobs: dict[tuple[str, ...], PlannedJob] = {}  # by step and wildcards; each after those that it needs
        self.maker: dict[str, PlannedJob] = {}  # by output

    def add(
        self,
        key: tuple[str, ...],
        message: str,
        inputs: list[str],
        outputs: list[str],
        resources: Resources = Resources(),  # noqa: B008  (it is frozen)
        log: str = "",
        sources: tuple[str, ...] = (),
        **settings: Any,
    ) -> None:
        """`key` is the step, then the dataset if there is one, then any other wildcard. `sources` are loaded by
        name.
        """
        step = key[0]
        settings["code"] = code_digest(f"ratinglab.steps.{step}", *sources)
        settings["versions"] = {name: installed_version(name) for name in LIBRARIES.get(step, ())}
        settings["made_from"] = [self.maker[path].stamp for path in inputs]
        log = self.paths.log(key[1] if len(key) > 1 else "", log or step)
        self.jobs[key] = job = PlannedJob(step, message, json.dumps(settings), inputs, outputs, log, resources)
        self.maker |= dict.fromkeys(outputs, job)
