#!/usr/bin/env bash
# A small study in the conda environment gives the same tables as in .venv.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cp "$root/envs/environment.yaml" "$work"  # micromamba writes a temporary file beside it
micromamba create --quiet --yes --override-channels -c conda-forge --prefix "$work/env" --file "$work/environment.yaml"
"$work/env/bin/python" -m pip install --quiet --no-deps --no-build-isolation "$root"

study=(run --cores 2 --quiet all --configfile "$root/tests/small_study.yaml")
"$work/env/bin/ratinglab" "${study[@]}" --directory "$work/conda"
"$root/.venv/bin/ratinglab" "${study[@]}" --directory "$work/venv"
for table in claims.csv ml-latest-small/{metrics,verdicts}.csv; do
    cmp "$work"/{conda,venv}/results/"$table"
done
echo "The conda environment gives the same tables."
