package agent

import (
	"context"
	"math"
	"math/rand/v2"

	"slotwise/models"
	"slotwise/models/learn"
	"slotwise/sim"
	"slotwise/sim/spill"
)

// Samples are decoded side by side, in groups of at most so many episodes and so many ops in all.
const (
	maxGroup    = 8
	maxGroupOps = 1 << 17
)

// Policy schedules graphs with a trained model. It serves one goroutine.
type Policy struct {
	Options
	player *learn.Player
}

// LoadPolicy reads a model file or a checkpoint. For nil it returns the shipped model.
func LoadPolicy(file []byte) (*Policy, error) {
	model, err := loader.Load(file)
	if err != nil {
		return nil, err
	}
	return NewPolicy(model)
}

// NewPolicy returns the policy of a model, which several policies may share.
func NewPolicy(model *models.Model) (*Policy, error) {
	options, err := optionsOf(model.Config)
	if err != nil {
		return nil, err
	}
	return &Policy{Options: options, player: learn.NewPlayer(model)}, nil
}

// Schedule returns the best of so many schedules. It stops early at one that meets a lower bound.
func (p *Policy) Schedule(ctx context.Context, g *sim.Graph, samples int) (sim.Schedule, error) {
	best, err := p.draw(ctx, g, samples, func(e *Episode, cost int64) bool { return cost > int64(e.floor)*tick })
	if err != nil {
		return sim.Schedule{}, err
	}
	return best.Schedule(), nil
}

// Each hands so many schedules to visit, or fewer if it returns false, for a caller with its own measure of the best.
// The first is the greedy pass, which is all that 0 gives. The rest are samples, the same on every call.
func (p *Policy) Each(ctx context.Context, g *sim.Graph, samples int, visit func(sim.Schedule) bool) error {
	_, err := p.draw(ctx, g, samples, func(e *Episode, _ int64) bool { return visit(e.Schedule()) })
	return err
}

// draw returns the best episode. Each group of samples takes its leads from the best before it,
// so that they build on it.
func (p *Policy) draw(
	ctx context.Context, g *sim.Graph, samples int, more func(e *Episode, cost int64) bool,
) (*Episode, error) {
	best := NewProblem(g, p.Options).NewEpisode()
	if err := p.player.Greedy(ctx, best); err != nil {
		return nil, err
	}
	least := best.cost()
	if !more(best, least) {
		return best, nil
	}
	random := rand.New(rand.NewPCG(0, 0))
	for left := samples - 1; left > 0; {
		problem := best.after(best.env.Schedule().Issue)
		episodes := make([]*Episode, min(left, maxGroup, 1+maxGroupOps/(1+len(g.Nodes))))
		group := make([]models.Episode, len(episodes))
		for i := range episodes {
			episodes[i] = problem.NewEpisode()
			group[i] = episodes[i]
		}
		if err := p.player.Sample(ctx, group, p.temperature(), random); err != nil {
			return nil, err
		}
		for _, e := range episodes {
			cost := e.cost()
			if cost <= least { // taking ties lets the leads drift
				best, least = e, cost
			}
			if !more(e, cost) {
				return best, nil
			}
		}
		left -= len(group)
	}
	return best, nil
}

// temperature flattens the policy for sampling.
// Under Earliest many orders give one schedule, so it takes more to vary it.
func (p *Policy) temperature() float32 {
	if p.Actions == Earliest {
		return 3
	}
	return 1
}

// cost is a finished episode's length in ticks and, for a model that minds registers, an estimate for its spills.
func (e *Episode) cost() int64 {
	schedule := e.Schedule()
	cost := int64(e.original.Cycles(schedule)) * tick
	if !e.Pressure {
		return cost
	}
	plan, err := spill.New(e.original, schedule)
	if err != nil { // no schedule of it can be allocated, which is for the allocator to report
		return math.MaxInt32 + cost
	}
	return cost + int64(plan.Stores+plan.Reloads)*spillTicks
}
