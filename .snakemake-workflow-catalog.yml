# For the Snakemake workflow catalogue. It shows config/README.md as the guide to the settings.
usage:
  mandatory-flags:
    desc: None. The default run needs no config and no download.
  software-stack-deployment:
    conda: true
  report: true
