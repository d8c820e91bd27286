"""Configs that were written against the first release's defaults keep their meaning."""

import copy
from typing import Any

import yaml

from ratinglab.pipeline.bundle import ROOT

Plain = dict[str, Any]

_LATER_ENTRIES = (
    *("movietweetings-100k", "movietweetings-100k-core-5", "xwines-slim", "xwines-slim-core-5"),
    *("filmtrust", "jester-1", "coat", "coat-assigned", "polis-vtaiwan"),
    *("online-retail", "deskdrop", "taobao"),
)


def defaults_for(defaults: Plain, overrides: Plain) -> Plain:
    """The defaults that `overrides` were written for.

    The stock comparison was a set of grids, so a config that changes its `grids` is merged into those. And a dataset
    had one `split` for all its studies, so a config that sets it means the comparison too. Some names
    in the catalogue were free, so an entry with such a name, a title and an origin of its own takes nothing from ours.
    """
    defaults = copy.deepcopy(defaults)
    if _has(overrides, "studies", "comparison", "grids") and "transforms" not in overrides["studies"]["comparison"]:
        defaults["studies"]["comparison"] = yaml.safe_load((ROOT / "config" / "comparison-as-grids.yaml").read_bytes())
        for entry in defaults["catalog"].values():
            entry.pop("study_splits", None)
    for name, entry in defaults["catalog"].items():
        if _has(overrides, "catalog", name, "split"):
            entry.pop("study_splits", None)
    for name in _LATER_ENTRIES:
        has_origin = any(_has(overrides, "catalog", name, key) for key in ("path", "urls", "source"))
        if has_origin and _has(overrides, "catalog", name, "title"):
            defaults["catalog"][name] = {}
    return defaults


def _has(config: Any, *keys: str) -> bool:
    for key in keys:
        config = config.get(key) if isinstance(config, dict) else None
    return config is not None
