"""One thin entry point for each rule: `python -m ratinglab.steps.<rule>`."""

import gc

# A job lives for seconds, most of them spent on imports, during which the collector finds nothing to free.
gc.set_threshold(200_000)
