"""From a history to a list: `queries` weighs the events, `signals` score the items, and `ranking` makes the list."""
