"""The two papers' claims."""
