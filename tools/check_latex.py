"""Compiles every LaTeX file and the BibTeX that a run exported, as one two-column article.

python -m tools.check_latex RESULTS OUT
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

_LATEX = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "appendix"]
_FAULTS = r"^(?:!|Overfull|Warning--|.*(?:undefined|multiply.defined|too large|error message)).*"


def faults(tables: Path, out: Path) -> list[str]:
    """Errors, text that overflows, and references that lead nowhere. The PDF is left in `out`."""
    files = sorted(tables.glob("*.tex"))
    if not files:
        return [f"{tables} holds no LaTeX. Finish a run first, or name its folder with RESULTS."]
    out.mkdir(parents=True, exist_ok=True)
    for stale in out.glob("appendix.*"):
        stale.unlink()
    shutil.copyfile(tables / "references.bib", out / "references.bib")
    start = r"\documentclass[twocolumn]{article}\usepackage{booktabs}\begin{document}\sloppy"
    end = r"\nocite{*}\bibliographystyle{plain}\bibliography{references}\end{document}"
    body = (path.read_text(encoding="utf-8") + r"\clearpage" for path in files)
    (out / "appendix.tex").write_text("\n".join([start, *body, end]), encoding="utf-8")
    _, of_bibtex, _, of_latex = (
        subprocess.run(command, cwd=out, capture_output=True, text=True, errors="replace", check=False).stdout
        for command in (_LATEX, ["bibtex", "appendix"], _LATEX, _LATEX)
    )
    return re.findall(_FAULTS, of_bibtex + of_latex, re.MULTILINE)


if __name__ == "__main__":
    sys.exit("\n".join(faults(Path(sys.argv[1]) / "tables", Path(sys.argv[2]))) or None)
