#!/usr/bin/env bash
# A small study on a real single-node Slurm gives the same tables as a local run.
# The cluster lives in a temporary folder, and in namespaces that have only loopback and only its own processes.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)

if [ "${1:-}" != inside ]; then
    work=$(mktemp -d)
    trap '[ $? = 0 ] && rm -rf "$work" || echo "Kept for inspection: $work"' EXIT
    chmod 755 "$work"
    # The plugin slows every start beside an idle Slurm client, so it stays out of .venv.
    "$root/.venv/bin/uv" venv --quiet --python "$root/.venv/bin/python" "$work/env"
    "$root/.venv/bin/uv" pip install --quiet --compile-bytecode --python "$work/env" \
        --constraint "$root/envs/requirements.txt" "${root}[slurm]"
    unshare --net --mount --pid --fork --mount-proc "$0" inside "$work"
    exit
fi

work=$2
ip link set lo up
ip address add 127.0.0.2/8 dev lo # name look-ups ignore IPv4 unless there is an address besides 127.0.0.1
mkdir "$work"/{munge,state,spool}

cat >"$work/slurm.conf" <<CONF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge/socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
JobCompType=jobcomp/filetxt
JobCompLoc=$work/jobs.log
MinJobAge=3600
SlurmdParameters=config_overrides
NodeName=$(hostname -s) NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000
PartitionName=main Nodes=ALL Default=YES State=UP
CONF
# Jobs lose SLURM_CONF, so the file takes its usual place, for this namespace alone.
mount --bind "$work" /etc/slurm

trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT
mungekey --create --keyfile "$work/munge/key"
munged --foreground --force --key-file "$work/munge/key" --socket "$work/munge/socket" \
    --pid-file "$work/munge/pid" --seed-file "$work/munge/seed" 2>"$work/munged.log" &
for _ in $(seq 50); do [ -S "$work/munge/socket" ] || sleep 0.1; done
slurmctld -D >"$work/slurmctld.log" 2>&1 &
slurmd -D >"$work/slurmd.log" 2>&1 &
for _ in $(seq 60); do [ "$(sinfo --noheader --format %t 2>/dev/null)" = idle ] || sleep 0.5; done
[ "$(sinfo --noheader --format %t)" = idle ] || { tail "$work"/*.log; exit 1; }

# This rule fails the first time.
cat >"$work/mine.py" <<'PY'
import pathlib
def fails_once(ratings):
    if not pathlib.Path("failed").exists():
        pathlib.Path("failed").touch()
        raise RuntimeError("once")
    return ratings
def works(ratings):
    return ratings
PY
own="{ model: popularity, transforms: ['$work/mine.py:fails_once', '$work/mine.py:works'] }"
echo "studies: { lists: { grids: { own: $own } } }" >"$work/own.yaml"

study=(run --configfile "$root/tests/small_study.yaml" "$work/own.yaml" --config 'features=[2]')
on_the_cluster() { # which has no accounting for the plugin to ask
    timeout 900 "$work/env/bin/ratinglab" "${study[@]}" --directory "$work/cluster" --profile "$root/profiles/slurm" \
        --slurm-status-command squeue --slurm-no-account \
        --slurm-init-seconds-before-status-checks 3 --seconds-between-status-checks 3
}
if on_the_cluster; then echo "The run should have failed." && exit 1; fi
training_sets() { find "$work/cluster/results" -path '*/splits/*/*/train.parquet' -printf '%p %T@
' | sort; }
finished=$(training_sets)
on_the_cluster
if [ -z "$finished" ] || [ -n "$(comm -23 <(echo "$finished") <(training_sets))" ]; then
    echo "A finished job ran again." && exit 1
fi
mkdir "$work/local" && touch "$work/local/failed"
"$root/.venv/bin/ratinglab" "${study[@]}" --directory "$work/local" --cores 2

for table in claims.csv ml-latest-small/{metrics,verdicts}.csv; do
    cmp "$work"/{cluster,local}/results/"$table"
done
echo "Slurm gives the same tables, and a failed run kept its finished work."
echo "It ran $(wc -l <"$work/jobs.log") jobs. The longest asked for $(grep -o 'TimeLimit=[0-9]*' "$work/jobs.log" | cut -d= -f2 | sort -n | tail -1) minutes."
