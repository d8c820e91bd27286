"""The config: its schema, its defaults, and the checks that run before any job does."""

import copy
import re
from datetime import datetime
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import AfterValidator, Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from ratinglab.data.durations import seconds_of
from ratinglab.data.options import ReadOptions
from ratinglab.data.scale import DeclaredScale
from ratinglab.errors import unknown
from ratinglab.files import ROOT
from ratinglab.registry import MODELS
from ratinglab.report.registry import STUDY_FIGURES
from ratinglab.schema import Schema
from ratinglab.study.spec import HoldoutOptions, Paper, Several, Study

Plain = dict[str, Any]
SLUG = r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}"
TAKEN_NAMES = ("reference", "tables", "logs")
_LATER_ENTRIES = (
    *("movietweetings-100k", "movietweetings-100k-core-5", "xwines-slim", "xwines-slim-core-5"),
    *("filmtrust", "jester-1", "coat", "coat-assigned", "polis-vtaiwan"),
    *("online-retail", "deskdrop", "taobao"),
)
Candidates = Literal["catalogue", "rated"]


def _slug(name: str) -> str:
    if not re.fullmatch(SLUG, name) or name.lower() in TAKEN_NAMES:
        raise ValueError(f"{name!r} cannot name a folder: use letters, digits, - and _, and none of {TAKEN_NAMES}")
    return name


Slug = Annotated[str, AfterValidator(_slug)]


class Thinning(Schema):
    per_user: PositiveFloat | None = None
    per_item: PositiveFloat | None = None
    density: float | None = Field(default=None, gt=0, le=1)

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if not (self.per_user is None) == (self.per_item is None) != (self.density is None):
            raise ValueError("give either per_user and per_item, or density")
        return self


class Derivation(Schema):
    core: PositiveInt | None = None
    thin: Thinning | None = None
    leak: Literal["wcc"] | None = None


