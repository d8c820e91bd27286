"""The columns that an input may have, and what a column's name says about its role."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, Literal

from ratinglab.data.readers.format import Format, as_text, is_empty, looks_missing

# Names are written without case or punctuation.
COUNTS = "count counts plays playcount playcounts listens clicks views seconds duration playtime quantity"
MORE_COUNTS = "listencount clickcount viewcount purchasecount numplays hours hoursplayed minutes msplayed qty"
YES_OR_NO = "click clicked isclick liked isliked"  # ratings of 0 or 1
EVENT_KINDS = "event eventtype eventname action actiontype behavior behaviour behaviortype interaction interactiontype"
LIKELY_KINDS = "kind type eventkind activity activitytype"
WEIGHTS = "weight value score label strength eventstrength"  # which may be ratings, or what each event weighs
QUANTITIES = "quantity qty"
AMOUNTS = "amount units lineitemquantity itemquantity productquantity orderquantity quantityordered"

GAIN = "gain"  # the role that only scoring reads. Its column may have another role too
USUAL_ORDER = ("user", "item", "rating", "time")
MOST_KINDS = 8  # a column with more words than this holds no kinds of event, unless its name says so
_ROW_IDS = "rating review vote transaction event interaction session order row record log message request insert"
_WORDS_IN_ID = ("paid", "valid", "void", "bid", "grid")
_NAMES_OF_ROWS = ("", "name", "index", "respondent", "participant", "person", "unnamed0")  # in a matrix


@dataclass(frozen=True)
class Column:
    """A role that a column can have.

    One with `parse` needs no other code. Its numbers go to `Log.columns[role]`, with NaN for an empty cell, and from
    there to users' rules. The others make up the event itself, and `events` parses them together.
    """

    role: str
    names: tuple[str, ...] = ()  # its usual names. An earlier string wins; two columns from one are ambiguous
    less_usual: str = ""  # tried one by one, where no column has a usual name
    holds: Literal["words", "numbers", "times"] = "numbers"
    parse: Callable[[Format, Any], float | None] | None = None

    @cached_property
    def usual(self) -> frozenset[str]:
        return frozenset(" ".join(self.names).split())

    def value(self, form: Format, given: Any) -> float:
        assert self.parse
        number = None if is_empty(given) or looks_missing(as_text(given)) else self.parse(form, given)
        return math.nan if number is None else number


_DECLARED = (
    Column(
        "user",
        names=(
            "userid uid reviewerid customerid custid visitorid memberid",
            "user users customer reviewer",
            "username",
            "voterid raterid readerid playerid listenerid",
        ),
        less_usual="personid householdid clientid accountid buyerid shopperid userpseudoid anonymousid distinctid "
        "email session sessionid visit visitid",
        holds="words",
    ),
    Column(
        "item",
        names=(
            "parentasin",
            "itemid iid movieid filmid productid artistid bookid songid trackid animeid gameid businessid asin",
            "item items movie film product artist book song track game isbn",
            "title",
        ),
        less_usual="contentid articleid videoid offerid stockcode sku skuid lineitemsku productsku productcode "
        "itemcode",
        holds="words",
    ),
    Column(
        "rating",
        names=(
            "rating ratings bookrating userrating overall",
            "stars score vote thumbs",
            "weight value label",
            COUNTS,
            MORE_COUNTS,
            YES_OR_NO,
        ),
    ),
    Column(
        "time",
        names=("timestamp unixreviewtime", "time ts datetime date ratedat", "reviewtime createdat", "eventtime"),
        less_usual="eventtimestamp eventdatetime eventts occurredat transactiontimestamp transactiontime invoicedate "
        "ordertime orderedat purchasedat playedat eventdate transactiondate orderdate purchasedate",
        holds="times",
    ),
    # A name alone does not settle these two, so `roles` looks at their cells as well.
    Column("event", holds="words"),
    Column("amount"),
    Column(GAIN, parse=Format.number),  # what a hit is worth, such as a price
    Column("order", parse=Format.number),  # a position or a basket's number. By its name, it could as well be an id
)
COLUMNS = {column.role: column for column in _DECLARED}


def further_columns() -> list[Column]:
    """Those that are only carried along with each event."""
    return [column for column in COLUMNS.values() if column.parse]


def without_gain(entries: list[str]) -> list[str]:
    """Of --columns."""
    return [entry for entry in entries if not entry.startswith(f"{GAIN}=")]


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column name without case, punctuation or RecBole's type."""
    return re.sub(r":(token|float)$|[\W_]", "", name.strip().casefold())


def is_named(name: str, *lists: str) -> bool:
    return any(plain(name) in names.split() for names in lists)


def role_of(name: str) -> str | None:
    """By its usual names."""
    key = plain(name)
    for role, column in COLUMNS.items():
        if key in column.usual:
            return role
    return None


def may_be(role: str, name: str) -> bool:
    """The name is a usual or a less usual one of the role."""
    return role_of(name) == role or is_named(name, COLUMNS[role].less_usual)


def is_id(name: str) -> bool:
    return plain(name).endswith("id") and not plain(name).endswith(_WORDS_IN_ID)


def unknown_ids(names: list[str]) -> list[int]:
    """The columns such as WineID, which identify something other than the row itself."""
    return [
        k
        for k, name in enumerate(names)
        if is_id(name) and not role_of(name) and plain(name)[:-2] not in ("", *_ROW_IDS.split())
    ]


def are_numbered(names: list[str]) -> bool:
    """The names that pandas, R, Spark or polars give to columns without any: 0,1,2 or V1,V2,V3."""
    names = names[:-1] if names[-1:] == [""] else names  # a separator may end each line
    numbers = range(len(names))
    spellings = [[str(k) for k in numbers]] + [
        [f"{stem}{k + start}" for k in numbers] for stem in ("v", "x", "c", "f", "col", "column") for start in (0, 1)
    ]
    return len(names) > 1 and (names == spellings[0] or list(map(plain, names)) in spellings[1:])


def names_ids(name: str) -> bool:
    return role_of(name) in ("user", "item") or is_id(name) or plain(name) in _NAMES_OF_ROWS
