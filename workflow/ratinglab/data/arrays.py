"""One file of JSON facts and raw arrays, which jobs map into memory and so share.

NumPy cannot map an .npz file, and Snakemake compares a folder by its time, not its content.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ratinglab.files import atomic

_ALIGNMENT = 64


def save_arrays(target: Path, facts: dict[str, Any], arrays: dict[str, Any]) -> None:
    layout = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    with atomic(target) as path, path.open("wb") as file:
        file.write(json.dumps([facts, layout]).encode() + b"\n")
        for array in arrays.values():
            file.write(bytes(-file.tell() % _ALIGNMENT))
            file.write(np.ascontiguousarray(array).data)


def map_arrays(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    with path.open("rb") as file:
        facts, layout = json.loads(file.readline())
        offset = file.tell()
    arrays = {}
    for name, (dtype, shape) in layout.items():
        offset += -offset % _ALIGNMENT
        # Copy-on-write, because Numba would compile every kernel a second time for read-only arrays.
        arrays[name] = np.asarray(np.memmap(path, dtype, "c", offset, tuple(shape)))
        offset += arrays[name].nbytes
    return facts, arrays
