from typing import Any

from ratinglab.report.figures import comparison


def draw_points(title: str, points: Any) -> Any:
    return comparison.draw_points(points)
