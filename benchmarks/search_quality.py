"""Every searched arm of the atlas beside its default settings, on the test rows.

    python -m benchmarks.search_quality [DATASET | MODEL | RULE]...

An arm passes if it scores at least 0.97 of its defaults, or if the 95% interval of the difference reaches 0. Without
names it runs every dataset and every searched model that ranks, which takes hours.
"""

import sys
from dataclasses import replace
from time import process_time

import numpy as np
import yaml

from benchmarks.common import shared_data
from ratinglab.data.dataset import Dataset
from ratinglab.data.derive import k_core
from ratinglab.data.folds import Split
from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Floats
from ratinglab.data.readers.read import read_dataset
from ratinglab.files import EMBEDDED_RATINGS, ROOT
from ratinglab.kernels import one_blas_thread
from ratinglab.pipeline.config import load_config
from ratinglab.pipeline.experiment import Experiment
from ratinglab.registry import MODELS, TRANSFORMS
from ratinglab.study.cell import Cell, run_cell
from ratinglab.threads import Memo

_LEAST_SHARE = 0.97
_ATLAS = yaml.safe_load((ROOT / "config" / "atlas.yaml").read_bytes())
_FILES = {  # by entry of the catalogue, under RATINGLAB_TEST_DATA
    "ml-100k": "ml-100k/u.data.gz",
    "ml-1m": "ml-1m/ratings.dat.gz",
    "movietweetings-100k": "movietweetings-100k/ratings.dat.gz",
    "filmtrust": "filmtrust/filmtrust.zip",
    "xwines-slim": "xwines-slim/XWines_Slim_1K_wines_150K_ratings.zip",
    "jester-1": "jester-1/jester-data-1.csv.gz",
    "coat": "coat/coat.zip",
    "coat-assigned": "coat/coat.zip",
    "polis-vtaiwan": "polis-vtaiwan/votes.csv.gz",
    "lastfm-2k": "lastfm-2k/user_artists.dat.gz",
    "online-retail": "online-retail/online_retail.csv.gz",
    "deskdrop": "deskdrop/users_interactions.csv.gz",
    "taobao": "taobao/train.csv.gz",
}


def atlas_of(dataset: str) -> Experiment:
    files = {
        name: {"path": str(shared_data(file))} | ({} if file.endswith(".zip") else {"member": None})
        for name, file in _FILES.items()
    }
    files["taobao"]["test"] = str(shared_data("taobao/test.csv.gz"))
    catalog = _ATLAS["catalog"] | {name: _ATLAS["catalog"].get(name, {}) | entry for name, entry in files.items()}
    return Experiment(load_config(_ATLAS | {"datasets": [dataset], "catalog": catalog}))


def read(atlas: Experiment, name: str) -> Dataset:
    source, derive = atlas.origin(name).entry, atlas.entry(name).derive
    dataset = read_dataset(source.path or EMBEDDED_RATINGS, ReadOptions(**source.read_options()), source.test)
    return k_core(dataset, derive.core) if derive and derive.core else dataset


def at_defaults(cell: Cell) -> Cell:
    rule = cell.arm.transform
    return replace(cell, arm=replace(cell.arm, transform=rule.with_settings(rule.settings), search=None))


def shares_by_user(cell: Cell, dataset: Dataset, split: Split, memo: Memo) -> Floats:
    """Each scored user's part of the reported score."""
    cell = replace(
        cell, scoring=replace(cell.scoring, more=[], for_recipe=False), may_skip=False, parent=None, rival=None
    )
    values, weights = run_cell(cell, dataset, split, 0, memo=memo).arrays(f"fair/{cell.arm.metric.key}", "weight")
    return np.nansum(values * weights, axis=0)[weights.any(axis=0)]


def passes(cell: Cell, dataset: Dataset, split: Split, memo: Memo) -> bool:
    start = process_time()
    searched, default = (shares_by_user(one, dataset, split, memo) for one in (cell, at_defaults(cell)))
    share = searched.sum() / default.sum()
    noise = 1.96 * np.std(searched - share * default, ddof=1) * np.sqrt(len(default)) / default.sum()
    verdict = "ok" if share >= _LEAST_SHARE else "within noise" if share + noise >= 1 else "BELOW"
    print(
        f"{cell.dataset:27} {split.name:8} {cell.arm.model.name:13} {cell.arm.transform.name:15}"
        f"{searched.sum():.4f} / {default.sum():.4f} = {share:.3f} ± {noise:.3f}  {verdict:13}"
        f"{process_time() - start:4.0f} s",
        flush=True,
    )
    return verdict != "BELOW"


def main(names: list[str]) -> None:
    if unknown := set(names) - {*_ATLAS["datasets"], *MODELS, *TRANSFORMS}:
        sys.exit(f"{min(unknown)} is no model or rule, and none of {', '.join(_ATLAS['datasets'])}.")
    models, passed = [name for name in names if name in MODELS] or list(MODELS), []
    rules = [name for name in names if name in TRANSFORMS]
    for name in [name for name in names if name in _ATLAS["datasets"]] or _ATLAS["datasets"]:
        atlas = atlas_of(name)
        dataset = read(atlas, name)
        arms = [cell for cell in atlas.studied_cells(name) if cell.arm.model.ranks_only() and cell.arm.is_searched()]
        arms = [cell for cell in arms if not rules or cell.arm.transform.name in rules]
        for splitter in atlas.splitters[name].values():
            split, memo = splitter.split(dataset, 0, atlas.repeats(name), atlas.entry(name).wanted()), Memo()
            split = replace(split, folds=split.folds[:1]) if split.is_one_test() else split
            cells = [cell for cell in arms if cell.split == split.name and cell.arm.model.name in models]
            passed += [passes(cell, dataset, split, memo) for cell in cells]
    print(f"{sum(passed)} of {len(passed)} arms pass.")
    sys.exit(not all(passed))


if __name__ == "__main__":
    with one_blas_thread():
        main(sys.argv[1:])
