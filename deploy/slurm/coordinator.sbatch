#!/bin/bash
# The coordinator, its database and its NATS, as one job that requeues itself at the time limit.
#   SLOTWISE_HOME=/shared/$USER/slotwise sbatch deploy/slurm/coordinator.sbatch
#SBATCH --job-name=slotwise-coordinator
#SBATCH --cpus-per-task=4
#SBATCH --mem=8G
#SBATCH --time=24:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
: "${SLOTWISE_HOME:?set it to a folder that every node can reach}"

# Port 0 takes a free one. Workers read it from the join file.
SLOTWISE_LISTEN=${SLOTWISE_LISTEN:-:0} "${SLOTWISE:-slotwise}" coordinator "$@" &
child=$!

trap 'limit=near; kill -TERM $child' USR1
trap 'kill -TERM $child' TERM
# A signal ends wait early. The database must have stopped before another node starts it.
while wait $child; status=$?; kill -0 $child 2>/dev/null; do :; done
if [[ $limit ]]; then
	scontrol requeue "$SLURM_JOB_ID"
	exit
fi
exit "$status"
