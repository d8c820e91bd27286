# snakemake --profile profiles/slurm --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 20
cores: 8 # the most that one submitted job asks for
latency-wait: 60

# Cells take seconds, so they are submitted in batches.
groups:
  train: cells
  figure: figures
group-components:
  cells: 24
  figures: 12
