"""Writes workflow/schemas/config.schema.yaml from the config's types."""

from pathlib import Path

import yaml

from ratinglab.pipeline.config import json_schema

SCHEMA = Path(__file__).parents[1] / "workflow" / "schemas" / "config.schema.yaml"


def render() -> str:
    heading = "# Made by `make schema` from the types in ratinglab/pipeline/config.py.\n"
    return heading + yaml.safe_dump(json_schema(), sort_keys=False, default_flow_style=None, width=120)


if __name__ == "__main__":
    SCHEMA.write_text(render(), encoding="utf-8")
