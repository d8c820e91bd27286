"""One table, whatever holds it: its opening rows as text, and then its columns in batches.

Typed sources are here: Parquet, Arrow, DataFrames, workbooks and JSON's objects. Delimited text is in `text`.
"""

import re
import sys
import warnings
from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, islice
from typing import IO, Any, TypeVar
from urllib.parse import unquote
from xml.etree.ElementTree import ParseError

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ratinglab.data.options import ReadOptions
from ratinglab.data.ratings import Ints
from ratinglab.data.readers.columns import EVENT_KINDS, QUANTITIES, names_ids, plain
from ratinglab.data.readers.format import as_text, is_empty
from ratinglab.errors import RatinglabError, advice

Record = tuple[int, Sequence[Any]]  # a line number, and that line's fields
Result = TypeVar("Result")
_Path = tuple[str, ...]  # of a field within fields

HEAD_ROWS = 100  # the layout is decided from this many
_ROWS_AT_ONCE = 2**21
_CELLS_AT_ONCE = 200_000
_DEEPEST = 8


@dataclass(frozen=True)
class Request:
    """What is asked of a source."""

    options: ReadOptions
    is_header: Callable[[list[str]], bool]  # settles a text's separator, and a workbook's sheet
    warn: Callable[[str], object] = lambda _: None
    head_rows: int | None = HEAD_ROWS  # None makes all of a table its head


@dataclass(frozen=True)
class Span:
    """The part of a table that is wanted."""

    first: int  # the row of its head at which the data starts
    width: int
    used: list[int]
    is_matrix: bool = False


@dataclass(frozen=True)
class Batch:
    columns: Mapping[int, Any]  # by position, as Arrow arrays of text, numbers, times, or lists of those
    lines: Any  # each row's line number, as a range or an array

    def __len__(self) -> int:
        return len(self.lines)

    def take(self, rows: Ints) -> "Batch":
        return Batch({at: column.take(rows) for at, column in self.columns.items()}, self.line_numbers()[rows])

    def line_numbers(self) -> Ints:
        lines = self.lines
        return np.arange(lines.start, lines.stop) if isinstance(lines, range) else np.asarray(lines)


class Table(ABC):
    kind: str  # such as "Parquet"
    place: str  # such as "ratings.csv, line"
    names: list[str] | None = None  # where the source itself names its columns
    nested = 0  # how many of the last columns are fields within others, with dotted names
    folder_names: tuple[str, ...] = ()  # of the columns that come from folders such as year=2024
    separator: str | None = None

    @property
    @abstractmethod
    def head(self) -> list[list[str]]:
        """The opening rows, with any titles and the header."""

    @abstractmethod
    def map(self, work: Callable[[Batch], Result], span: Span) -> Iterator[Result]:
        """The work's result for each batch, in order."""

    def row_numbers(self, lines: Ints, span: Span) -> Ints:
        """From 1, for a matrix without ids."""
        return lines


class TypedTable(Table):
    """Arrow or pandas columns that are in memory."""

    kind = "DataFrame"
    names: list[str]

    def __init__(self, table: Any, request: Request, place: str, first_line: int = 1) -> None:
        self.place, self._request, self._first_line = place, request, first_line
        flat = _flattened(table) if isinstance(table, pa.Table) else _flattened_frame(table)
        self.names, self.columns, self.nested = flat

    @cached_property
    def head(self) -> list[list[str]]:
        cells = [_head_cells(_rows(column, 0, self._request.head_rows)) for column in self.columns]
        return [self.names, *map(list, zip(*cells, strict=True))]

    def map(self, work: Callable[[Batch], Result], span: Span) -> Iterator[Result]:
        return map(work, self._batches(self.columns, self._first_line, span))

    def row_numbers(self, lines: Ints, span: Span) -> Ints:
        return lines - self._first_line + 1

    def _batches(self, columns: Any, line: int, span: Span) -> Iterator[Batch]:
        rows = len(columns[span.used[0]])
        for start in range(0, rows, _ROWS_AT_ONCE):
            stop = min(start + _ROWS_AT_ONCE, rows)
            part = {at: as_arrow(_rows(columns[at], start, stop), self.names[at]) for at in span.used}
            yield Batch(part, range(line + start, line + stop))


