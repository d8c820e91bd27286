"""Formats that are not read. Each is named for what it is, with the way to bring it in."""

import re

from ratinglab.errors import RatinglabError

_AS_CSV = "save it as CSV or Parquet"
_BY_OPENING = {
    rb"SQLite format 3\x00": (
        "an SQLite database",
        "Export its table of ratings as CSV: sqlite3 -header -csv FILE 'SELECT * FROM ratings' > ratings.csv",
    ),
    rb"(?s).{8}DUCK[^ -~]": ("a DuckDB database", "Export its table of ratings: COPY ratings TO 'ratings.parquet'"),
    rb"\xd0\xcf\x11\xe0": ("an old or protected Excel workbook", "Save it as xlsx or CSV."),
    rb"\x28\xb5\x2f\xfd": ("compressed with Zstandard", "Unpack it first: zstd -d FILE"),
    rb"\x04\x22\x4d\x18": ("compressed with LZ4", "Unpack it first: lz4 -d FILE"),
    rb"7z\xbc\xaf": ("a 7-Zip archive", "Unpack it first."),
    rb"Rar!\x1a": ("a RAR archive", "Unpack it first."),
    rb"\x93NUMPY": ("a NumPy array", "Load it with numpy.load, and write it with numpy.savetxt."),
    rb"\x80[\x02-\x05]": ("a Python pickle", f"If you trust it, load it with pandas.read_pickle, and {_AS_CSV}."),
    rb"\x89HDF": ("an HDF5 file", f"Load it with pandas.read_hdf or h5py, and {_AS_CSV}."),
    rb"ORC[^ -~]": ("an ORC file", f"Load it with pandas.read_orc, and {_AS_CSV}."),
    rb"Obj\x01": ("an Avro file", f"Load it with polars.read_avro, and {_AS_CSV}."),
    rb"FEA1": ("a Feather file of version 1", f"Load it with pandas.read_feather, and {_AS_CSV}."),
    rb"RD[AX]\d\n|X\n\x00\x00\x00": ("an R data file", "Load it in R, and write it with write.csv."),
    rb"MATLAB \d\.\d MAT": ("a MATLAB file", f"Load it with scipy.io.loadmat, and {_AS_CSV}."),
    rb"\$FL[23]@": ("an SPSS file", f"Load it with pandas.read_spss, and {_AS_CSV}."),
    rb"<stata_dta>": ("a Stata file", f"Load it with pandas.read_stata, and {_AS_CSV}."),
    rb"%%MatrixMarket": ("a Matrix Market file", "Load it with scipy.io.mmread, and pass it to the Python API."),
    rb"%PDF-": ("a PDF document", "Get the table from its source as CSV."),
    rb"(?i)\s*<(!doctype html|html)": ("a web page", "If it came from a download, fetch the raw file instead."),
    rb"\s*<\?xml": ("an XML file", f"Load it with pandas.read_xml, and {_AS_CSV}."),
    rb"-- MySQL dump|--\r?\n-- PostgreSQL|PGDMP": ("a database dump", "Restore it, and export the ratings as CSV."),
    rb"version https://git-lfs": ("a Git LFS pointer, not the data", "Fetch the file: git lfs pull"),
}
_BY_MEMBER = {
    r"META-INF/manifest\.xml": ("an OpenDocument file", "Save it as xlsx or CSV."),
    r"xl/workbook\.bin": ("a binary Excel workbook", "Save it as xlsx or CSV."),
    r"Index/Document\.iwa": ("a Numbers document", "Export it as xlsx or CSV."),
    r"format\.npy": ("a SciPy sparse matrix", "Load it with scipy.sparse.load_npz, and pass it to the Python API."),
    r"_delta_log/.*": ("a Delta table, whose part files may hold deleted rows", f"Load it, and {_AS_CSV}."),
}


def refuse_file(name: str, opening: bytes) -> None:
    for pattern, (kind, remedy) in _BY_OPENING.items():
        if re.match(pattern, opening):
            raise RatinglabError(f"{name} is {kind}. {remedy}")


def refuse_container(name: str, members: list[str]) -> None:
    for pattern, (kind, remedy) in _BY_MEMBER.items():
        if any(map(re.compile(pattern).fullmatch, members)):
            raise RatinglabError(f"{name} is {kind}. {remedy}")
