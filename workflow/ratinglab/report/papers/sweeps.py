from ratinglab.report.experiments import SWEEP_COLUMNS, sweep_points

COLUMNS = SWEEP_COLUMNS
__all__ = ["COLUMNS", "sweep_points"]