class ArrowFile(TypedTable):
    """Parquet or Feather. Folders such as year=2024 in its `name` hold columns too."""

    def __init__(self, name: str, stream: IO[bytes], start: bytes, request: Request) -> None:
        self._name, options = name, request.options
        self._folders = {key: unquote(value) for key, value in re.findall(r"([^/=]+)=([^/]*)/", name)}
        if start.startswith(b"PAR1"):
            import pyarrow.parquet  # slow to import, and few files need it

            file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False)
            if file.metadata.num_rows > options.max_rows:
                raise past_limit(f"The number of rows in {name}", "max-rows", options.max_rows)
            size = sum(file.metadata.row_group(k).total_byte_size for k in range(file.num_row_groups))
            self.kind, schema, self._read = "Parquet", file.schema_arrow, partial(file.iter_batches, use_threads=False)
        else:
            whole = (pa.ipc.open_file if start.startswith(b"ARROW1") else pa.ipc.open_stream)(stream).read_all()
            self.kind, schema, size = "Feather", whole.schema, whole.nbytes
            self._read = partial(_batches_of, whole)
        check_size(name, size, options)
        self._schema, self.folder_names = schema, tuple(key for key in self._folders if key not in schema.names)
        self._request = request
        super().__init__(self._completed(pa.Table.from_batches([], schema)), request, f"{name}, row")
        self._stored = self.names
        self.names = ["" if label == "__index_level_0__" else label for label in self.names]

    @cached_property
    def head(self) -> list[list[str]]:
        rows = self._request.head_rows
        opening = islice(filter(len, self._read(rows or _ROWS_AT_ONCE)), rows and 1)
        table = self._completed(pa.Table.from_batches(opening, self._schema))
        return [self.names, *TypedTable(table, self._request, self.place).head[1:]]

    def map(self, work: Callable[[Batch], Result], span: Span) -> Iterator[Result]:
        used = {at: self._stored[at] for at in span.used}
        if repeated := [one for one in used.values() if self._stored.count(one) > 1]:
            raise RatinglabError(f"{self._name} has several columns named {repeated[0]!r}.")
        tops = [top for top in self._schema.names if any(f"{one}.".startswith(f"{top}.") for one in used.values())]
        line = 1
        for batch in self._read(2**18, columns=list(dict.fromkeys(tops))):
            by_name = dict(zip(*_flattened(self._completed(pa.table(batch)))[:2], strict=True))
            yield from map(work, self._batches({at: by_name[one] for at, one in used.items()}, line, span))
            line += len(batch)

    def _completed(self, table: pa.Table) -> pa.Table:
        for key in self.folder_names:
            value = self._folders[key].replace("__HIVE_DEFAULT_PARTITION__", "")
            table = table.append_column(key, pa.repeat(value, len(table)))
        if self._request.options.layout != "wide":
            return table
        # pandas stores a matrix's row ids after its cells.
        stored = (self._schema.pandas_metadata or {}).get("index_columns", [])
        index = [name for name in stored if name in table.column_names]
        return table.select(index + [name for name in table.column_names if name not in index])


class Sheet(Table):
    """The sheet of an Excel workbook that holds the data."""

    def __init__(self, name: str, stream: IO[bytes], request: Request) -> None:
        import openpyxl  # slow to import, and few files need it

        self._name, self.place, self._options = name, f"{name}, row", request.options
        with self._naming_damage(), warnings.catch_warnings(action="ignore"):  # of styles, which do not matter here
            workbook = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            heads = {sheet.title: _head_of_sheet(sheet, request.head_rows) for sheet in workbook.worksheets}
        title = _choose_sheet(name, heads, request)
        self.kind, self._sheet, self._head = f"xlsx, sheet {title!r}", workbook[title], heads[title]

    @property
    def head(self) -> list[list[str]]:
        return self._head

    def map(self, work: Callable[[Batch], Result], span: Span) -> Iterator[Result]:
        with self._naming_damage():
            yield from map(work, in_batches(islice(enumerate(self._sheet.values, 1), span.first, None), span))

    def row_numbers(self, lines: Ints, span: Span) -> Ints:
        return lines - span.first

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except (KeyError, ParseError) as error:
            raise RatinglabError(f"{self._name} is a damaged workbook: {error}") from None


