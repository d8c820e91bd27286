"""What a column's name, or a cell, says about its role."""

import re

USUAL_ORDER = ("user", "item", "rating", "time")
ROLES = (*USUAL_ORDER, "event", "amount")
MOST_KINDS = 8  # a column with more words than this holds no kinds of event, unless its name says so

# Names without case or punctuation. An earlier string wins; two columns from one string are ambiguous.
COUNTS = "count counts plays playcount playcounts listens clicks views seconds duration playtime quantity"
MORE_COUNTS = "listencount clickcount viewcount purchasecount numplays hours hoursplayed minutes msplayed qty"
EVENT_KINDS = "event eventtype eventname action actiontype behavior behaviour behaviortype interaction interactiontype"
LIKELY_KINDS = "kind type eventkind activity activitytype"
WEIGHTS = "weight value score label strength eventstrength"  # which may be ratings, or what each event weighs
QUANTITIES = "quantity qty"
AMOUNTS = "amount units lineitemquantity itemquantity productquantity orderquantity quantityordered"
NAMES = {
    "user": (
        "userid uid reviewerid customerid custid visitorid memberid",
        "user users customer reviewer",
        "username",
        "voterid raterid readerid playerid listenerid",
    ),
    "item": (
        "parentasin",
        "itemid iid movieid filmid productid artistid bookid songid trackid animeid gameid businessid asin",
        "item items movie film product artist book song track game isbn",
        "title",
    ),
    "rating": ("rating ratings bookrating userrating overall", "stars score vote thumbs", "weight value label"),
    "time": ("timestamp unixreviewtime", "time ts datetime date ratedat", "reviewtime createdat", "eventtime"),
}
# Tried one by one, and only for a role that no name above has filled.
LESS_USUAL_NAMES = {
    "user": "personid householdid clientid accountid buyerid shopperid userpseudoid anonymousid distinctid email",
    "item": "contentid articleid videoid offerid stockcode sku skuid lineitemsku productsku productcode itemcode",
    "time": "eventtimestamp eventdatetime eventts occurredat transactiontimestamp transactiontime invoicedate "
    "ordertime orderedat purchasedat playedat eventdate transactiondate orderdate purchasedate",
}
YES_OR_NO = "click clicked isclick liked isliked"  # ratings of 0 or 1
NUMBER = re.compile(r"[-+−]?[\d.,]+(e[-+]?\d+)?", re.IGNORECASE)
SPREADSHEET_ERRORS = ("#N/A", "#REF!", "#VALUE!", "#NAME?", "#DIV/0!", "#NUM!", "#NULL!", "#SPILL!", "#NV")
NO_ID = ("(not set)", "(none)", "null", "NULL", "None", "undefined", "\\N", "NA", "N/A", "nan", "NaN", "<NA>")
TOTALS = ("Total", "TOTAL", "total", "Totals", "Grand Total", "Sum", "Average", "Mean", "All")

_MISSING = {"na", "n/a", "nan", "<na>", "null", "none", "nil", "\\n", "-", "--", "?", ".", "unrated", "not rated"}
_ROLE_OF = dict.fromkeys(f"{COUNTS} {MORE_COUNTS} {YES_OR_NO}".split(), "rating") | {
    name: role for role, tiers in NAMES.items() for name in " ".join(tiers).split()
}
_ROW_IDS = "rating review vote transaction event interaction session order row record log message request insert"
_WORDS_IN_ID = ("paid", "valid", "void", "bid", "grid")


def plain(name: str) -> str:
    """A column name without case, punctuation or RecBole's type."""
    return re.sub(r":(token|float)$|[\W_]", "", name.strip().casefold())


def is_named(name: str, *lists: str) -> bool:
    return any(plain(name) in names.split() for names in lists)


def role_of(name: str) -> str | None:
    return _ROLE_OF.get(plain(name))


def is_id(name: str) -> bool:
    return plain(name).endswith("id") and not plain(name).endswith(_WORDS_IN_ID)


def unknown_ids(names: list[str]) -> list[int]:
    """The columns such as WineID, which identify something other than the row itself."""
    return [
        k
        for k, name in enumerate(names)
        if is_id(name) and not role_of(name) and plain(name)[:-2] not in ("", *_ROW_IDS.split())
    ]


def looks_missing(cell: str) -> bool:
    """A common spelling of "no value". It shapes advice, and never drops a row."""
    return cell.casefold() in _MISSING or cell in SPREADSHEET_ERRORS


def is_word(cell: str) -> bool:
    return bool(cell) and not NUMBER.fullmatch(cell) and not looks_missing(cell)


def are_numbered(names: list[str]) -> bool:
    """The names that pandas, R, Spark or polars give to columns without any: 0,1,2 or V1,V2,V3."""
    names = names[:-1] if names[-1:] == [""] else names  # a separator may end each line
    numbers = range(len(names))
    spellings = [[str(k) for k in numbers]] + [
        [f"{stem}{k + start}" for k in numbers] for stem in ("v", "x", "c", "f", "col", "column") for start in (0, 1)
    ]
    return len(names) > 1 and (names == spellings[0] or list(map(plain, names)) in spellings[1:])
