"""One thin module for each rule. `job` runs its `main`."""
