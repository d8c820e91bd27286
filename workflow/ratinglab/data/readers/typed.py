"""Tables whose columns have names and types: Parquet files and DataFrames."""

from collections.abc import Iterator
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from ratinglab.data.options import ReadOptions
from ratinglab.data.readers.chunks import Chunk, Chunker, Reading, as_text, past_limit
from ratinglab.data.readers.columns import find_layout
from ratinglab.data.readers.containers import check_size
from ratinglab.errors import RatinglabError


def read_parquet(name: str, stream: IO[bytes], options: ReadOptions, reading: Reading) -> Iterator[Chunk]:
    import pyarrow.parquet  # slow to import, and few files need it

    reading.format = "Parquet"
    file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False)
    if file.metadata.num_rows > options.max_rows:
        raise past_limit(f"The number of rows in {name}", "max-rows", options.max_rows)
    check_size(name, sum(file.metadata.row_group(k).total_byte_size for k in range(file.num_row_groups)), options)
    names = file.schema_arrow.names
    positions = find_layout([names], options, reading, named=True).positions
    chunker, row = Chunker({role: k for k, role in enumerate(positions)}, f"{name}, row", options), 1
    used = [names[at] for at in positions.values()]
    for batch in file.iter_batches(columns=used, use_threads=False):
        yield chunker.of_columns([_text(batch[column], column) for column in used], range(row, row + len(batch)))
        row += len(batch)


def read_frame(frame: Any, options: ReadOptions, reading: Reading) -> Iterator[Chunk]:
    reading.format = "DataFrame"
    names = [str(name) for name in frame.columns]
    positions = find_layout([names], options, reading, named=True).positions
    chunker = Chunker({role: k for k, role in enumerate(positions)}, f"{reading.file}, position", options)
    yield chunker.of_columns([column_as_text(frame.iloc[:, at]) for at in positions.values()], range(len(frame)))


def column_as_text(column: Any) -> pa.Array:
    values = column.map(as_text, na_action="ignore") if column.dtype == object else column
    return _text(pa.table([pa.array(values, from_pandas=True)], [""])[0].combine_chunks(), str(column.name))


def _text(column: pa.Array, name: str) -> pa.Array:
    if pa.types.is_nested(column.type):
        raise RatinglabError(f"The column {name!r} holds {column.type}, not single values.")
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if pa.types.is_boolean(column.type):
        column = column.cast(pa.int8())
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
        whole = pc.and_(pc.equal(pc.floor(column), column), pc.less(pc.abs(column), 2.0**53))
        if pc.all(whole).as_py():
            column = column.cast(pa.int64())
    return column.cast(pa.string()).fill_null("")
