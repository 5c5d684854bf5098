package learn

import (
	"math"

	"slotwise/models"
	"slotwise/models/ops"
)

// ppo is proximal policy optimisation (Schulman et al., 2017) with generalised advantage estimation
// (Schulman et al., 2016) and potential-based reward shaping (Ng, Harada and Russell, 1999).
type ppo struct{}

// tieLimit is how many of a problem's episodes may tie before it is dropped.
const tieLimit = 4

func (ppo) prepare(models.Episode) error { return nil }

func (a ppo) play(l *Learner, e models.Episode) {
	l.player.encode(e)
	starts := make([]int, 1, l.config.Samples+1)
	best, worst := math.Inf(-1), math.Inf(1)
	for k := range l.config.Samples {
		if k == tieLimit && best == worst { // there is little to learn here
			l.steps = l.steps[:0]
			return
		}
		gain := a.rollOut(l, e)
		best = max(best, gain)
		worst = min(worst, gain)
		starts = append(starts, len(l.steps))
	}
	a.subtractSiblings(l.steps, starts)

	// The critic learns, and the actor is pushed, in units that do not depend on the task's.
	// Advantages are scaled mostly by the problem's own, so that one wild problem cannot swamp a batch.
	sums := &l.part.sums
	var squares float64
	for _, s := range l.steps {
		squares += square(s.advantage)
	}
	sums[advantageSquares] += squares
	scale := float32(math.Sqrt((float64(3*squares)/float64(max(len(l.steps), 1)) + square(l.scales.advantage)) / 4))
	for i := range l.steps {
		s := &l.steps[i]
		s.advantage /= scale
		s.target /= l.scales.value
	}
}

// rollOut samples one episode, and estimates the advantage and the return of each decision:
//
//	r_t = Φ(s_t+1) − Φ(s_t), where Φ is the potential or 0, and the reward at the end
//	δ_t = r_t + γ V(s_t+1) − V(s_t)
//	A_t = δ_t + γ λ A_t+1
//	G_t = A_t + V(s_t)
func (ppo) rollOut(l *Learner, e models.Episode) (gain float64) {
	shaped, isShaped := e.(Shaped)
	first := len(l.steps)
	e.Reset()
	for o := l.player.observe(e); o != nil; o = l.player.observe(e) {
		logits, value := l.player.actor.Score(o)
		action, logProbability := l.player.sample(logits, l.random)
		s := step{action: int32(action), logProbability: logProbability, value: value * l.scales.value}
		if isShaped && l.config.Shaping {
			s.potential = float32(shaped.Potential())
		}
		l.record(e, o)
		l.steps = append(l.steps, s)
		e.Step(action)
	}

	steps, sums := l.steps[first:], &l.part.sums
	gamma, lambda := l.config.Discount, l.config.Lambda
	gain = l.finish(e, len(steps))
	next := step{potential: float32(gain)}
	var sampled float32 // the discounted return that followed, with no help from the critic
	for t := len(steps) - 1; t >= 0; t-- {
		s := &steps[t]
		r := next.potential - s.potential
		delta := r + float32(gamma*next.value) - s.value
		s.advantage = delta + float32(gamma*lambda*next.advantage)
		s.target = s.advantage + s.value
		next = *s

		sampled = r + float32(gamma*sampled)
		sums[criticised]++
		sums[returns] += float64(sampled)
		sums[returnSquares] += square(sampled)
		sums[residuals] += float64(sampled - s.value)
		sums[residualSquares] += square(sampled - s.value)
	}
	return gain
}

// subtractSiblings takes from each advantage the mean of those of the problem's other episodes at the same step.
// That cancels what the critic misjudges about the problem itself, and adds no bias.
// Episode k is steps[starts[k]:starts[k+1]].
func (ppo) subtractSiblings(steps []step, starts []int) {
	group := len(starts) - 1
	if group < 2 {
		return
	}
	totals := make([]float32, len(steps))
	for k := range group {
		for t, s := range steps[starts[k]:starts[k+1]] {
			totals[t] += s.advantage
		}
	}
	for k := range group {
		for t := range starts[k+1] - starts[k] {
			s := &steps[starts[k]+t]
			s.advantage -= (totals[t] - s.advantage) / float32(group-1)
		}
	}
}

// loss is the negated objective of the paper's equation 9:
//
//	ρ = π(a|s) / π_old(a|s)
//	L = −min(ρ A, clip(ρ, 1−ε, 1+ε) A) + c₁ (V(s) − G)² − c₂ H[π(·|s)]
func (ppo) loss(l *Learner, s *step, logits []float32, value float32, dLogits []float32) (loss, dValue float32) {
	c := &l.config
	p, logSum, h := l.distribution(logits)
	logRatio := logits[s.action] - logSum - s.logProbability
	ratio := ops.Exp(logRatio)
	clipped := min(max(ratio, 1-c.Clip), 1+c.Clip)

	// slope is the surrogate's derivative by log π(a|s). It vanishes where the clipped term is the lesser.
	surrogate := float32(ratio * s.advantage)
	slope := surrogate
	if bound := float32(clipped * s.advantage); bound < surrogate {
		surrogate, slope = bound, 0
	}
	for i, logit := range logits {
		dEntropy := -p[i] * (logit - logSum + h)
		dLogits[i] = float32(slope*p[i]) - float32(c.EntropyBonus*dEntropy)
	}
	dLogits[s.action] -= slope

	l.part.sums[divergence] += float64(ratio - 1 - logRatio)
	if clipped != ratio {
		l.part.sums[clippedRatios]++
	}
	miss := value - s.target
	return float32(c.ValueWeight*miss*miss) - surrogate - float32(c.EntropyBonus*h), 2 * c.ValueWeight * miss
}

func square(x float32) float64 { return float64(float64(x) * float64(x)) }
