"""From the config to the jobs that the Snakemake rules run. Nothing here imports Snakemake."""
