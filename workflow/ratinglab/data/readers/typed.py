"""Tables whose columns have names and types: Parquet and Arrow files, DataFrames and sparse matrices."""

import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.chunks import Chunk, Chunker, as_text, past_limit
from ratinglab.data.readers.containers import check_size, peek
from ratinglab.data.readers.header import find_header, find_layout
from ratinglab.data.readers.layout import HEAD_ROWS, Reading
from ratinglab.data.readers.nested import flattened, flattened_frame
from ratinglab.data.readers.wide import names_ids
from ratinglab.errors import RatinglabError

Batches = Callable[[list[str] | None], Iterable[pa.RecordBatch]]  # with at least those columns, or with all
_MOST_BYTES = 2**31 - 2  # of text in one Arrow array
_LONGEST_NUMBER = 40


def read_parquet(name: str, stream: IO[bytes], options: ReadOptions, reading: Reading) -> Iterator[Chunk]:
    import pyarrow.parquet  # slow to import, and few files need it

    reading.format = "Parquet"
    file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False)
    if file.metadata.num_rows > options.max_rows:
        raise past_limit(f"The number of rows in {name}", "max-rows", options.max_rows)
    check_size(name, sum(file.metadata.row_group(k).total_byte_size for k in range(file.num_row_groups)), options)

    def batches(columns: list[str] | None) -> Iterable[pa.RecordBatch]:
        return file.iter_batches(65_536 if columns else HEAD_ROWS, columns=columns, use_threads=False)

    return _chunks(name, batches, options, reading)


def read_partitions(folder: Path, options: ReadOptions, reading: Reading) -> Iterator[Chunk]:
    """Parquet parts under folders such as year=2024, whose names hold columns too."""
    import pyarrow.dataset

    reading.format = "Parquet"
    files = [folder / name for name in reading.members]
    check_size(folder.name, sum(file.stat().st_size for file in files), options)
    keys = [part.partition("=")[0] for part in reading.members[0].split("/")[:-1] if "=" in part]
    as_written = pyarrow.dataset.partitioning(pa.schema(dict.fromkeys(keys, pa.string())), flavor="hive")
    parts = pyarrow.dataset.dataset(files, partitioning=as_written, partition_base_dir=str(folder))
    return _chunks(folder.name, lambda columns: parts.to_batches(columns=columns), options, reading)


def read_arrow(name: str, stream: IO[bytes], options: ReadOptions, reading: Reading) -> Iterator[Chunk]:
    reading.format = "Feather"
    table = (pa.ipc.open_file if peek(stream).startswith(b"ARROW1") else pa.ipc.open_stream)(stream).read_all()
    check_size(name, table.nbytes, options)
    return _chunks(name, lambda columns: table.to_batches(), options, reading)


def _chunks(name: str, batches: Batches, options: ReadOptions, reading: Reading) -> Iterator[Chunk]:
    opening = next(filter(len, batches(None)), None)
    if opening is None:
        return
    first, nested = flattened(pa.table(opening))
    if options.layout == "wide":
        first = pa.table(opening).select(_index_first(opening.schema))
    names = first.column_names
    head = [_head_cells(column[:HEAD_ROWS]) for column in first.columns]
    labels = ["" if label == "__index_level_0__" else label for label in names]
    layout = find_layout([labels, *map(list, zip(*head, strict=True))], options, reading, named=True, nested=nested)
    reading.clues.has_typed_numbers = all(_is_of_floats(first.column(at)) for at in layout.values_at)
    used = [names[at] for at in layout.used]
    stored = [
        top for top in dict.fromkeys(opening.schema.names) if any(f"{one}.".startswith(f"{top}.") for one in used)
    ]
    chunker, row = Chunker(layout, f"{name}, row", options), 1
    for batch in batches(stored):
        table = flattened(pa.table(batch))[0] if nested else batch
        if repeated := [one for one in used if table.schema.get_field_index(one) < 0]:
            raise RatinglabError(f"{name} has several columns named {repeated[0]!r}.")
        for part in _parts([table[one] for one in used], options):
            columns = {at: column_as_text(table[names[at]][part.start : part.stop], names[at]) for at in layout.used}
            yield chunker.of_columns(columns, range(row + part.start, row + part.stop))
        row += len(batch)


