#!/usr/bin/env bash
# With `--sdm conda`, a small study runs in the environment that Snakemake makes, and gives the same tables.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

micromamba create --quiet --yes --override-channels -c conda-forge --prefix "$work/conda" conda
printf 'channels: [conda-forge]\nchannel_priority: strict\n' >"$work/conda/.condarc"

# This rule notes which Python ran it.
cat >"$work/where.py" <<PY
import pathlib, sys
def noted(ratings):
    pathlib.Path("python.txt").write_text(sys.prefix)
    return ratings
PY
echo "studies: { lists: { grids: { own: { model: popularity, transforms: ['$work/where.py:noted'] } } } }" >"$work/own.yaml"

study=(run --cores 2 --configfile "$root/tests/small_study.yaml" "$work/own.yaml" --config 'features=[2]')
PATH="$work/conda/condabin:$PATH" "$root/.venv/bin/ratinglab" "${study[@]}" --directory "$work/in-conda" --sdm conda
"$root/.venv/bin/ratinglab" "${study[@]}" --directory "$work/in-venv"
grep -q .snakemake/conda "$work/in-conda/python.txt"
for table in claims.csv ml-latest-small/{metrics,verdicts}.csv; do
    cmp "$work"/in-{conda,venv}/results/"$table"
done
echo "The conda environment gives the same tables."
