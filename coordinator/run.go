package coordinator

import (
	"cmp"
	"maps"
	"slices"

	"slotwise/schema"
	"slotwise/store"
)

// maxDue is how many evaluations a run's training may get ahead of. Each holds a checkpoint.
const maxDue = 4

// run is a run's state machine: results go in, and the steps that they make possible come out.
// It does no I/O. Whatever the order of the results, each step has the same work.
//
//	init -> [ shards of round 0 -> update -> shards of round 1 -> update ... ] -> checkpoint -> [ ...
//	                                                                                  `-> evaluate
//
// From any checkpoint, one span may stand for the steps of the next few iterations (span.go).
type run struct {
	store.Run
	sweep *schema.Sweep

	wantsSpan func(*run) bool // nil for never
	stuck     bool            // a span could not make the next iteration
	shelf     schema.Shelf    // where a span left the latest checkpoint, if one did
}

// resume returns the steps of a run that has no jobs.
func (r *run) resume() []store.Step {
	var steps []store.Step
	for _, iteration := range slices.Sorted(maps.Keys(r.Due)) {
		steps = append(steps, store.Step{Kind: schema.Evaluate, Iteration: iteration})
	}
	return append(steps, r.replay()...)
}

// replay forgets the iteration under way, and starts it again.
func (r *run) replay() []store.Step {
	r.Round = nil
	return r.advance()
}

// advance starts the next iteration, if none is under way and the run may go on.
func (r *run) advance() []store.Step {
	switch {
	case r.Round != nil || r.Iteration >= r.Budget || len(r.Due) >= maxDue:
		return nil
	case !r.stuck && r.wantsSpan != nil && r.wantsSpan(r):
		r.Round = &store.Round{State: cmp.Or(r.Checkpoint, r.Parent)}
		return []store.Step{{Kind: schema.Train, Iteration: r.Iteration + 1}}
	case r.Iteration < 0:
		r.Round = &store.Round{State: r.Parent}
		return []store.Step{{Kind: schema.Init}}
	}
	r.Round = &store.Round{}
	return r.startRound(0, r.Checkpoint)
}

func (r *run) startRound(index int, state schema.Hash) []store.Step {
	round := r.Spec.Rounds[index]
	r.Round.Index, r.Round.State, r.Round.Left, r.Round.Parts = index, state, round.Shards, make([]schema.Hash,
		round.Shards)
	if round.Kind == schema.Rollout {
		r.Round.Carries = make([]schema.Hash, round.Shards)
	}
	steps := make([]store.Step, round.Shards)
	for shard := range steps {
		steps[shard] = store.Step{Kind: round.Kind, Iteration: r.Iteration + 1, Round: index, Shard: shard}
	}
	return steps
}

// batch returns the round that played the episodes on which a round works.
func (r *run) batch(round int) int {
	for round > 0 && r.Spec.Rounds[round].Kind != schema.Rollout {
		round--
	}
	return round
}

// checkpoints reports whether a step ends an iteration.
func (r *run) checkpoints(step store.Step) bool {
	return step.Kind == schema.Init || step.Kind == schema.Train ||
		step.Kind == schema.Update && step.Round == len(r.Spec.Rounds)-1
}

// work returns all that an outstanding step's output depends on.
func (r *run) work(step store.Step) schema.Work {
	work := schema.Work{
		Kind: step.Kind, Spec: r.Spec, Seed: r.Seed, Iteration: step.Iteration, Round: step.Round, Shard: step.Shard,
	}
	if step.Kind == schema.Evaluate {
		work.State, work.Target = r.Due[step.Iteration], r.target()
		return work
	}
	work.State = r.Round.State
	switch {
	case step.Kind == schema.Train:
		work.Target = r.target()
	case step.Kind == schema.Update:
		work.Parts = r.Round.Parts
	case step.Kind == schema.Gradient && step.Shard < len(r.Round.Carries):
		work.Carry = r.Round.Carries[step.Shard]
	}
	return work
}

func (r *run) target() *schema.Target {
	return &schema.Target{
		Split: "eval", Corpus: r.Spec.Inputs["eval"], Machine: r.Spec.Inputs["machine"], Scheduler: "policy",
	}
}

// apply takes in an outstanding step's result.
func (r *run) apply(step store.Step, result *schema.Result) []store.Step {
	switch {
	case step.Kind == schema.Evaluate:
		delete(r.Due, step.Iteration)
		r.score(step.Iteration, result.Metrics, r.alwaysEvaluates(step.Iteration))
		return r.advance()

	case r.checkpoints(step):
		r.Iteration, r.Checkpoint, r.Model, r.Round = step.Iteration, result.State, result.Model, nil
		r.score(step.Iteration, result.Metrics, true)
		r.stuck, r.shelf = false, ""
		return r.evaluateAndAdvance()

	case step.Kind == schema.Update:
		return r.startRound(step.Round+1, result.State)
	}
	r.Round.Parts[step.Shard] = result.Part
	if step.Kind == schema.Rollout {
		r.Round.Carries[step.Shard] = result.Carry
	}
	if r.Round.Left--; r.Round.Left > 0 {
		return nil
	}
	return []store.Step{{Kind: schema.Update, Iteration: step.Iteration, Round: step.Round}}
}

// evaluateAndAdvance returns the steps that follow a checkpoint that has not been evaluated.
func (r *run) evaluateAndAdvance() []store.Step {
	if !r.evaluates(r.Iteration) {
		return r.advance()
	}
	r.Due[r.Iteration] = r.Checkpoint
	return append(r.advance(), store.Step{Kind: schema.Evaluate, Iteration: r.Iteration})
}

// needs reports whether the run still has a use for an iteration's checkpoint.
func (r *run) needs(iteration int) bool {
	isBest := iteration > 0 && (iteration == r.Best.Iteration || iteration == r.Lasting.Iteration)
	return iteration == r.Iteration || isBest || r.Due[iteration] != ""
}

func (r *run) evaluates(iteration int) bool {
	if iteration == 0 { // a fine-tune shows where it starts from
		return r.Spec.Params.Parent != ""
	}
	return iteration == r.Budget || r.alwaysEvaluates(iteration)
}

// alwaysEvaluates reports whether an iteration is evaluated however long the run is.
func (r *run) alwaysEvaluates(iteration int) bool {
	return iteration%r.Spec.Params.EvalEvery == 0 || slices.Contains(r.sweep.Rungs(iteration+1), iteration)
}

// score keeps the latest and the best value of the sweep's metric. A score is lasting if a longer
// run would have it too. Any other can be the best only while it is the latest, so that an
// extended run has the same best as one that was long from the start.
func (r *run) score(iteration int, metrics map[string]float64, lasting bool) {
	value, ok := metrics[r.sweep.Metric.Name]
	if !ok || iteration == 0 {
		return
	}
	score := store.Score{Value: value, Iteration: iteration}
	if iteration > r.Latest.Iteration {
		r.Latest = score
	}
	if lasting {
		r.Lasting = r.better(r.Lasting, score)
	}
	r.Best = r.better(r.Lasting, r.Latest)
}

// better returns the better of two scores, or the earlier of equals. The first may be absent.
func (r *run) better(a, b store.Score) store.Score {
	lossA, lossB := r.sweep.Metric.Loss(a.Value), r.sweep.Metric.Loss(b.Value)
	if a.Iteration == 0 || lossB < lossA || lossB == lossA && b.Iteration < a.Iteration {
		return b
	}
	return a
}
