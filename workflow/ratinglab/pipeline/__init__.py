"""From a config to what the workflow's rules ask for. Nothing here imports Snakemake."""
