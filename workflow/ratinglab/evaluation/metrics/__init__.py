"""The measures of lists and of predictions."""
