// Package learn trains a network on episodes, in shards whose gradients add up.
//
// A batch is Rollout on each shard, then Update on their parts in order. A further epoch is
// Gradient on what each shard kept, then Update again. Each is a pure function of its arguments.
//
// To add an algorithm, write one file with a type that implements algorithm, and name it in algorithms.
package learn

import (
	"context"
	"fmt"
	"math/rand/v2"

	"slotwise/models"
)

// Config holds a learner's settings. schema.Params explains those of the same name.
type Config struct {
	Algorithm  string
	ShardSteps int
	Samples    int
	Shaping    bool

	LearningRate, Average, MaxNorm                    float32
	Clip, Discount, Lambda, EntropyBonus, ValueWeight float32
}

// Source returns a training episode. The same seed gives the same one.
type Source func(seed uint64) (models.Episode, error)

// An algorithm decides which decisions to learn from, and what their loss is.
type algorithm interface {
	// prepare readies a fresh episode, for play or for replay.
	prepare(e models.Episode) error
	// play plays one problem, and leaves the decisions to learn from in l.shelf and l.steps.
	play(l *Learner, e models.Episode)
	// loss is a models.Loss for one of those decisions.
	loss(l *Learner, s *step, logits []float32, value float32, dLogits []float32) (loss, dValue float32)
}

var algorithms = map[string]algorithm{
	"ppo":            ppo{},
	"self-labelling": selfLabelling{},
	"imitation":      imitation{},
}

// Learner computes shards' gradients for one architecture. It serves one goroutine.
type Learner struct {
	model   *models.Model
	player  *Player
	trainer *models.Trainer

	// The shard in hand.
	config    Config
	algorithm algorithm
	scales    scales
	random    *rand.Rand
	part      part

	// The problem in hand.
	shelf *Shelf
	steps []step

	probabilities []float32
}

// New compiles the tape for an architecture.
func New(architecture models.Config) (*Learner, error) {
	model, err := models.New(architecture, 0)
	if err != nil {
		return nil, err
	}
	trainer, err := models.NewTrainer(model)
	if err != nil {
		return nil, err
	}
	return &Learner{model: model, player: NewPlayer(model), trainer: trainer, shelf: new(Shelf)}, nil
}

// Borrow has the learner keep its decisions on s.
func (l *Learner) Borrow(s *Shelf) { l.shelf = s }

// Rollout plays a shard's episodes. It returns their part for Update, and what Gradient needs to replay them.
func (l *Learner) Rollout(
	ctx context.Context, c Config, state *models.Checkpoint, source Source, seed uint64,
) (part, carry []byte, err error) {
	if err := l.begin(c, state); err != nil {
		return nil, nil, err
	}
	l.random = rand.New(rand.NewPCG(seed, 0))
	// Counting episodes too ends a shard whose problems leave nothing to decide.
	for sums := &l.part.sums; max(sums[played], sums[episodes]) < float64(c.ShardSteps); {
		if err := ctx.Err(); err != nil {
			return nil, nil, err
		}
		problem := l.random.Uint64()
		e, err := l.draw(source, problem)
		if err != nil {
			return nil, nil, err
		}
		l.steps = l.steps[:0]
		l.algorithm.play(l, e)
		if err := l.differentiate(&l.shelf.batch); err != nil {
			return nil, nil, err
		}
		start := len(carry)
		carry = appendProblem(carry, problem, l.steps)
		if len(l.steps) > 0 {
			l.shelf.keep(carry[start:])
		}
	}
	return l.part.marshal(), carry, nil
}

// Gradient scores the episodes that Rollout carried, under newer weights, and returns their part for Update.
// It replays those that are not on the shelf.
func (l *Learner) Gradient(
	ctx context.Context, c Config, state *models.Checkpoint, source Source, carry []byte,
) ([]byte, error) {
	if err := l.begin(c, state); err != nil {
		return nil, err
	}
	for len(carry) > 0 {
		problem, steps, rest, err := cutProblem(carry)
		if err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		batch := l.shelf.find(carry[:len(carry)-len(rest)])
		l.steps, carry = steps, rest
		if batch == nil && len(steps) > 0 {
			e, err := l.draw(source, problem)
			if err != nil {
				return nil, err
			}
			l.replay(e)
			batch = &l.shelf.batch
		}
		if err := l.differentiate(batch); err != nil {
			return nil, err
		}
	}
	l.part.sums[replayed] = l.part.sums[learned]
	return l.part.marshal(), nil
}

func (l *Learner) begin(c Config, state *models.Checkpoint) error {
	l.algorithm = algorithms[c.Algorithm]
	if l.algorithm == nil {
		return fmt.Errorf("unknown algorithm %q", c.Algorithm)
	}
	if len(state.Live) != len(l.model.Weights) {
		return fmt.Errorf("the checkpoint has %d weights in training, and the network %d",
			len(state.Live), len(l.model.Weights))
	}
	copy(l.model.Weights, state.Live)
	l.config, l.scales = c, scalesOf(state)
	l.part = part{gradient: make([]float32, len(state.Live))}
	return nil
}

// draw starts on a new problem.
func (l *Learner) draw(source Source, problem uint64) (models.Episode, error) {
	e, err := source(problem)
	if err != nil {
		return nil, err
	}
	l.shelf.batch.Reset()
	return e, l.algorithm.prepare(e)
}

// record adds a decision to the batch, after the graph that the network saw for it.
func (l *Learner) record(e models.Episode, o *models.Observation) {
	batch := &l.shelf.batch
	if l.player.reencodes || batch.Steps() == 0 {
		batch.AddGraph(l.player.graph(e))
	}
	batch.AddObservation(o)
}

// replay fills the batch by taking the actions of l.steps, which are those of whole episodes.
func (l *Learner) replay(e models.Episode) {
	e.Reset()
	for i := range l.steps {
		o := e.Observe()
		if o == nil {
			e.Reset()
			o = e.Observe()
		}
		l.record(e, o)
		e.Step(int(l.steps[i].action))
	}
}

// finish counts an episode that has been played to its end.
func (l *Learner) finish(e models.Episode, decisions int) float64 {
	gain := e.Reward()
	l.part.sums[episodes]++
	l.part.sums[played] += float64(decisions)
	l.part.sums[reward] += gain
	return gain
}

// differentiate adds the gradient of a batch's loss to the shard's part.
func (l *Learner) differentiate(batch *models.Batch) error {
	if len(l.steps) == 0 {
		return nil
	}
	loss := func(i int, logits []float32, value float32, dLogits []float32) (float32, float32) {
		return l.algorithm.loss(l, &l.steps[i], logits, value, dLogits)
	}
	sum, err := l.trainer.Gradient(batch, loss, l.part.gradient)
	l.part.sums[learned] += float64(len(l.steps))
	l.part.sums[losses] += float64(sum)
	return err
}

// distribution returns the policy's probabilities, the log of their normaliser, and their entropy, which it logs.
func (l *Learner) distribution(logits []float32) (p []float32, logSum, h float32) {
	p, logSum = softmax(&l.probabilities, logits)
	for i, logit := range logits {
		h -= float32(p[i] * (logit - logSum))
	}
	l.part.sums[entropy] += float64(h)
	return p, logSum, h
}
