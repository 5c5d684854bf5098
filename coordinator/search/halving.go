package search

import (
	"slices"
	"sort"

	"slotwise/schema"
)

// halve is asynchronous successive halving, made repeatable and frugal. A rung reads its trials'
// results in the order in which they were sent to it, not the order in which they came. For every
// eta that it reads, it promotes the best that is still waiting. So nothing waits for a rung to
// fill, and exactly 1/eta go on, even from a grid in which each trial beats the one before.
//
// steps holds the rungs and then the last iteration. standings start at the first step.
func halve(sweep *schema.Sweep, trials []Trial, steps []int, standings []standing) {
	sent := make([]int, len(trials))
	for i := range sent {
		sent[i] = i
	}
	for _, next := range steps[1:] {
		var waiting, promoted []int // waiting is best first
		read := 0
		for _, i := range sent {
			if standings[i].finished {
				continue
			}
			if !standings[i].known {
				break
			}
			if read++; !standings[i].failed() {
				at := sort.Search(len(waiting), func(j int) bool {
					return standings[waiting[j]].loss > standings[i].loss
				})
				waiting = slices.Insert(waiting, at, i)
			}
			if len(waiting) > 0 && len(promoted) < int(float64(read)/sweep.EarlyTerminate.Eta) {
				standings[waiting[0]] = grant(sweep, &trials[waiting[0]], next)
				waiting, promoted = waiting[1:], append(promoted, waiting[0])
			}
		}
		sent = promoted
	}
}

// promoteLeaders ends halving: the best at each rung goes on, even if it came too late for the rung's
// share, and the next best if it then fails. No suggestion reads these results, so a sweep that
// later gains trials makes the same ones as if it had had them from the start.
func promoteLeaders(sweep *schema.Sweep, trials []Trial, standings []standing) {
	steps := stepsOf(sweep, trials)
	for r := 0; r < len(steps)-1; r++ {
		leader, best := -1, standing{}
		for i := range trials {
			if standings[i].budget < steps[r] || standings[i].failed() {
				continue
			}
			if here := grant(sweep, &trials[i], steps[r]); !here.finished && (leader < 0 || here.loss < best.loss) {
				leader, best = i, here
			}
		}
		if leader < 0 || standings[leader].budget > steps[r] {
			continue
		}
		if standings[leader] = grant(sweep, &trials[leader], steps[r+1]); !standings[leader].known {
			return
		} else if standings[leader].failed() {
			r = -1 // it may have led the rungs below, too
		}
	}
}
