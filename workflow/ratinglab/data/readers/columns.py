"""Deciding which columns hold the user, the item, the rating and the time, and those that --columns names."""

from ratinglab.data.options import NO_COLUMN, ReadOptions
from ratinglab.data.readers.layout import Reading
from ratinglab.data.readers.names import (
    COUNTS,
    EVENT_KINDS,
    LESS_USUAL_NAMES,
    MORE_COUNTS,
    NAMES,
    NUMBER,
    ROLES,
    USUAL_ORDER,
    YES_OR_NO,
    are_numbered,
    is_named,
    is_word,
    plain,
    role_of,
    unknown_ids,
)
from ratinglab.data.readers.roles import Preview, Roles
from ratinglab.data.readers.times import look_like_times
from ratinglab.errors import RatinglabError, advice

HOW = "Name them, as in `--columns user=NAME,item=NAME,rating=NAME`. A NAME may be a column's number."
_WIDE = "If each row is a user and each column an item, give `--layout wide`."


def find_roles(table: Preview, options: ReadOptions, reading: Reading) -> Roles:
    has_index = table.names[:1] == [""]  # pandas and R write one
    roles = Roles(table, options.columns or [])
    has_names = bool(table.names) and not are_numbered(table.names[has_index:])
    if roles.is_complete:
        roles.given = _as_listed(roles, options)
    elif options.columns:
        named = _as_named(options.columns, table)
        roles.given = {role: at for role, at in named.items() if at is not None}
        roles.absent = named.keys() - roles.given.keys()
    elif not has_names:
        roles.given = _by_order(table, int(has_index), reading)
    roles.positions = dict(roles.given)
    if has_names and not roles.is_complete:
        _by_usual_names(roles, options.signal)
        _by_other_names(roles, reading)
    if not {"user", "item"} <= roles.positions.keys():
        raise RatinglabError(f"{reading.file}: {_why_no_ids(roles)}")
    if len(set(roles.positions.values())) < len(roles.positions):
        raise RatinglabError(f"{reading.file}: --columns gives one column two roles.")
    for role in ("user", "item"):
        full = [at for at in _named_like(roles, role) if len(table.cells(at)) == len(table.rows)]
        full = [at for at in full if not table.differs_in_every_row(at)]
        reading.clues.fuller_ids[role] = " or ".join(roles.advice(**{role: at}) for at in full[:3])
    return roles


def wanted_values(table: Preview, options: ReadOptions) -> dict[int, list[str]]:
    """For each column in `where`, the values whose rows are kept."""
    listed = options.columns or []  # without a header, `--columns user,item,kind,rating` names the third
    wanted: dict[int, list[str]] = {}
    for column, _, value in (condition.partition("=") for condition in options.where):
        is_listed = not table.names and not column.isdecimal() and column in listed[: table.width]
        at = listed.index(column) if is_listed else table.position(column.strip(), "--where")
        wanted.setdefault(at, []).append(value.strip())
    return wanted


def _why_no_ids(roles: Roles) -> str:
    table, positions = roles.table, roles.positions
    shown = (table.names or table.rows[0])[:30]
    if _may_be_matrix(table) and "rating" not in positions:
        return f"found no user and item columns in {shown[:12]}. {_WIDE} Otherwise: {HOW}"
    if "user" not in positions and "item" not in positions:
        return f"found no user and item columns in {shown}. {HOW}"
    missing = "item" if "user" in positions else "user"
    others = _named_like(roles, "user" if missing == "item" else "item")
    likely = [at for at in unknown_ids(table.names) if at in roles.spare() and at not in others]
    likely = [at for at in likely if not table.differs_in_every_row(at)]
    choices = " or ".join(roles.advice(**{missing: at}) for at in likely[:4])
    remedy = f"name the {missing} column, as in {choices or f'`--columns {missing}=NAME`'}."
    if missing == "user":
        return (
            f"found no user column in {shown}. One person's ratings cannot train a recommender, which learns from "
            f"many people. If the file holds several people's, {remedy}"
        )
    return f"found no item column in {shown}. Please {remedy}"


def _may_be_matrix(table: Preview) -> bool:
    """After the first column there are only small numbers."""
    cells = {cell for row in table.rows[1:] or table.rows for cell in row[1:]}
    is_large = (NUMBER.fullmatch(cell) and len(cell.split(".")[0].split(",")[0]) > 4 for cell in cells)
    return table.width > 3 and bool(cells) and not any(map(is_word, cells)) and not any(is_large)


def _by_usual_names(roles: Roles, signal: str | None) -> None:
    table, positions = roles.table, roles.positions
    values = (COUNTS, *NAMES["rating"]) if signal == "counts" else (*NAMES["rating"], COUNTS)
    tiers_of = NAMES | {"rating": () if "amount" in positions else (*values, MORE_COUNTS, YES_OR_NO)}
    for role, tiers in tiers_of.items():
        for tier in tiers:
            found = [at for at in roles.spare() if at < table.flat_width and is_named(table.names[at], tier)]
            if role in positions or role in roles.absent or not found:
                continue
            if len(found) > 1:
                rivals = " and ".join(repr(table.names[at]) for at in found)
                choices = " or ".join(roles.advice(**{role: at}) for at in found)
                raise RatinglabError(f"The columns {rivals} could each be the {role}. Give {choices}.")
            positions[role] = found[0]


