# snakemake --profile profiles/slurm --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 20
cores: 8 # the most that one submitted job asks for
latency-wait: 60

# Most of these jobs take seconds, which is less than a queue does, so several are submitted as one.
groups:
  train: cells
  evaluate: cells
  figure: figures
group-components:
  cells: 8
  figures: 12
