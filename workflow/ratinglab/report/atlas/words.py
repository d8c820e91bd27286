"""What the tables, figures and page that span datasets all say."""

from ratinglab.study.across import Across, ModelRows, Studied

WCC_HINT = "{points} points can only hint, and the datasets differ in much else."


def p_value(p: float | None) -> str:
    assert p is not None
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def model_title(model: ModelRows) -> str:
    return model.model if model.is_primary else f"{model.model} ({model.measure.label})"


def relations(across: Across) -> list[str]:
    return [
        f"The {len(members)} {family} datasets are not independent: by family, their mean gain counts once."
        for family, members in across.families.items()
    ]


def how_tested(test: Studied) -> str:
    ranked = "only each user's held-out items are" if test.ranks_rated else "the whole catalogue is"
    return f"{test.title}: {test.comparison.split_meaning}, and {ranked} ranked."
