"""Studies across datasets."""
