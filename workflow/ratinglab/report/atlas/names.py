"""What the files that span datasets are called, without their folder and suffix."""

WCC, LEARNED = "wcc", "learned"  # the rules that have a figure of their own
SCORES, PROTOCOLS, RIVALS = "scores", "protocols", "rivals"
EFFECTS, PARTS, PAPERS, SIMPLE_LISTS, SPLITS = "effects", "parts", "papers-rules", "simple-lists", "splits"


def across_name(study: str, part: str) -> str:
    return f"across.{study}.{part}"


def model_part(model: str, is_primary: bool) -> str:
    return f"with-{model}" if is_primary else f"rmse-with-{model}"


def second_test_part(dataset: str) -> str:
    return f"test-{dataset}"
