# The papers' own datasets:  snakemake --cores 4 --configfile config/papers.yaml
# MovieLens 1M is downloaded. Yahoo R4 and Netflix are skipped, with a note, unless you supply them.
datasets: [ml-1m, yahoo-r4, netflix]

# The audit thins MovieLens 1M step by step, down to R4's density.
derivations:
  thinned-110: { thin: { per_user: 110, per_item: 72 } }
  thinned-55: { thin: { per_user: 55, per_item: 36 } }
studies:
  audit:
    grids:
      thinned:
        derived: [thinned-110, thinned-55, thinned]
