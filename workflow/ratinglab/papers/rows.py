"""The rows of claims.csv for one study on one dataset."""

from collections.abc import Iterator
from typing import Any

from ratinglab.papers import first_paper, second_paper
from ratinglab.papers.claims import claim_rows
from ratinglab.study.contrasts import StudyResults

_PAPERS = {"first-paper": first_paper, "second-paper": second_paper}


def paper_claims(
    study: StudyResults, paper: str, dataset: str, is_papers_own: bool, summary: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    own_cells = [cell for cell in study.cells() if cell.info.dataset == dataset]
    shared = {"dataset": dataset, "papers_own_dataset": is_papers_own}
    for split in dict.fromkeys(cell.info.split for cell in own_cells):
        cells = [cell for cell in own_cells if cell.info.split == split]
        for protocol in study.protocols:
            readings = _PAPERS[paper].readings(study, cells, protocol, summary)
            for row in claim_rows(_PAPERS[paper].CLAIMS, readings, protocol):
                yield shared | {"split": split} | row
