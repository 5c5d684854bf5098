package learn

import (
	"context"
	"math/rand/v2"
	"slices"

	"slotwise/models"
	"slotwise/models/ops"
)

// A model's metadata holds EncodeEveryStep under EncodeKey if its graph is encoded again for each decision.
const (
	EncodeKey       = "encode"
	EncodeEveryStep = "step"
)

// Player plays episodes with a model. It serves one goroutine.
type Player struct {
	actor     *models.Actor
	reencodes bool

	probabilities []float32
	playing       []models.Episode
	observations  []*models.Observation
}

// NewPlayer returns a Player that reads the model's weights as they change.
func NewPlayer(model *models.Model) *Player {
	return &Player{actor: models.NewActor(model), reencodes: model.Config.Metadata[EncodeKey] == EncodeEveryStep}
}

// Greedy plays an episode from its start, always taking the likeliest candidate.
func (p *Player) Greedy(ctx context.Context, e models.Episode) error {
	p.encode(e)
	e.Reset()
	for decisions := 0; ; decisions++ {
		o := p.observe(e)
		if o == nil {
			return nil
		}
		if decisions%64 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		e.Step(likeliest(p.actor.Logits(o)))
	}
}

// Sample plays episodes of one problem from their start, side by side, so that the graph is encoded once and
// each round of decisions is one call of the network. A temperature above 1 flattens the policy.
func (p *Player) Sample(ctx context.Context, group []models.Episode, temperature float32, random *rand.Rand) error {
	if p.reencodes && len(group) > 1 { // each has a graph of its own
		for i := range group {
			if err := p.Sample(ctx, group[i:i+1], temperature, random); err != nil {
				return err
			}
		}
		return nil
	}
	p.encode(group[0])
	for _, e := range group {
		e.Reset()
	}
	for playing := group; ctx.Err() == nil; playing = p.playing {
		p.playing, p.observations = p.playing[:0], p.observations[:0]
		for _, e := range playing {
			if o := p.observe(e); o != nil {
				p.playing = append(p.playing, e)
				p.observations = append(p.observations, o)
			}
		}
		if len(p.playing) == 0 {
			return nil
		}
		scores := p.actor.LogitsBatch(p.observations)
		for i, e := range p.playing {
			logits := scores.Logits(i)
			ops.Scale(logits, 1/temperature)
			action, _ := p.sample(logits, random)
			e.Step(action)
		}
	}
	return ctx.Err()
}

// graph returns what the network is to see of an episode now.
func (p *Player) graph(e models.Episode) *models.Graph {
	if s, ok := e.(Shrinking); ok && p.reencodes {
		return s.Remaining()
	}
	return e.Graph()
}

// encode starts on a problem.
func (p *Player) encode(e models.Episode) {
	if !p.reencodes {
		p.actor.Encode(e.Graph())
	}
}

// observe returns the next decision, with the actor ready to score it.
func (p *Player) observe(e models.Episode) *models.Observation {
	o := e.Observe()
	if o != nil && p.reencodes {
		p.actor.Encode(p.graph(e))
	}
	return o
}

// sample draws a candidate from the softmax of the logits, and returns the log of its probability.
func (p *Player) sample(logits []float32, random *rand.Rand) (action int, logProbability float32) {
	probabilities, logSum := softmax(&p.probabilities, logits)
	left := random.Float32()
	for i, probability := range probabilities {
		left -= probability
		if left < 0 {
			return i, logits[i] - logSum
		}
	}
	action = likeliest(logits) // rounding left a little over
	return action, logits[action] - logSum
}

func softmax(scratch *[]float32, logits []float32) (probabilities []float32, logSum float32) {
	*scratch = slices.Grow((*scratch)[:0], len(logits))[:len(logits)]
	return *scratch, ops.Softmax(*scratch, logits)
}

// likeliest returns the first of the greatest logits.
func likeliest(logits []float32) int {
	best := 0
	for i, logit := range logits {
		if logit > logits[best] {
			best = i
		}
	}
	return best
}