class Objects(Table):
    """JSON's objects, each with its line. Their keys match in any case, and fields within fields get dotted names."""

    names: list[str]

    def __init__(self, kind: str, place: str, objects: Iterator[tuple[int, dict[str, Any]]], request: Request) -> None:
        self.kind, self.place, self._warn, options = kind, place, request.warn, request.options
        self._opening, self._rest = list(islice(objects, request.head_rows)), objects
        paths = dict.fromkeys(path for _, entry in self._opening for path in _paths_in(entry))
        inner = {".".join(path): path for path in paths if len(path) > 1}
        parents = {plain(path[0]) for path in inner.values()}
        self._keys = {plain(path[0]): path[0] for path in paths if plain(path[0]) not in parents}
        # A field that only some kinds of event have may first come late.
        asked = [entry.partition("=")[2].strip() for entry in options.columns or ()]
        asked += [column for column, _, _ in options.conditions()]
        known = {"", *map(plain, [*self._keys, *inner])}
        may_follow = len(self._opening) == request.head_rows
        self._late = [name for name in asked if may_follow and plain(name) not in known and not name.isdecimal()]
        self._inner = inner | {name: tuple(name.split(".")) for name in self._late}
        self.names, self.nested = [*self._keys.values(), *self._inner], len(self._inner)
        telling = f"{EVENT_KINDS} {QUANTITIES} amount rating timestamp".split()
        self._missed = set(telling) - {*self._keys, *parents, *map(plain, self._late)}

    @cached_property
    def head(self) -> list[list[str]]:
        return [self.names, *([as_text(_first(cell)) for cell in self._row(entry)] for _, entry in self._opening)]

    def map(self, work: Callable[[Batch], Result], span: Span) -> Iterator[Result]:
        return map(work, in_batches(self._records(), span, self.names))

    def _records(self) -> Iterator[Record]:
        unseen = {self.names.index(name) for name in self._late}
        for line, entry in chain(self._opening, self._rest):
            row = self._row(entry)
            unseen = unseen and {at for at in unseen if row[at] is None}
            yield line, row
        if unseen:
            known = [name for name in self.names if name not in self._late]
            raise RatinglabError(f"There is no field {self.names[min(unseen)]!r} among {known[:30]}.")

    def _row(self, entry: dict[str, Any]) -> list[Any]:
        by_key = {plain(key): value for key, value in entry.items()}
        for key in self._missed.intersection(by_key):
            self._warn(f"Ignored {key!r}, which the first {HEAD_ROWS} objects lack. To use it, name it in --columns.")
        return [by_key.get(key) for key in self._keys] + [_value_at(entry, path) for path in self._inner.values()]


def in_memory(source: Any, request: Request) -> Any:
    """A pandas DataFrame or an Arrow table, either of which can be read more than once."""
    # A library that was never imported has made no table, and both are slow to import.
    pandas, sparse = sys.modules.get("pandas"), sys.modules.get("scipy.sparse")
    if pandas and isinstance(source, pandas.DataFrame):
        return _with_ids_of_index(source, request)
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


def _with_ids_of_index(frame: Any, request: Request) -> Any:
    """`pivot` and `groupby` move ids into the index."""
    names, options = list(map(str, frame.columns)), request.options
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
    return frame.reset_index() if in_index and not request.is_header(names) else frame


def in_batches(records: Iterable[Record], span: Span, names: Sequence[str] = ()) -> Iterator[Batch]:
    """For a source that is read one record at a time."""
    remaining = iter(records)
    while batch := list(islice(remaining, max(_CELLS_AT_ONCE // len(span.used), 500))):
        columns = {
            at: _of_cells([row[at] if at < len(row) else None for _, row in batch], names[at] if names else "")
            for at in span.used
        }
        # Each row's longest cell stands in for the unused columns, whose length is limited too.
        longest = [max((cell for cell in row if isinstance(cell, str)), key=len, default="") for _, row in batch]
        yield Batch(columns | {-1: pa.array(longest, pa.string())}, array("q", (line for line, _ in batch)))


def as_arrow(column: Any, name: str) -> Any:
    """An Arrow or a pandas column, with one of the few types that a `Batch` holds."""
    try:
        if not isinstance(column, pa.Array | pa.ChunkedArray):
            if column.dtype == "category":
                codes = column.cat.codes.to_numpy()
                distinct = whole(as_arrow(column.cat.categories.to_series(), name))
                return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), distinct)
            if column.dtype == object or hasattr(column, "sparse"):
                return _of_cells(column.astype(object).tolist(), name)
            column = pa.array(column, from_pandas=True)
        return _simplified(column, name)
    except (pa.ArrowException, UnicodeError) as error:
        raise RatinglabError(f"The column {name!r} cannot be read: {error}") from None


def is_text(column: Any) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def is_numeric(column: Any) -> bool:
    return bool(pa.types.is_integer(column.type) or pa.types.is_floating(column.type))


def is_list(column: Any) -> bool:
    kind = column.type
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def texts(column: Any) -> pa.Array:
    """As `as_text` spells them, for ids and kinds."""
    column = whole(column)
    if pa.types.is_dictionary(column.type):
        return texts(column.dictionary).take(column.indices).fill_null("")
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column)
        column = column.cast(pa.int64()) if _are_whole(column) else column
    if pa.types.is_large_string(column.type):
        column = pa.concat_arrays([column])  # a slice counts its bytes from the start of the whole
    return column.cast(pa.string()).fill_null("")


