"""Tables of items and of their titles, as users really keep them."""

import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from helpers import dataset_of
from ratinglab.data.readers.items import read_item_table, titles_for, with_items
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


def items_in(tmp_path, content):
    (tmp_path / "items").write_text(content)
    return with_items(DATA, read_item_table(tmp_path / "items", DATA.format, "utf-8"))


@pytest.mark.parametrize(
    "content",
    [
        "Goods\n\nItem;Name;Type;Price;Available from\n7;RED tea;drink;1.200,50;13.02.2024\n\n99;Cup;;;01.03.2024\n",
        'published,price,title,tags,WineID\n1707782400,"$1,200.50",Red tea,Drink,7.0\n2024-03-01,NA,cup,,99\n',
        "item,title,category,price,available_from\n7,Red \uff54\uff45\uff41,drink,1200.5,45335\n99,Cup,,,45352\n,,,,\n",
        '[{"id": 7, "title": "Red tea", "tags": "drink", "price": 1200.5, "since": "2024-02-13"},'
        ' {"id": 99, "title": "Cup", "since": "March 1, 2024"}]',
    ],
)
def test_a_table_of_items_is_the_same_however_it_was_saved(tmp_path, content):
    clean = "item,title,category,price,available_from\n7,Red tea,drink,1200.5,2024-02-13\n99,Cup,,,2024-03-01\n"
    wanted, found = (items_in(tmp_path, one) for one in (clean, content))
    assert found.item_ids == ["7", "12", "99"] and np.diff(found.item_table.offsets).tolist() == [3, 0, 1]
    assert (found.item_table.prices[0], found.item_table.offered[2]) == (1200.5, 1_709_251_200)
    np.testing.assert_equal(found.item_table.arrays(), wanted.item_table.arrays())


def test_an_item_with_a_year_alone_is_on_offer_from_its_last_day(tmp_path):
    by_year, by_day = (items_in(tmp_path, f"item,available_from\n7,{one}\n") for one in ("2024", "2024-12-31"))
    assert by_year.item_table.offered[0] == by_day.item_table.offered[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no rows"),
        ("item,title\n007,Tea\n", "No id of --items is in the data.*'007', and the data '7'"),
        ("item,title\n7,Tea\n7.0,Cup\n", "the id '7' twice"),
        ("item,price\n7,2.50\n12,on request\n", "the 'price' of '12' is 'on request'"),
        ("item,price\n7,-1\n", "0 or more"),
        ("item,available_from\n7,soon\n", "'available_from'.*'soon' is no time"),
        ("item,available_from\n7,01/02/2024\n", "day or month first"),
    ],
)
def test_a_bad_table_of_items_gets_the_cause(tmp_path, content, cause):
    with pytest.raises(RatinglabError, match=cause):
        items_in(tmp_path, content)
