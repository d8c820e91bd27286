# Snakemake applies this to every run.
rerun-incomplete: true # a job that was killed runs again
show-failed-logs: true
scheduler: greedy # the default solves an integer program, which takes longer than a small job
max-checksum-file-size: 64MB # up to here a newer file with the same content reruns nothing
