"""Checks the config and makes the plan that the rules are wired from."""

import sys
from pathlib import Path

# The code of this very checkout, and not another that is installed.
sys.path.insert(0, str(Path(workflow.basedir, "workflow")))

from ratinglab.pipeline.config import SLUG
from ratinglab.pipeline.wiring import Wiring

wiring = Wiring(config, workflow.is_main_process, workflow.output_settings.dryrun)
plan = wiring.plan
result = plan.paths.file
ENVIRONMENT = str(Path(workflow.basedir, "envs", "environment.yaml"))
STEP = (
    'python -P "$RATINGLAB_STEP" {params.step} {params.job:q}'
    " --input {input.files} --output {output} --log {log} --threads {threads}"
    ' || {{ status=$?; set -- {output}; [ $status -lt 128 ] || echo "Error: Cannot make $1. Its job was killed'
    ' by signal $((status - 128)), most often for lack of memory. Run fewer jobs at once, with --cores." >&2;'
    " exit $status; }}"
)

is_local_run = workflow.is_main_process and workflow.resource_settings.nodes is None
if is_local_run and "mem_mb" not in workflow.global_resources:
    workflow.register_resource("mem_mb", wiring.memory_budget_mb())
workflow.group_settings.group_components = wiring.batch_sizes() | dict(workflow.group_settings.group_components)


wildcard_constraints:
    dataset=SLUG,
    split="[^/]+",
    cell="[^/]+",
    figure="[a-z_]+",


onstart:
    # Forking after these imports is safe on Linux alone, and a job with an environment of its own must start in that.
    wiring.start(is_local_run and sys.platform == "linux" and not workflow.deployment_settings.deployment_method)


onsuccess:
    wiring.finish()
