"""Which tables a run writes."""

FORMATS = ("csv", "md", "tex")


def table_kinds(figures: list[str]) -> list[str]:
    """A study is tabulated in the manner of its figures."""
    if "intervals" in figures:
        return ["comparison", "lists"]
    return ["audit"] if "wcc_audit" in figures else ["contrasts"]


def table_name(dataset: str, study: str, kind: str) -> str:
    return f"{dataset}.{study}" + ".lists" * (kind == "lists")
