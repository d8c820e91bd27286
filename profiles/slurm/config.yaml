# snakemake --profile profiles/slurm --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 20
cores: 8 # the most that one submitted job asks for
latency-wait: 60

# The workflow batches the cells by their cost. Figures take seconds, so they go together too.
groups:
  figure: figures
group-components:
  figures: 12
