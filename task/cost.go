package task

import (
	"context"
	"slices"
	"time"

	"slotwise/schema"
)

// Cost is what a configuration takes to train on this CPU, as found by trying it briefly.
type Cost struct {
	Iteration, Evaluation time.Duration
	CheckpointBytes       int
	Regions               int // evaluated
}

// MeasureCost does one shard of each round of an iteration, or as many rounds as fit in a second, and one evaluation.
func (r *Runner) MeasureCost(ctx context.Context, frozen schema.Frozen) (Cost, error) {
	made := map[schema.Hash][]byte{}
	put := func(data []byte) schema.Hash {
		made[schema.HashOf(data)] = data
		return schema.HashOf(data)
	}
	work := schema.Work{Spec: frozen.Spec, Seed: 1}
	var out schema.Output
	var err error
	do := func(kind schema.Kind) time.Duration {
		started := time.Now()
		work.Kind = kind
		if err == nil {
			out, err = r.Do(ctx, work, func(_ context.Context, hash schema.Hash) ([]byte, error) {
				if data, ok := made[hash]; ok {
					return data, nil
				}
				return frozen.Blobs[hash], nil
			})
		}
		return time.Since(started)
	}

	do(schema.Init)
	work.State = put(out.State)
	work.Iteration = frozen.Spec.Params.WarmStart + 1
	do(frozen.Spec.Rounds[0].Kind) // a worker reads its inputs only once
	var cost Cost
	timed := 0
	for started := time.Now(); timed < len(frozen.Spec.Rounds) && time.Since(started) < time.Second; timed++ {
		round := frozen.Spec.Rounds[timed]
		work.Round, work.Shard = timed, round.Shards-1
		cost.Iteration += do(round.Kind) * time.Duration(round.Shards)
		if round.Kind == schema.Rollout {
			work.Carry = put(out.Carry)
		}
		work.Parts = slices.Repeat([]schema.Hash{put(out.Part)}, round.Shards)
		cost.Iteration += do(schema.Update)
		work.State, cost.CheckpointBytes = put(out.State), len(out.State)
	}
	cost.Iteration = cost.Iteration * time.Duration(len(frozen.Spec.Rounds)) / time.Duration(timed)

	work.Target = &schema.Target{
		Split: "eval", Corpus: frozen.Spec.Inputs["eval"], Machine: frozen.Spec.Inputs["machine"], Scheduler: "policy",
	}
	cost.Evaluation = do(schema.Evaluate)
	if err != nil {
		return Cost{}, err
	}
	cost.Regions = len(out.Scores.Regions)
	return cost, nil
}