def past_limit(what: str, option: str, limit: int) -> RatinglabError:
    return RatinglabError(f"{what} is over the limit of {limit:,}. If that is intended, raise --{option}.")


def check_size(name: str, size: int, options: ReadOptions) -> None:
    if size > options.max_bytes:
        raise past_limit(f"The unpacked size of {name}, in bytes,", "max-bytes", options.max_bytes)


def _simplified(column: Any, name: str) -> Any:
    kind = column.type
    if is_text(column) or pa.types.is_integer(kind) or pa.types.is_float64(kind) or _is_moment(kind):
        return column
    column = whole(column)
    if pa.types.is_dictionary(kind):
        return pa.DictionaryArray.from_arrays(column.indices, whole(_simplified(column.dictionary, name)))
    if is_list(column):
        return as_lists(column, whole(_simplified(column.flatten(), name)))
    if pa.types.is_nested(kind):
        raise RatinglabError(f"The column {name!r} holds {kind}, not single values.")
    if pa.types.is_boolean(kind):
        return column.cast(pa.int8())
    if pa.types.is_floating(kind):
        # A short float stands for its shortest decimal, so that 0.1 stays 0.1.
        distinct, places = np.unique(column.to_numpy(zero_copy_only=False), return_inverse=True)
        return pa.array(np.where(distinct % 1 > 0, distinct.astype(str).astype(np.float64), distinct)[places])
    if isinstance(kind, pa.BaseExtensionType):  # such as UUIDs
        return pa.array(map(as_text, column.to_pylist()), pa.string())
    if pa.types.is_decimal(kind) or "binary" in str(kind):
        coded = column.dictionary_encode()
        spelled = list(map(as_text, coded.dictionary.to_pylist()))
        are_fractions = pa.types.is_decimal(kind) and any("." in one for one in spelled)  # whole ones may be long ids
        return pa.array(spelled, pa.string()).cast(pa.float64() if are_fractions else pa.string()).take(coded.indices)
    return column.cast(pa.large_string())


def _of_cells(cells: list[Any], name: str) -> Any:
    """Python's objects as one column: of numbers or of lists if all are, and else of text."""
    kinds = set(map(type, cells)) - {type(None)}
    if (
        kinds <= {str}
        or kinds == {int}
        or (kinds <= {int, float} and max(map(abs, filter(None, cells)), default=0) < 2**53)
    ):
        with suppress(OverflowError):
            return pa.array(cells, None if kinds else pa.string())
    if kinds & {dict, set}:
        raise RatinglabError(f"The column {name!r} holds objects, not single values.")
    if kinds & {list, np.ndarray}:
        lists = [cell if isinstance(cell, list | np.ndarray) else [] if is_empty(cell) else [cell] for cell in cells]
        offsets = np.cumsum([0, *map(len, lists)])
        return pa.LargeListArray.from_arrays(offsets, _of_cells(list(chain.from_iterable(lists)), name))
    return pa.array(list(map(as_text, cells)), pa.string())


def as_lists(like: pa.Array, values: pa.Array) -> pa.Array:
    lengths = np.array(pc.list_value_length(like).fill_null(0))
    return pa.LargeListArray.from_arrays(np.concatenate([[0], np.cumsum(lengths)]), values)


def whole(column: Any) -> pa.Array:
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def _is_moment(kind: pa.DataType) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))


