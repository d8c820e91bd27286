"""Writes envs/environment.yaml from the lock, envs/requirements.txt."""

import re
from pathlib import Path

ENVS = Path(__file__).parents[1] / "envs"
_OPENING = """\
# Generated from requirements.txt by `make lock`. Snakemake is not on conda-forge, so conda supplies
# Python, and pip the very versions of the lock.
name: ratinglab
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - pip:
"""


def render() -> str:
    pins = re.findall(r"^([a-z].*?) *\\$", (ENVS / "requirements.txt").read_text(), re.MULTILINE)
    return _OPENING + "".join(f"      - {pin}\n" for pin in pins)


if __name__ == "__main__":
    (ENVS / "environment.yaml").write_text(render())
