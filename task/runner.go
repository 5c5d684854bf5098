package task

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"

	"slotwise/models"
	"slotwise/models/learn"
	"slotwise/schema"
)

// Runner does jobs, one at a time. It keeps the inputs and tapes of its latest ones.
type Runner struct {
	cache cache
	shelf learn.Shelf
}

// NewRunner returns a Runner for one worker slot.
func NewRunner() *Runner { return &Runner{} }

// Job is the work in hand. It lasts for one call of Do.
type Job struct {
	schema.Work
	Context context.Context
	// Metrics takes an evaluation's own metrics. They replace any of the same name that its scores give.
	Metrics map[string]float64

	task  *Task
	fetch schema.Fetch
	cache *cache
}

// Do computes a job's output, which depends on the work alone.
func (r *Runner) Do(ctx context.Context, work schema.Work, fetch schema.Fetch) (schema.Output, error) {
	if work.Spec.Numerics != Numerics {
		const format = "the run was submitted under numerics version %d, and this worker has version %d"
		return schema.Output{}, fmt.Errorf(format, work.Spec.Numerics, Numerics)
	}
	t, err := Named(work.Spec.Params.Task)
	if err != nil {
		return schema.Output{}, err
	}
	j := &Job{Work: work, Context: ctx, task: t, fetch: fetch, cache: &r.cache}
	switch work.Kind {
	case schema.Init:
		return j.initialise()
	case schema.Rollout, schema.Gradient:
		return j.shard(&r.shelf)
	case schema.Update:
		return j.update()
	case schema.Evaluate:
		return j.evaluate()
	}
	return schema.Output{}, fmt.Errorf("unknown kind of job %q", work.Kind)
}

// seed depends on the run's seed and the job's place in the run, and on nothing else.
func (j *Job) seed() uint64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %d %d %d", j.Seed, j.Iteration, j.Round, j.Shard))
	return binary.LittleEndian.Uint64(sum[:])
}

func (j *Job) state() (*models.Checkpoint, error) {
	data, err := j.fetch(j.Context, j.State)
	if err != nil {
		return nil, err
	}
	return models.Unmarshal("checkpoint "+string(j.State), data)
}

func (j *Job) initialise() (schema.Output, error) {
	model, err := models.New(j.task.Network(j.Spec.Params), uint64(j.Seed))
	if err != nil {
		return schema.Output{}, err
	}
	j.State = cmp.Or(j.State, j.Spec.Inputs["parent"])
	if j.State != "" {
		parent, err := j.state()
		if err != nil {
			return schema.Output{}, err
		}
		if err := j.task.checkParent(parent.Model.Config, model.Config); err != nil {
			return schema.Output{}, err
		}
		model.Weights = parent.Model.Weights
	}
	return schema.Output{State: learn.Start(model).Marshal(), Model: model.Hash()}, nil
}

func (j *Job) shard(shelf *learn.Shelf) (schema.Output, error) {
	state, err := j.state()
	if err != nil {
		return schema.Output{}, err
	}
	source, err := j.task.Episodes(j)
	if err != nil {
		return schema.Output{}, err
	}
	if err := j.label(shelf); err != nil {
		return schema.Output{}, err
	}
	learner, err := learners.take(state.Model.Config)
	if err != nil {
		return schema.Output{}, err
	}
	if j.Spec.Memory > maxKeptBytes { // its buffers go with it, since another slot may need the room
		return j.learn(learner, state, source, new(learn.Shelf))
	}
	out, err := j.learn(learner, state, source, shelf)
	learners.put(state.Model.Config, learner) // not after a panic, which may leave it in any state
	return out, err
}

// label gives the shelf to the job's batch, whose shards and epochs all share it.
func (j *Job) label(shelf *learn.Shelf) error {
	p := j.Spec.Params
	label, err := json.Marshal([]any{j.Spec, j.Seed, j.Iteration, j.Round / p.Epochs})
	shelf.Label(string(label), shelfRoom(p))
	return err
}

func (j *Job) learn(
	learner *learn.Learner, state *models.Checkpoint, source learn.Source, shelf *learn.Shelf,
) (schema.Output, error) {
	learner.Borrow(shelf)
	var out schema.Output
	var err error
	config := learning(j.Spec.Params, j.Iteration)
	if j.Kind == schema.Rollout {
		out.Part, out.Carry, err = learner.Rollout(j.Context, config, state, source, j.seed())
		if j.Spec.Params.Epochs == 1 {
			out.Carry = nil
		}
		return out, err
	}
	carry, err := j.fetch(j.Context, j.Carry)
	if err != nil {
		return out, err
	}
	out.Part, err = learner.Gradient(j.Context, config, state, source, carry)
	return out, err
}

func (j *Job) update() (schema.Output, error) {
	state, err := j.state()
	if err != nil {
		return schema.Output{}, err
	}
	parts := make([][]byte, len(j.Parts))
	for i, hash := range j.Parts {
		if parts[i], err = j.fetch(j.Context, hash); err != nil {
			return schema.Output{}, err
		}
	}
	if err := learn.Update(learning(j.Spec.Params, j.Iteration), state, parts); err != nil {
		return schema.Output{}, err
	}
	var metrics map[string]float64
	if j.Round == len(j.Spec.Rounds)-1 {
		metrics = learn.EndIteration(state)
	}
	return schema.Output{State: state.Marshal(), Model: state.Model.Hash(), Metrics: metrics}, nil
}