def _parts(columns: list[Any], options: ReadOptions) -> Iterator[range]:
    """Runs of rows whose text fits in one array, even if each cell is as long as the longest."""
    rows, longest = len(columns[0]), max(_longest_cell(column, options.max_field) for column in columns)
    step = max(_MOST_BYTES // max(longest, 1), 1)
    return (range(start, min(start + step, rows)) for start in range(0, rows, step))


def _longest_cell(column: Any, limit: int) -> int:
    """A bound on its bytes as text. Where none is cheap to find, the `limit` stands in."""
    if not isinstance(column, pa.Array | pa.ChunkedArray):
        if column.dtype == "category":
            return max((len(as_text(one)) for one in column.cat.categories.tolist()), default=0) * 4
        if getattr(column.dtype, "storage", None) != "pyarrow":
            return _LONGEST_NUMBER if column.dtype.kind in "biufM" else limit
        column = pa.array(column)
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return pc.max(pc.binary_length(column)).as_py() or 0
    return _LONGEST_NUMBER if pa.types.is_primitive(column.type) else limit


def _index_first(schema: pa.Schema) -> list[str]:
    """pandas stores a matrix's row ids after its cells."""
    index = [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if name in schema.names]
    return index + [name for name in schema.names if name not in index]


def as_table(source: Any, options: ReadOptions) -> Any:
    """A pandas DataFrame or an Arrow table, either of which can be read more than once."""
    # A library that was never imported has made no table, and both are slow to import.
    pandas, sparse = sys.modules.get("pandas"), sys.modules.get("scipy.sparse")
    if pandas and isinstance(source, pandas.DataFrame):
        return _with_ids_of_index(source, options)
    if sparse and sparse.issparse(source) and source.ndim == 2:
        cells = source.tocoo(copy=True)
        cells.sum_duplicates()  # which is what they mean to SciPy
        source = {"user": cells.row, "item": cells.col, "rating": cells.data}
    elif not hasattr(source, "__arrow_c_stream__") or hasattr(source, "dtype"):
        remedy = " Call its collect() first." if hasattr(source, "collect") else ""
        raise RatinglabError(
            "Ratings must be a path, a pandas, polars or Arrow table, or a SciPy sparse matrix, "
            f"not {type(source).__name__}.{remedy}"
        )
    try:
        return pa.table(source)
    except (pa.ArrowException, TypeError) as error:
        raise RatinglabError(f"Cannot read the {type(source).__name__} as a table: {error}") from None


def _with_ids_of_index(frame: Any, options: ReadOptions) -> Any:
    """`pivot` and `groupby` move ids into the index."""
    names = list(map(str, frame.columns))
    if options.layout == "wide":
        if frame.index.nlevels > 1:
            raise RatinglabError(
                f"A matrix needs one id for each row, but this index has {frame.index.nlevels} levels."
            )
        if options.columns or not names or names_ids(names[0]):
            return frame
        if frame.index.name is None and any(isinstance(cell, str) for cell in frame.iloc[:HEAD_ROWS, 0]):
            return frame
        name = frame.index.name if names_ids(str(frame.index.name or "rows")) else "user"
        return frame.set_axis(list(frame.columns), axis=1).reset_index(names=name, allow_duplicates=True)
    in_index = all(name is not None and str(name) not in names for name in frame.index.names)
    return frame.reset_index() if in_index and find_header([names], options) is None else frame


def table_names(table: Any) -> list[str]:
    return table.column_names if isinstance(table, pa.Table) else [str(name) for name in table.columns]


def flat_table(source: Any, options: ReadOptions) -> tuple[Any, int]:
    """The table with a column for each nested field, and how many of its last columns those are."""
    table = as_table(source, options)
    return flattened(table) if isinstance(table, pa.Table) else flattened_frame(table, HEAD_ROWS)


def read_table(source: Any, options: ReadOptions, reading: Reading) -> Iterator[Chunk]:
    reading.format = "DataFrame"
    table, nested = flat_table(source, options)
    names = table_names(table)
    columns = table.columns if isinstance(table, pa.Table) else [table.iloc[:, at] for at in range(len(names))]

    def cells(at: int, rows: range) -> Any:
        return (columns[at] if isinstance(table, pa.Table) else columns[at].iloc)[rows.start : rows.stop]

    head = [_head_cells(cells(at, range(HEAD_ROWS))) for at in range(len(names))]
    layout = find_layout([names, *map(list, zip(*head, strict=True))], options, reading, named=True, nested=nested)
    reading.clues.has_typed_numbers = all(_is_of_floats(columns[at]) for at in layout.values_at)
    chunker = Chunker(layout, f"{reading.file}, position", options, first_line=0)
    for part in _parts([columns[at] for at in layout.used], options):
        yield chunker.of_columns({at: column_as_text(cells(at, part), names[at]) for at in layout.used}, part)


def _is_of_floats(column: Any) -> bool:
    if isinstance(column, pa.Array | pa.ChunkedArray):
        return bool(pa.types.is_floating(column.type) or pa.types.is_decimal(column.type))
    return bool(column.dtype.kind == "f")


def _head_cells(column: Any) -> list[str]:
    """A column that is not used may hold anything."""
    try:
        return column_as_text(column, "").to_pylist()
    except RatinglabError:
        return [""] * len(column)


def column_as_text(column: Any, name: str) -> pa.Array:
    """From an Arrow or a pandas column."""
    try:
        if not isinstance(column, pa.Array | pa.ChunkedArray):
            if column.dtype == object or column.dtype == "category" or hasattr(column, "sparse"):
                column = _objects_as_text(column, name)
            column = pa.array(column, from_pandas=True)
        if isinstance(column, pa.ChunkedArray):
            column = column.combine_chunks()
        if pa.types.is_large_string(column.type):
            column = pa.concat_arrays([column])  # a slice counts its bytes from the start of the whole
        return _text(column, name)
    except (pa.ArrowException, UnicodeError) as error:
        raise RatinglabError(f"The column {name!r} cannot be read: {error}") from None


def _objects_as_text(column: Any, name: str) -> Any:
    def spelled(cell: Any) -> str:
        if isinstance(cell, list | dict | set) or getattr(cell, "ndim", 0) > 0:
            raise RatinglabError(f"The column {name!r} holds {type(cell).__name__}, not single values.")
        return as_text(cell)

    return (column if column.dtype == "category" else column.astype(object)).map(spelled, na_action="ignore")


def _text(column: pa.Array, name: str) -> pa.Array:
    kind = column.type
    if pa.types.is_dictionary(kind):
        if len(column.dictionary) > len(column):  # a small part of a large table
            return _text(column.dictionary_decode(), name)
        return _text(column.dictionary, name).take(column.indices).fill_null("")
    if pa.types.is_nested(kind):
        raise RatinglabError(f"The column {name!r} holds {kind}, not single values.")
    if isinstance(kind, pa.BaseExtensionType):  # such as UUIDs
        return pa.array(map(as_text, column.to_pylist()), pa.string())
    if pa.types.is_float16(kind):  # by its shortest spelling, so that 0.1 stays 0.1
        return _text(pa.array(column.to_numpy(zero_copy_only=False).astype(str)).cast(pa.float64()), name)
    if pa.types.is_decimal(kind) or "binary" in str(kind):
        coded = column.dictionary_encode()
        return pa.array(map(as_text, coded.dictionary.to_pylist()), pa.string()).take(coded.indices).fill_null("")
    if pa.types.is_boolean(kind):
        column = column.cast(pa.int8())
    if pa.types.is_floating(kind):
        column = pc.if_else(pc.is_nan(column), None, column)
        whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**53))
        if pc.all(whole).as_py():
            column = column.cast(pa.int64())
    return column.cast(pa.string()).fill_null("")
