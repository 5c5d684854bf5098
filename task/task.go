// Package task joins the simulator and the networks. It freezes a configuration's inputs,
// and does a worker's jobs.
//
// To add a task, write a file with a type that implements task, name it in tasks, and add it to the
// choices of schema.Params.Task. Its episodes are all that the learners need; it has no trainer of its own.
package task

import (
	"fmt"
	"maps"
	"slices"

	"slotwise/internal/files"
	"slotwise/models"
	"slotwise/models/learn"
	"slotwise/schema"
)

// Numerics changes whenever the same inputs would train to different weights. Golden hashes guard it.
const Numerics = models.Numerics + revision

// revision counts such changes outside models' networks: in learners, features, rewards and the simulator.
const revision = 0

// A task is one kind of decision to learn.
type task interface {
	// freeze checks a configuration's inputs, and adds them to frozen by role: at least "machine" and "eval".
	freeze(f *Freezer, params schema.Params, frozen *schema.Frozen) error
	// target returns the blobs of a corpus and a machine to evaluate on, which are named as in a sweep.
	target(f *Freezer, params schema.Params, corpus, machine string) (corpusBlob, machineBlob blob, err error)
	// describe gives a network the task's feature counts and version, and whatever metadata its policy needs.
	describe(params schema.Params, network *models.Config)
	// source returns the training episodes of a job's spec.
	source(j *job) (learn.Source, error)
	// evaluate scores the job's target. The checkpoint is nil unless its scheduler is "policy".
	evaluate(j *job, checkpoint []byte) (*schema.Scores, error)
}

var tasks = map[string]task{
	"block":      blockTask{},
	"hexagon":    hexagonTask{},
	"global":     globalTask{},
	"distribute": distributeTask{},
}

func taskNamed(name string) (task, error) {
	if t, ok := tasks[name]; ok {
		return t, nil
	}
	return nil, fmt.Errorf("unknown task %q%s", name, files.Suggest(name, slices.Sorted(maps.Keys(tasks))))
}

// network returns the architecture that a configuration trains.
func network(t task, p schema.Params) models.Config {
	config := models.Config{
		Task: p.Task, Network: p.Network, Depth: p.Depth, Width: p.Width, Heads: p.Heads, DecoderWidth: p.DecoderWidth,
		ResourceEmbedding: p.ResourceEmbedding, Metadata: map[string]string{learn.EncodeKey: p.Encode},
	}
	t.describe(p, &config)
	return config
}

// rounds declares an iteration.
func rounds(p schema.Params) []schema.Round {
	batch := slices.Repeat([]schema.Round{{Kind: schema.Gradient, Shards: p.Shards}}, p.Epochs)
	batch[0].Kind = schema.Rollout
	return slices.Repeat(batch, p.Batches)
}

// learning returns the learner's settings in an iteration. They never depend on how many iterations are to come.
func learning(p schema.Params, iteration int) learn.Config {
	algorithm, decay := p.Algorithm, 1.0
	if iteration <= p.WarmStart {
		algorithm = "imitation"
	} else if p.HalfLife > 0 {
		decay = float64(p.HalfLife) / float64(p.HalfLife+iteration-1-p.WarmStart)
	}
	return learn.Config{
		Algorithm: algorithm, ShardSteps: p.ShardSteps, Samples: p.Samples, Shaping: p.Shaping,
		LearningRate: float32(p.LearningRate * decay), Average: float32(p.Average), MaxNorm: float32(p.MaxNorm),
		Clip: float32(p.Clip), Discount: float32(p.Discount), Lambda: float32(p.Lambda),
		EntropyBonus: float32(p.EntropyBonus * decay), ValueWeight: float32(p.ValueWeight),
	}
}

// Export returns the model file of a checkpoint: its weights, without the state of training.
func Export(checkpoint []byte) ([]byte, error) {
	state, err := models.Unmarshal("the checkpoint", checkpoint)
	if err != nil {
		return nil, err
	}
	return state.Model.Marshal(), nil
}
