"""Items' titles, as users really keep them."""

import gzip

import pandas as pd
import pyarrow as pa
import pytest

from helpers import dataset_of
from ratinglab.data.readers.items import titles_for
from ratinglab.errors import RatinglabError

DATA = dataset_of(pd.DataFrame({"user": [1, 2], "WineID": [7, 12], "rating": [3, 5]}), columns={"item": "WineID"})
TITLES = {"7": "Café, noir; fort", "12": "NA"}
TABLE = pd.DataFrame({"price": [1, 2], "Title": list(TITLES.values()), "item_id": [7, 12]})


def found(source, encoding="utf-8"):
    titles = titles_for(DATA, source, encoding)
    return {item: titles.get(item) for item in DATA.item_ids}


@pytest.mark.parametrize(
    "content",
    [
        'item,title\n7,"Café, noir; fort"\n12,NA\n'.encode(),
        '\ufefftitle;item\r\n"Café, noir; fort";7\r\n\r\nNA; 12\r\n'.encode(),
        "7::Café, noir; fort::Drama|War\n12::NA::Comedy\n".encode("utf-16"),
        "7|Café, noir; fort|1995\n12|NA|1996\n7|a later title|1997".encode(),
        'Items\n\nitem,price,title\n7.0,2.50,"Café, noir; fort"\n12.0,3,NA\n'.encode(),
        '[{"id": 7, "name": "Café, noir; fort"}, {"id": 12, "name": "NA"}]'.encode(),
        gzip.compress("id\tWineID\tname\n1\t7\tCafé, noir; fort\n2\t12\tNA\n".encode(), mtime=0),
    ],
)
def test_a_text_file_gives_the_same_titles_however_it_was_saved(tmp_path, content):
    (tmp_path / "names").write_bytes(content)
    assert found(tmp_path / "names") == TITLES


def test_a_file_is_utf_8_or_has_the_encoding_of_the_events(tmp_path):
    for encoding in ("cp1252", "utf-8", "utf-8-sig"):
        (tmp_path / "names").write_text("7\tCafé, noir; fort\n12\tNA\n", encoding)
        assert found(tmp_path / "names", "cp1252") == TITLES


def test_so_do_tables_mappings_parquet_and_workbooks(tmp_path):
    TABLE.to_parquet(tmp_path / "names.parquet")
    TABLE.to_excel(tmp_path / "names.xlsx", index=False)
    indexed = TABLE.set_index("item_id")
    tables = (TABLE, TABLE.astype({"item_id": float}), indexed, indexed["Title"], pa.table(TABLE.to_dict("list")))
    for source in (*tables, indexed["Title"].to_dict(), *tmp_path.iterdir()):
        assert found(source) == TITLES


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no rows"),
        (b"7\n12\n", "one column"),
        (b"item,price,colour\n7,1,red\n", "Which of 'item', 'price', 'colour' holds the titles"),
        (b"item,price\n7,2.50\n", "Column 2 .* holds only numbers"),
        (b"item,title\n007,Tea\n", "no title for any item.*'007', and the data '7'"),
        ("7,Café".encode("cp1252"), "--encoding cp1252"),
        (gzip.compress(b"7,Tea\n" * 99, mtime=0)[:-12], "cut off or damaged"),
        (b"PAR1 and no more", "cut off or damaged"),
    ],
)
def test_a_file_that_cannot_be_used_gets_the_cause(tmp_path, content, cause):
    (tmp_path / "names").write_bytes(content)
    with pytest.raises(RatinglabError, match=cause):
        found(tmp_path / "names")