class Entry(ReadOptions, HoldoutOptions):
    """A dataset in the catalogue."""

    title: str = ""
    credit: str = ""
    cite: Annotated[list[Annotated[str, Field(pattern=r"^[A-Za-z0-9_:.-]+$")]], *Several] = Field(default_factory=list)
    terms: str = ""
    domain: str = ""
    family: str = ""  # datasets of one family are not independent
    second_test_of: Slug | None = None  # another entry's training ratings, tested in another way
    paper: Paper | None = None
    path: str | None = None
    test: str | None = None
    names: str | None = None  # a table of item and title, for the report
    item_table: str | None = None  # what `--items` takes
    lists: dict[str, str] = Field(default_factory=dict)  # by name, a table of another system's lists
    urls: Annotated[list[str], *Several] = Field(default_factory=list)
    checksum: str | None = Field(default=None, pattern=r"^(md5|sha1|sha256|sha512):[0-9a-fA-F]+$")
    embedded: bool = False
    supply: str | None = None
    source: Slug | None = None
    derive: Derivation | None = None
    rows: PositiveInt | None = None
    users: PositiveInt | None = None
    items: PositiveInt | None = None
    split: Annotated[list[str], *Several] = Field(default=["random"], min_length=1)
    study_splits: dict[str, Annotated[list[str], *Several]] = Field(default_factory=dict)
    drop_behind: bool | Literal["other-models"] = False  # for the studies that do not say
    split_time: datetime | None = None
    repeats: PositiveInt | None = None
    scored_users: PositiveInt | None = None
    candidates: Candidates | None = None
    studies: Annotated[list[str], *Several] = Field(default=["comparison"])
    same_arms: dict[str, dict[str, str]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_an_origin(self) -> Self:
        if not (self.path or self.urls or self.embedded or self.source):
            raise ValueError("give a `path`, `urls` or a `source`")
        if self.urls and not self.checksum and not self.path:
            raise ValueError("`urls` need a `checksum`, such as sha256:…")
        if (self.source is None) != (self.derive is None):
            raise ValueError(
                "`source` and `derive` go together. To derive from a file, give the file an entry of its own, "
                "with `path`, and name that entry as the `source`"
            )
        if "given" in self.split and not (self.test or self.test_member or self.source):
            raise ValueError("the split 'given' needs a `test` file or a `test_member`")
        return self

    def read_options(self) -> dict[str, Any]:
        return self.reading(self).model_dump(mode="json", include=set(ReadOptions.model_fields), exclude_defaults=True)

    def declared(self) -> DeclaredScale:
        return DeclaredScale(self.scale, self.like, self.reads_log())

    def moment(self) -> float | None:
        return seconds_of(self.split_time) if self.split_time else None


class Config(Schema):
    datasets: Annotated[list[str], *Several] = Field(min_length=1)
    features: Annotated[list[PositiveInt], *Several] = Field(min_length=1)
    seed: NonNegativeInt
    repeats: PositiveInt
    delta: float = Field(ge=0, lt=1)
    candidates: Candidates
    scored_users: PositiveInt | None
    tuning: dict[str, list[dict[str, float]]]
    results: str = Field(pattern=r"^[\w./][\w./-]*$")
    quick: bool = False
    depends_on: Annotated[list[str], *Several] = Field(default_factory=list)  # files that a user's own code reads
    catalog: dict[Slug, Entry]
    studies: dict[Slug, Study]
    derivations: dict[Slug, Derivation]

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        _refer("dataset", self.datasets, self.catalog)
        _refer("model", list(self.tuning), MODELS)
        for name, entry in self.catalog.items():
            if entry.second_test_of:
                _refer("dataset in `second_test_of`", [entry.second_test_of], self.catalog)
                if self.catalog[entry.second_test_of].second_test_of:
                    raise ValueError(f"`second_test_of` of {name!r} must name a dataset that is no second test itself")
            _refer("study", [*entry.studies, *entry.study_splits], self.studies)
            _refer("source", [entry.source] if entry.source else [], self.catalog)
        for study in self.studies.values():
            _refer("figure", study.figures, STUDY_FIGURES)
            for grid in filter(None, (study.grids or {}).values()):
                _refer("derivation", grid.derived, self.derivations)
        return self


def _refer(kind: str, names: list[str], known: Any) -> None:
    for name in names:
        if name not in known:
            raise unknown(kind, name, known)


def load_config(overrides: dict[str, Any]) -> Config:
    """The defaults with `overrides` on top. As in Snakemake, mappings merge and lists are replaced."""
    defaults: dict[str, Any] = {}
    for name in ("config", "catalog", "studies"):
        defaults |= yaml.safe_load((ROOT / "config" / f"{name}.yaml").read_bytes())
    return Config.checked(_merged(_defaults_for(defaults, overrides), _upgraded(overrides)), "The config")


def _merged(base: Any, overrides: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(overrides, dict)):
        return overrides
    return base | {key: _merged(base.get(key), value) for key, value in overrides.items()}


def _defaults_for(defaults: Plain, overrides: Plain) -> Plain:
    """The defaults that `overrides` were written for, so that a config of the first release keeps its meaning.

    The stock comparison was a set of grids, so a config that changes its `grids` is merged into those. And a dataset
    had one `split` for all its studies, so a config that sets it means the comparison too. Some names
    in the catalogue were free, so an entry with such a name, a title and an origin of its own takes nothing from ours.
    """
    defaults = copy.deepcopy(defaults)
    if _has(overrides, "studies", "comparison", "grids") and "transforms" not in overrides["studies"]["comparison"]:
        defaults["studies"]["comparison"] = yaml.safe_load((ROOT / "config" / "comparison-as-grids.yaml").read_bytes())
        for entry in defaults["catalog"].values():
            entry.pop("study_splits", None)
    for name, entry in defaults["catalog"].items():
        if _has(overrides, "catalog", name, "split"):
            entry.pop("study_splits", None)
    for name in _LATER_ENTRIES:
        has_origin = any(_has(overrides, "catalog", name, key) for key in ("path", "urls", "source"))
        if has_origin and _has(overrides, "catalog", name, "title"):
            defaults["catalog"][name] = {}
    return defaults


def _upgraded(overrides: Plain) -> Plain:
    """In an entry, `find_amount: false` is now `amount=-` among the `columns`."""
    overrides = copy.deepcopy(overrides)
    for entry in overrides["catalog"].values() if isinstance(overrides.get("catalog"), dict) else ():
        if isinstance(entry, dict) and entry.pop("find_amount", True) is False:
            columns = ReadOptions.checked({"columns": entry.get("columns") or []}, "The config").columns or []
            roles = [column.partition("=")[0] for column in columns if "=" in column]
            if len(roles) == len(columns) and not {"amount", "rating"} & set(roles):
                entry["columns"] = [*columns, "amount=-"]
    return overrides


def _has(config: Any, *keys: str) -> bool:
    for key in keys:
        config = config.get(key) if isinstance(config, dict) else None
    return config is not None


def json_schema() -> Plain:
    """For editors and for Snakemake. A config may leave out any key, and give one value in place of a list."""

    def relaxed(node: Any) -> Any:
        if not isinstance(node, dict):
            return list(map(relaxed, node)) if isinstance(node, list) else node
        of_docs = [key for key in ("title", "description") if isinstance(node.get(key), str)]
        node = {key: relaxed(value) for key, value in node.items() if key not in ("required", *of_docs)}
        return {"anyOf": [node, node["items"]]} if node.get("type") == "array" and "items" in node else node

    heading = {"$schema": "https://json-schema.org/draft/2020-12/schema", "description": "See config/README.md."}
    return heading | relaxed(Config.model_json_schema())
