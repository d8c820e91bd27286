"""A study: its spec, its cells, running them, and judging the results."""