def _are_whole(floats: pa.Array) -> bool:
    return bool(pc.all(pc.and_(pc.equal(pc.floor(floats), floats), pc.less(pc.abs(floats), 2.0**53))).as_py())


def _rows(column: Any, start: int, stop: int | None) -> Any:
    return getattr(column, "iloc", column)[start:stop]


def _batches_of(table: pa.Table, rows: int, columns: list[str] | None = None) -> Any:
    return table.to_batches(rows)


def _first(cell: Any) -> Any:
    """In a head, a list is shown by its first element."""
    return (cell[0] if cell else None) if isinstance(cell, list) else cell


def _head_cells(column: Any) -> list[str]:
    """A column that is not used may hold anything."""
    try:
        simple = as_arrow(column, "")
    except RatinglabError:
        return [""] * len(column)
    return [as_text(_first(cell)) for cell in simple.to_pylist()] if is_list(simple) else texts(simple).to_pylist()


def _flattened(table: pa.Table) -> tuple[list[str], list[Any], int]:
    """Names and columns, with the fields of structs last, and how many those are."""

    def fields(name: str, column: Any) -> Iterator[tuple[str, Any]]:
        if pa.types.is_struct(column.type):
            for one, inner in zip(column.type, column.flatten(), strict=True):
                yield from fields(f"{name}.{one.name}", inner)
        elif is_list(column) and pa.types.is_struct(column.type.value_type):
            lists = whole(column)
            yield from ((path, as_lists(lists, inner)) for path, inner in fields(name, lists.flatten()))
        else:
            yield name, column

    found = [
        (top, *one)
        for top, column in zip(table.column_names, table.columns, strict=True)
        for one in fields(top, column)
    ]
    found.sort(key=lambda one: one[0] != one[1])
    return [name for _, name, _ in found], [column for *_, column in found], sum(top != name for top, name, _ in found)


def _flattened_frame(frame: Any) -> tuple[list[str], list[Any], int]:
    """The same for a DataFrame whose cells are dictionaries, as pandas reads nested JSON."""
    flat, inner = [], []
    for name, column in frame.items():
        cells = column.iloc[:HEAD_ROWS] if column.dtype == object else ()
        if paths := dict.fromkeys(path for cell in cells for path in _paths_in({name: cell}) if len(path) > 1):
            inner += [(".".join(map(str, path)), _inner_column(column, path[1:])) for path in paths]
        else:
            flat.append((str(name), column))
    return [name for name, _ in flat + inner], [column for _, column in flat + inner], len(inner)


def _paths_in(entry: dict[Any, Any], above: _Path = ()) -> Iterator[_Path]:
    """Of every field of an object that is neither an object nor a list of them."""
    for key, value in entry.items():
        inner = [one for one in (value if isinstance(value, list) else [value]) if isinstance(one, dict)]
        if inner and len(above) < _DEEPEST:
            yield from (path for one in inner[:HEAD_ROWS] for path in _paths_in(one, (*above, key)))
        else:
            yield (*above, key)


def _value_at(entry: Any, path: _Path) -> Any:
    for depth, key in enumerate(path):
        if isinstance(entry, list):
            return [_value_at(one, path[depth:]) for one in entry]
        entry = entry.get(key) if isinstance(entry, dict) else None
    return entry


def _head_of_sheet(sheet: Any, rows: int | None) -> list[list[str]]:
    sheet.reset_dimensions()  # some programs state them wrongly, which would cut the sheet short
    return [[as_text(cell) for cell in row] for row in islice(sheet.values, rows)]


def _choose_sheet(name: str, heads: dict[str, list[list[str]]], request: Request) -> str:
    options = request.options
    if options.member in heads:
        return options.member
    filled = [title for title, head in heads.items() if any(map(any, head))]
    candidates = [title for title in filled if any(map(request.is_header, heads[title][:HEAD_ROWS]))] or filled
    if not candidates:
        raise RatinglabError(f"{name} is empty.")
    if len(candidates) > 1 or (options.member and len(heads) > 1):
        choices = " or ".join(advice("--member", title) for title in filled)
        raise RatinglabError(f"Name the sheet of {name} that holds the ratings: {choices}.")
    return candidates[0]


def _inner_column(column: Any, path: _Path) -> Any:
    return type(column)([_value_at(cell, path) for cell in column], dtype=object)  # floats would round long ids
