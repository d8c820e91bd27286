"""The checksums that an export leaves in its folder, so that a later one replaces nothing else."""

import hashlib
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from ratinglab.errors import RatinglabError
from ratinglab.files import refuse_write_protected, write_json


class ExportRecord:
    def __init__(self, folder: Path) -> None:
        self.path = folder / ".ratinglab-export.json"
        self.checksums: dict[str, list[str]] = {}
        refuse_write_protected(self.path)
        if self.path.exists():
            try:
                self.checksums = TypeAdapter(dict[str, list[str]]).validate_json(self.path.read_bytes())
            except ValidationError:
                raise RatinglabError(f"{self.path} is damaged. Delete it, or choose another --out.") from None

    def lists(self, target: Path) -> bool:
        return target.is_file() and _checksum(target) in self.checksums.get(target.name, [])

    def save(self, replacements: dict[Path, Path]) -> None:
        """Before any target is replaced. Both versions are listed, so a run that is killed midway can be repeated."""
        for target, replacement in replacements.items():
            self.checksums[target.name] = sorted({_checksum(path) for path in (target, replacement) if path.exists()})
        write_json(self.path, self.checksums)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
