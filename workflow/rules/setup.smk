"""Checks the config and makes the plan that the rules are wired from."""

import os
import sys
from pathlib import Path

# Jobs call `python -m`: they must find this interpreter, and the code of this very checkout.
package_parent = Path(workflow.basedir, "workflow")
sys.path.insert(0, str(package_parent))
for variable, folder in (("PATH", Path(sys.executable).parent), ("PYTHONPATH", package_parent)):
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))

from ratinglab.pipeline import startup
from ratinglab.pipeline.config import SLUG

plan = startup.plan_or_exit(config, workflow.is_main_process, workflow.output_settings.dryrun)
result = plan.paths.file
ENVIRONMENT = str(Path(workflow.basedir, "envs", "environment.yaml"))

is_local_run = workflow.is_main_process and workflow.resource_settings.nodes is None
if is_local_run and "mem_mb" not in workflow.global_resources:
    workflow.register_resource("mem_mb", startup.memory_budget_mb())


wildcard_constraints:
    dataset=SLUG,
    split=SLUG,
    cell="[^/]+",
    figure="[a-z_]+",


onstart:
    startup.compile_kernels()
