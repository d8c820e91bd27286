"""Fetching a dataset into the cache that all of a user's projects share."""

import sys
from pathlib import Path, PurePosixPath
from urllib.parse import urlsplit

import pooch

from ratinglab.errors import RatinglabError
from ratinglab.files import cache_folder


def fetch(name: str, urls: list[str], checksum: str) -> Path:
    """The cached file, from the first address that gives the right checksum if it is not there yet."""
    target = cache_folder() / "datasets" / name / PurePosixPath(urlsplit(urls[0]).path).name
    target.parent.mkdir(parents=True, exist_ok=True)
    failures = []
    for url in urls:
        downloader = pooch.HTTPDownloader(progressbar=True, chunk_size=2**16, timeout=60)
        try:
            # Pooch downloads to a temporary name, and renames only what has the checksum.
            pooch.retrieve(url, checksum, fname=target.name, path=target.parent, downloader=downloader)
        except (OSError, ValueError) as error:
            reason = "the file has the wrong checksum" if "does not match" in str(error) else str(error)
            failures.append(f"  {url}: {reason}")
            print(f"\nFailed:{failures[-1]}", file=sys.stderr)
        else:
            return target
    raise RatinglabError(
        "\n".join([f"Could not download {name}.", *failures, f"Get the file ({checksum}) and save it as {target}"])
    )
