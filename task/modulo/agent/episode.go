// Package agent shows the pipelining of a loop to a network: its features, its reward and its policy.
package agent

import (
	"slotwise/models"
	"slotwise/sim/modulo"
)

// Episode is one modulo.Pass. Each candidate is a placement of an op.
type Episode struct {
	*Problem
	draft modulo.Schedule
	loads []float32 // by column of the table: how full it must be on average

	pass        *modulo.Pass
	options     []modulo.Option
	observed    bool // whether options are those of the pass as it stands
	observation models.Observation
}

// NewEpisode returns an episode at an interval that the goal's bounds allow.
func (p *Problem) NewEpisode(ii int32) *Episode {
	e := &Episode{Problem: p, draft: p.Draft(ii)}
	for resource := range p.Resources {
		e.loads = append(e.loads, p.Load(int32(resource), ii))
	}
	for file, live := range p.Pressure(e.draft) {
		var sum int64
		for _, count := range live {
			sum += int64(count)
		}
		e.loads = append(e.loads, min(float32(sum)/(float32(ii)*float32(p.Limits[file])), 2))
	}
	return e
}

// Reset returns to the first decision.
func (e *Episode) Reset() { e.pass, e.observed = modulo.NewPass(e.Goal, e.draft), false }

// Observe makes any forced moves, and returns the next choice, or nil at the end.
func (e *Episode) Observe() *models.Observation {
	if !e.observed {
		for e.options = e.pass.Options(); len(e.options) == 1; e.options = e.pass.Options() {
			e.pass.Take(e.options[0])
		}
		e.observed = true
	}
	if len(e.options) == 0 {
		return nil
	}
	e.describeDecision()
	return &e.observation
}

// Step takes one of the last observation's candidates.
func (e *Episode) Step(candidate int) {
	e.pass.Take(e.options[candidate])
	e.observed = false
}

// Schedule returns the draft as it stands, and whether it is legal.
func (e *Episode) Schedule() (modulo.Schedule, bool) { return e.pass.Schedule(), e.pass.Succeeded() }

// Potential falls by 1 as the budget is spent, and by up to 2 more with what is overfull.
func (e *Episode) Potential() float64 {
	overfull := float64(e.pass.Cost) / modulo.UnitCost
	spent := float64(e.pass.Steps) / float64(e.pass.Budget)
	return 1 - spent - 2*overfull/(overfull+float64(e.Len()))
}

// Reward is the share of the budget that is left if the pass succeeds. If it fails, it is below -0.25.
func (e *Episode) Reward() float64 {
	const failure = 0.25
	if e.pass.Succeeded() {
		return e.Potential()
	}
	return e.Potential() - failure
}

// Teach has nothing to prepare: the expert is the fixed rule of modulo.Repair.
func (e *Episode) Teach() error { return nil }

// Advice marks the candidates with the best score.
func (e *Episode) Advice() uint64 {
	var advice uint64
	for i, o := range e.options {
		if o.Score == e.options[0].Score {
			advice |= 1 << i
		}
	}
	return advice
}
