"""The classes from which a user's own components are made, under their public names."""

from ratinglab.components import Range
from ratinglab.data.splitters.base import CustomSplitter as Splitter
from ratinglab.evaluation.metrics import CustomMetric as Metric
from ratinglab.models.custom import CustomModel as Model
from ratinglab.transforms.custom import CustomTransform as Transform

__all__ = ["Metric", "Model", "Range", "Splitter", "Transform"]
