package task

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"reflect"

	"slotwise/models"
	"slotwise/models/learn"
	"slotwise/schema"
)

// Runner does jobs, one at a time. It keeps the inputs and tapes of its latest ones.
type Runner struct {
	cache cache
	batch models.Batch
}

// NewRunner returns a Runner for one worker slot.
func NewRunner() *Runner { return &Runner{} }

// job is the work in hand.
type job struct {
	schema.Work
	ctx   context.Context // a job lasts for one call of Do
	task  task
	fetch schema.Fetch
	cache *cache

	metrics map[string]float64 // an evaluation's, beyond those that its scores give
}

// Do computes a job's output, which depends on the work alone.
func (r *Runner) Do(ctx context.Context, work schema.Work, fetch schema.Fetch) (schema.Output, error) {
	if work.Spec.Numerics != Numerics {
		return schema.Output{}, fmt.Errorf("the run was submitted under numerics version %d, and this worker has version %d", work.Spec.Numerics, Numerics)
	}
	t, err := taskNamed(work.Spec.Params.Task)
	if err != nil {
		return schema.Output{}, err
	}
	j := &job{Work: work, ctx: ctx, task: t, fetch: fetch, cache: &r.cache}
	switch work.Kind {
	case schema.Init:
		return j.initialise()
	case schema.Rollout, schema.Gradient:
		return j.shard(&r.batch)
	case schema.Update:
		return j.update()
	case schema.Evaluate:
		return j.evaluate()
	}
	return schema.Output{}, fmt.Errorf("unknown kind of job %q", work.Kind)
}

// seed depends on the run's seed and the job's place in the run, and on nothing else.
func (j *job) seed() uint64 {
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %d %d %d", j.Seed, j.Iteration, j.Round, j.Shard))
	return binary.LittleEndian.Uint64(sum[:])
}

func (j *job) state() (*models.Checkpoint, error) {
	data, err := j.fetch(j.ctx, j.State)
	if err != nil {
		return nil, err
	}
	return models.Unmarshal("checkpoint "+string(j.State), data)
}

func (j *job) initialise() (schema.Output, error) {
	model, err := models.New(network(j.task, j.Spec.Params), uint64(j.Seed))
	if err != nil {
		return schema.Output{}, err
	}
	if j.State != "" {
		parent, err := j.state()
		if err != nil {
			return schema.Output{}, err
		}
		if has, wants := shapeOf(parent.Model.Config), shapeOf(model.Config); !reflect.DeepEqual(has, wants) {
			return schema.Output{}, fmt.Errorf("the parent's network is %s, and this configuration's is %s", summary(has), summary(wants))
		}
		model.Weights = parent.Model.Weights
	}
	return schema.Output{State: learn.Start(model).Marshal(), Model: model.Hash()}, nil
}

// shapeOf leaves out what a run may change from its parent's network.
func shapeOf(c models.Config) models.Config {
	c.ActionSpace, c.Metadata = "", nil
	return c
}

func summary(c models.Config) string {
	return fmt.Sprintf("a %s for task %s (feature version %d) with depth %d, width %d, heads %d, decoder_width %d and resource_embedding %t",
		c.Network, c.Task, c.FeatureVersion, c.Depth, c.Width, c.Heads, c.DecoderWidth, c.ResourceEmbedding)
}

func (j *job) shard(batch *models.Batch) (schema.Output, error) {
	state, err := j.state()
	if err != nil {
		return schema.Output{}, err
	}
	source, err := j.task.source(j)
	if err != nil {
		return schema.Output{}, err
	}
	learner, err := learners.take(state.Model.Config)
	if err != nil {
		return schema.Output{}, err
	}
	learner.Borrow(batch)
	out, err := j.learn(learner, state, source)
	learners.put(state.Model.Config, learner) // not after a panic, which may leave it in any state
	return out, err
}

func (j *job) learn(learner *learn.Learner, state *models.Checkpoint, source learn.Source) (out schema.Output, err error) {
	config := learning(j.Spec.Params, j.Iteration)
	if j.Kind == schema.Rollout {
		out.Part, out.Carry, err = learner.Rollout(j.ctx, config, state, source, j.seed())
		if j.Spec.Params.Epochs == 1 {
			out.Carry = nil
		}
		return out, err
	}
	carry, err := j.fetch(j.ctx, j.Carry)
	if err != nil {
		return out, err
	}
	out.Part, err = learner.Gradient(j.ctx, config, state, source, carry)
	return out, err
}

func (j *job) update() (schema.Output, error) {
	state, err := j.state()
	if err != nil {
		return schema.Output{}, err
	}
	parts := make([][]byte, len(j.Parts))
	for i, hash := range j.Parts {
		if parts[i], err = j.fetch(j.ctx, hash); err != nil {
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

func (j *job) evaluate() (schema.Output, error) {
	if j.Target == nil {
		return schema.Output{}, errors.New("an evaluation needs a target")
	}
	var checkpoint []byte
	if j.Target.Scheduler == "policy" && j.State != "" {
		var err error
		if checkpoint, err = j.fetch(j.ctx, j.State); err != nil {
			return schema.Output{}, err
		}
	}
	j.metrics = map[string]float64{}
	scores, err := j.task.evaluate(j, checkpoint)
	if err != nil {
		return schema.Output{}, err
	}
	maps.Copy(j.metrics, summarise(scores))
	return schema.Output{Scores: scores, Metrics: j.metrics}, nil
}

// summarise returns an evaluation's metrics. schema.Metrics explains them.
func summarise(s *schema.Scores) map[string]float64 {
	var cycles, baseline, wins, losses float64
	for i, ours := range s.Cycles {
		cycles, baseline = cycles+ours, baseline+s.HeuristicCycles[i]
		if ours < s.HeuristicCycles[i] {
			wins++
		} else if ours > s.HeuristicCycles[i] {
			losses++
		}
	}
	speedup, regions := 1.0, float64(max(len(s.Cycles), 1))
	if cycles > 0 {
		speedup = baseline / cycles
	}
	return map[string]float64{"speedup": speedup, "cycles": cycles, "wins": wins / regions, "losses": losses / regions}
}
