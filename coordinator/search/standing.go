package search

import (
	"cmp"
	"math"
	"slices"

	"slotwise/schema"
)

// standing is where the stopping rule leaves a trial. It follows from scores alone, never from
// stored budgets, so that the first few trials can be judged as if there were no others.
type standing struct {
	budget   int
	loss     float64 // at the budget, once known; +Inf if it failed
	known    bool
	finished bool // the budget is the trial's last iteration
	out      bool // it will never go further
}

// grant returns the standing of a trial that may train up to the given iteration.
func grant(sweep *schema.Sweep, trial *Trial, iteration int) standing {
	s := standing{budget: min(iteration, trial.Iterations), loss: math.Inf(1), finished: iteration >= trial.Iterations}
	score, scored := trial.Scores[s.budget]
	if !scored && trial.Budget > s.budget { // it passed this rung before the sweep had it
		score, scored = trial.Scores[trial.Budget]
	}
	if scored {
		s.loss = sweep.Metric.Loss(score)
	}
	s.known = scored || trial.Failed
	return s
}

func (s standing) failed() bool { return math.IsInf(s.loss, 1) }

// compare orders standings best first: those that got further, then by loss, and failures last.
func compare(a, b standing) int {
	progress := func(s standing) int {
		switch {
		case s.failed():
			return 0
		case s.finished:
			return math.MaxInt
		}
		return s.budget
	}
	return cmp.Or(cmp.Compare(progress(b), progress(a)), cmp.Compare(a.loss, b.loss))
}

// ranking returns the indexes of the standings, best first, ties going to the earlier trial.
func ranking(standings []standing) []int {
	order := make([]int, len(standings))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(compare(standings[a], standings[b]), a-b) })
	return order
}

// settled reports whether no result is awaited. Then no decision is, either.
func settled(standings []standing) bool {
	return !slices.ContainsFunc(standings, func(s standing) bool { return !s.known })
}

// stepsOf returns the rungs, and then the last iteration of any trial.
func stepsOf(sweep *schema.Sweep, trials []Trial) []int {
	last := 0
	for i := range trials {
		last = max(last, trials[i].Iterations)
	}
	return append(sweep.Rungs(last), last)
}

// judge finds the standings of one board's trials under the sweep's stopping rule.
func judge(sweep *schema.Sweep, trials []Trial, standings []standing) {
	steps := stepsOf(sweep, trials)
	for i := range trials {
		standings[i] = grant(sweep, &trials[i], steps[0])
	}
	switch {
	case len(steps) == 1:
	case sweep.EarlyTerminate.Type == schema.Halving:
		halve(sweep, trials, steps, standings)
	default:
		hyperband(sweep, trials, steps, standings)
	}
}