def _by_other_names(roles: Roles, reading: Reading) -> None:
    table, positions = roles.table, roles.positions

    def guess(role: str) -> None:
        found = [at for at in _named_like(roles, role) if role != "time" or look_like_times(table.cells(at))]
        if role not in positions and role not in roles.absent and found:
            positions[role] = found[0]
            roles.guessed.add(role)

    guess("user")
    other_ids = [at for at in unknown_ids(table.names[: table.flat_width]) if at in roles.spare()]
    if "user" in positions and "item" not in positions and len(other_ids) == 1:
        is_doubtful = table.differs_in_every_row(other_ids[0]) or other_ids[0] in _named_like(roles, "user")
        if not (is_doubtful or roles.guessed) or not _named_like(roles, "item"):
            positions["item"], reading.clues.item_is_guessed = other_ids[0], True
    guess("item")
    guess("time")
    has_kinds = any(is_named(table.last_name(at), EVENT_KINDS) for at in roles.spare())
    if table.nested and not has_kinds and not positions.keys() & {"rating", "event", "amount"}:
        guess("rating")


def _named_like(roles: Roles, role: str) -> list[int]:
    """The spare columns whose name, or its last part, suits the role. The likeliest comes first."""
    table = roles.table
    usual = NAMES[role][:1] if role == "rating" else NAMES[role]
    ranks = {name: k for k, name in enumerate(" ".join([*usual, LESS_USUAL_NAMES.get(role, "")]).split())}
    ranks.pop("title", None)  # within an object, it is as often a page's
    ranked = {
        at: min(ranks.get(plain(name), len(ranks)) for name in (table.label(at), table.last_name(at)))
        for at in roles.spare()
    }
    return sorted((at for at, rank in ranked.items() if rank < len(ranks)), key=ranked.__getitem__)


def _by_order(table: Preview, start: int, reading: Reading) -> dict[str, int]:
    width = max((at + 1 for at in range(table.width) if table.cells(at)), default=table.width) - start
    remedy = f"{_WIDE} Otherwise: {HOW}" if _may_be_matrix(table) else HOW
    if width > 4:
        raise RatinglabError(f"{reading.file} has {width} columns and no header that names them. {remedy}")
    if width == 4 and table.rows and not look_like_times(table.cells(start + 3)):
        raise RatinglabError(f"{reading.file} has no header, and its fourth column holds no times. {remedy}")
    reading.order_assumed = True
    reading.warn(
        f"No column names: assumed the order {', '.join(USUAL_ORDER[:width])}. If that is wrong, give --columns."
    )
    return {role: k for k, role in enumerate(USUAL_ORDER[:width], start)}


def _as_named(entries: list[str], table: Preview) -> dict[str, int | None]:
    """`role=column` entries."""
    asked = {}
    for name, _, column in (entry.partition("=") for entry in entries):
        role = plain(name) if plain(name) in ROLES else role_of(name)
        if role is None:
            raise RatinglabError(f"--columns: {name!r} is none of {', '.join(ROLES)}.")
        asked[role] = None if column.strip() == NO_COLUMN else table.position(column.strip())
    return asked


def _as_listed(found: Roles, options: ReadOptions) -> dict[str, int]:
    """The role of each column in turn, or the names of user, item, rating and time."""
    entries, table = found.entries, found.table
    names, width = table.names, table.width
    roles = [role_of(entry) for entry in entries]
    are_names = all(plain(entry) in map(plain, names) for entry in entries)
    if not {"user", "item"} <= set(roles):
        return {role: table.position(entry.strip()) for role, entry in zip(USUAL_ORDER, entries, strict=False)}
    for k, entry in enumerate(map(plain, entries)):
        if "rating" in roles:
            if entry == "event" and k < width:
                found.hinted_kinds = table.position(entries[k]) if are_names else k
        elif options.signal != "ratings" and (entry == "event" or (entry == "amount" and not (are_names and k == 2))):
            roles[k] = entry
    if len(set(filter(None, roles))) < sum(map(bool, roles)):
        raise RatinglabError(f"--columns names a role twice. {HOW}")
    if are_names:
        if not {"rating", "amount"} & set(roles) and len(entries) > 2 and roles[2] is None:
            roles[2] = "rating"
        return {role: table.position(entry) for role, entry in zip(roles, entries, strict=True) if role}
    if len(entries) > width:
        raise RatinglabError(f"--columns lists {len(entries)} columns, but the file has {width}.")
    for given, name in zip(roles, names, strict=False):
        if given and role_of(name) not in (given, None):
            explicit = ",".join(f"{role}={k + 1}" for k, role in enumerate(roles) if role)
            raise RatinglabError(
                f"--columns makes the column {name!r} the {given}. If so, give {advice('--columns', explicit)}."
            )
    return {role: k for k, role in enumerate(roles) if role}
