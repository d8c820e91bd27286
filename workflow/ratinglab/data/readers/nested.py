"""Fields within fields, which become columns with dotted names such as properties.product_id."""

from collections.abc import Iterator
from typing import Any

import pyarrow as pa

Path = tuple[str, ...]
_DEEPEST = 8


def paths_in(entry: dict[Any, Any], above: Path = ()) -> Iterator[Path]:
    """Of every field of a JSON object that is no object itself."""
    for key, value in entry.items():
        if isinstance(value, dict) and len(above) < _DEEPEST:
            yield from paths_in(value, (*above, key))
        else:
            yield (*above, key)


def value_at(entry: Any, path: Path) -> Any:
    for key in path:
        entry = entry.get(key) if isinstance(entry, dict) else None
    return entry


def dotted(path: Path) -> str:
    return ".".join(map(str, path))


def flattened(table: pa.Table) -> tuple[pa.Table, int]:
    """With the fields of its structs as its last columns, and how many those are."""
    structs = [at for at, kind in enumerate(table.schema.types) if pa.types.is_struct(kind)]
    flat, inner = table.select([at for at in range(table.num_columns) if at not in structs]), table.select(structs)
    while any(map(pa.types.is_struct, inner.schema.types)):
        inner = inner.flatten()
    names = flat.column_names + inner.column_names
    return pa.table(flat.columns + inner.columns, names=names), inner.num_columns


def flattened_frame(frame: Any, rows_seen: int) -> tuple[Any, int]:
    """The same for a DataFrame whose cells are dictionaries, as pandas reads nested JSON."""
    found = {
        at: dict.fromkeys(
            path for cell in frame.iloc[:rows_seen, at] if isinstance(cell, dict) for path in paths_in(cell)
        )
        for at, kind in enumerate(frame.dtypes)
        if kind == "object"
    }
    if not any(found.values()):
        return frame, 0
    import pandas as pd

    inner = {
        dotted((frame.columns[at], *path)): pd.Series(
            [value_at(cell, path) for cell in frame.iloc[:, at]], dtype=object
        )
        for at, paths in found.items()
        for path in paths
    }
    flat = frame.iloc[:, [at for at in range(frame.shape[1]) if not found.get(at)]].reset_index(drop=True)
    return pd.concat([flat, pd.DataFrame(inner)], axis=1), len(inner)
