"""The folder that `compare` writes to. Nothing in it is replaced that an earlier `compare` did not write."""

import hashlib
import re
import unicodedata
from itertools import count
from pathlib import Path
from typing import Any

import yaml

from ratinglab.errors import RatinglabError
from ratinglab.files import read_json, write_text
from ratinglab.pipeline import receipts
from ratinglab.pipeline.config import TAKEN_NAMES, load_config
from ratinglab.pipeline.manifest import refuse_later_format
from ratinglab.pipeline.paths import SHARED_RESULTS

_MARK = "# Written by `ratinglab compare`. To repeat the run, in this folder: ratinglab run --configfile config.yaml\n"
_SEAL = "# As written: "
# These may be ours without a receipt to show it.
_OF_THE_FIRST_RELEASE = ("config.yaml", "report.html", "claims.csv", "manifest.json", "timings.tsv", "tables", "logs")


def dataset_name(file_name: str) -> str:
    """A folder name for the file's results, which no catalogue entry has."""
    stem = unicodedata.normalize("NFKD", file_name).encode("ascii", "ignore").decode().partition(".")[0]
    name = "-".join(re.findall("[a-z0-9]+", stem.lower()))[:40].rstrip("-") or "ratings"
    return f"my-{name}" if name in (*TAKEN_NAMES, *load_config({}).catalog) else name


def check_folder(out: Path, datasets: list[str], inputs: list[Path]) -> None:
    if out.exists() and not out.is_dir():
        raise RatinglabError(f"{out} is a file. Give --out the name of a folder.")
    refuse_later_format(out)
    config, is_ours = out / "config.yaml", _is_ours(out)
    for name in (config.name, *SHARED_RESULTS, *datasets):
        path = out / name
        made_here = is_ours
        if name in datasets:
            made_here = is_ours and _holds_results(path)
        elif name not in _OF_THE_FIRST_RELEASE:
            made_here = receipts.is_unedited(path) or (is_ours and _is_copy_of_a_datasets(path))
        if any(file.resolve().is_relative_to(path.resolve()) for file in inputs) or (path.exists() and not made_here):
            raise RatinglabError(
                f"{path} is in the way, and is not as `compare` left it. Move it, or choose another folder with --out."
            )
    seal, _, body = _text(config).removeprefix(_MARK).partition("\n")
    if seal.startswith(_SEAL) and seal != _sealed(body):
        raise RatinglabError(
            f"{config} was edited, and `compare` would drop your edits. To run it as it is: `ratinglab run "
            "--configfile "
            f"config.yaml`, in {out}. To start anew, choose another folder with --out, or delete the line {seal!r} "
            "from it."
        )


def write_config(out: Path, overrides: dict[str, Any]) -> Path | None:
    """A config without a seal may hold the user's edits, so it is kept under another name, which is returned."""
    config, kept = out / "config.yaml", None
    if config.exists() and not _text(config).startswith(_MARK + _SEAL):
        kept = next(path for k in count(1) if not (path := out / f"config.{k}.yaml").exists())
        kept.write_bytes(config.read_bytes())
    body = yaml.safe_dump(overrides, sort_keys=False, allow_unicode=True)
    write_text(config, f"{_MARK}{_sealed(body)}\n{body}")
    return kept


def _holds_results(folder: Path) -> bool:
    """A run that failed early left only a log, and a folder that was passed on may have lost its logs."""
    has_log = any((folder / "logs" / f"{step}.log").is_file() for step in ("read", "derive"))
    return has_log or ((folder / "summary.json").is_file() and any(folder.glob("cells/*.npz")))


def _is_copy_of_a_datasets(path: Path) -> bool:
    """As recipe.json is. Replacing it then loses nothing, even if its receipt is missing."""
    return any(_text(twin) == _text(path) for twin in path.parent.glob(f"*/{path.name}"))


def _is_ours(out: Path) -> bool:
    if not _text(out / "config.yaml").startswith(_MARK):
        return False
    try:
        return read_json(out / "manifest.json")["config"]["results"] == "."
    except FileNotFoundError:
        return True
    except (ValueError, LookupError, TypeError):
        return False


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""


def _sealed(body: str) -> str:
    return _SEAL + hashlib.sha256(body.encode()).hexdigest()[:12]
