"""Where each dataset comes from, and how large it is."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ratinglab.data.readers.containers import files_in
from ratinglab.errors import RatinglabError
from ratinglab.files import EMBEDDED_RATINGS, checksum_of
from ratinglab.models.base import Size
from ratinglab.pipeline.config import Entry

_BYTES_A_ROW, _PACKED_BYTES_A_ROW = 18, 6  # on the low side, so that rows are rather over- than underestimated


class MissingFile(RatinglabError):
    pass


class FailedDownload(RatinglabError):
    pass


@dataclass(frozen=True)
class Origin:
    """A dataset that is read, not derived. A `path` wins over addresses and over the embedded file."""

    name: str
    entry: Entry
    folder: Path = Path()  # what its paths are relative to

    @property
    def is_download(self) -> bool:
        return not (self.entry.path or self.entry.embedded)

    @cached_property
    def paths(self) -> dict[str, Any]:
        """The entry's own files. One that is missing may be there gzipped."""
        found = {}
        for key, path in (("path", self.entry.path), ("test", self.entry.test), ("items", self.entry.item_table)):
            if path:
                found[key] = next((name for name in (path, f"{path}.gz") if _holds_data(self._at(name))), "")
                if not found[key]:
                    raise MissingFile(f"The dataset {self.name!r} needs {path}, which does not exist or is empty.")
        return found

    @cached_property
    def files(self) -> list[Path]:
        main, test = self.paths.get("path"), self.paths.get("test")
        own = files_in(self._at(main), self.entry.member) if main else []
        if holder := test or (self.entry.test_member and main):
            found = files_in(self._at(holder), self.entry.test_member or self.entry.member)
            own += [file for file in found if test or file not in own]
        own += files_in(self._at(self.paths["items"]), None) if "items" in self.paths else []
        return own if self.entry.path or self.is_download else [EMBEDDED_RATINGS, *own]

    @cached_property
    def checksums(self) -> list[str]:
        """The published one for a download. Files are hashed on every run, since size and time can lie."""
        digests = [checksum_of(file) for file in self.files]
        if len(digests) > 2:
            digests = ["sha256-of-sha256s:" + hashlib.sha256("".join(digests).encode()).hexdigest()]
        return [str(self.entry.checksum)] * self.is_download + digests

    @cached_property
    def size(self) -> Size:
        """An estimate, for the jobs' threads, memory and time. Unless told, it takes the data to be sparse."""
        rows = self._rows()
        return Size(rows, self.entry.users or max(rows // 20, 1), self.entry.items or max(min(rows // 10, 50_000), 1))

    def download(self) -> dict[str, Any] | None:
        return (
            {"name": self.name, "urls": self.entry.urls, "checksum": self.entry.checksum} if self.is_download else None
        )

    def _at(self, path: str) -> Path:
        return self.folder / Path(path).expanduser()

    def _rows(self) -> int:
        if self.entry.rows or self.is_download:
            return self.entry.rows or 1_000_000
        packed = (".gz", ".zip", ".parquet", ".xlsx")
        return sum(
            file.stat().st_size // (_PACKED_BYTES_A_ROW if file.suffix.lower() in packed else _BYTES_A_ROW)
            for file in self.files
        )


def _holds_data(path: Path) -> bool:
    return any(path.iterdir()) if path.is_dir() else path.exists()
