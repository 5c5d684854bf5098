#!/bin/bash
# Workers that requeue themselves at the time limit, and end when the work runs out.
#   SLOTWISE_HOME=/shared/$USER/slotwise sbatch --array=1-20 deploy/slurm/worker.sbatch
#SBATCH --job-name=slotwise-worker
#SBATCH --cpus-per-task=8
#SBATCH --mem-per-cpu=1G
#SBATCH --time=04:00:00
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
: "${SLOTWISE_HOME:?set it to the folder that the coordinator uses}"

export SLOTWISE_PATIENCE=${SLOTWISE_PATIENCE:-30m} SLOTWISE_EXIT_WHEN_IDLE=${SLOTWISE_EXIT_WHEN_IDLE:-30m}
"${SLOTWISE:-slotwise}" worker "$@" &
child=$!

trap 'limit=near; kill -TERM $child' USR1
trap 'kill -TERM $child' TERM
# A signal ends wait early, and the worker has jobs to hand back.
while wait $child; status=$?; kill -0 $child 2>/dev/null; do :; done
if [[ $limit ]]; then
	# One task of an array has the array's own job id, which would requeue them all.
	task=${SLURM_ARRAY_TASK_ID:+${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID}
	scontrol requeue "${task:-$SLURM_JOB_ID}"
	exit
fi
exit "$status"
