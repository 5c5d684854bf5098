// Package search decides which configurations a sweep tries, and how far each one trains.
//
// Decide is a pure function of the sweep and its trials, so the search has no state of its own
// to lose. A decision waits until everything it reads is known, and never reads more: the trials
// and stops are the same in whatever order results arrive.
//
// Trials are compared only with those on their own board (see schema.Board).
//
// To add a way to search, write a suggester in a file of its own, and name it in newSuggester.
// To add a way to stop early, write a function like hyperband, and name it in judge.
// Arithmetic must give the same bits on every CPU: see float.go.
package search

import (
	"maps"
	"slices"

	"slotwise/schema"
)

// Trial is one configuration, which runs once for each seed.
type Trial struct {
	Params     schema.Params // as suggested
	Iterations int           // where it finishes: Params.Iterations, unless it was extended
	Budget     int           // how far it may train for now; it is evaluated there
	Stopped    bool          // it ended early, at its budget

	// Scores holds, by iteration, the metric's mean over the seeds, where all of them have got
	// that far. It is NaN where one of them lacks the metric. Only rungs and budgets are read.
	Scores map[int]float64
	Failed bool // a seed failed or was cancelled, so no more scores will come
}

// Change gives new values to the fields of an existing trial. Iterations and Budget only rise.
type Change struct {
	Trial      int // its index
	Iterations int
	Budget     int
	Stopped    bool
}

// Check says why no run can have a configuration. A search skips those that it refuses.
type Check func(schema.Params) error

// Actions are what to do next. After they are applied, Decide has no more until a result arrives.
type Actions struct {
	Start  []Trial // to append
	Change []Change
	Done   bool // every trial has ended, and no more will start

	Skipped []Skip // the first few, each for another reason
}

// Skip is a configuration that was passed over, and why.
type Skip struct {
	Params schema.Params
	Reason error
}

// Adaptive reports whether a sweep's decisions depend on results.
// If not, the first call of Decide starts every trial with its whole budget.
func Adaptive(sweep *schema.Sweep) bool { return waits(sweep) || sweep.EarlyTerminate != nil }

// waits reports whether starting a trial depends on the results of earlier ones.
func waits(sweep *schema.Sweep) bool {
	return sweep.Method == schema.Bayes || sweep.Metric.Target != nil
}

// Decide returns what to do, given all of a sweep's trials in the order they started.
func Decide(sweep *schema.Sweep, trials []Trial, check Check) Actions {
	space := newSpace(sweep, check)
	all, exhausted := start(sweep, space, lengthen(sweep, trials))
	standings := space.judge(all)
	ended := exhausted && settled(standings)
	if stop := sweep.EarlyTerminate; ended && stop != nil && stop.Type == schema.Halving {
		space.byBoard(all, standings, promoteLeaders)
	}

	decided := ended && settled(standings)
	actions := Actions{Done: decided && !slices.ContainsFunc(all, awaited), Skipped: space.skipped}
	for i, trial := range all {
		budget := max(trial.Budget, standings[i].budget)
		staysStopped := trial.Stopped && budget == trial.Budget
		stopped := budget < trial.Iterations && (standings[i].out || decided || staysStopped)
		switch {
		case i >= len(trials):
			trial.Budget = budget
			actions.Start = append(actions.Start, trial)
		case budget != trials[i].Budget || stopped != trial.Stopped || trial.Iterations != trials[i].Iterations:
			actions.Change = append(actions.Change, Change{i, trial.Iterations, budget, stopped})
		}
	}
	return actions
}

// awaited reports whether a trial has yet to be scored at its budget.
func awaited(trial Trial) bool {
	_, scored := trial.Scores[trial.Budget]
	return !scored && !trial.Failed
}

// lengthen returns the trials with their finish lines where the sweep now has them.
// One that was allowed to finish still is, though a rung may now lie in its way.
func lengthen(sweep *schema.Sweep, trials []Trial) []Trial {
	line := sweep.Extended
	if !sweep.Parameter("iterations").Varies() {
		line = max(line, sweep.Base().Iterations)
	}
	all := slices.Clone(trials)
	for i := range all {
		trial := &all[i]
		if trial.Budget == trial.Iterations {
			trial.Budget = max(trial.Budget, line)
		}
		trial.Iterations = max(trial.Iterations, line)
	}
	return all
}

// A suggester returns the next configuration, or false if it has none that is untried.
// known holds the standings of the first few trials, the only results that it may read.
type suggester func(trials []Trial, known []standing) (schema.Params, bool)

func newSuggester(sweep *schema.Sweep, space *space) suggester {
	switch sweep.Method {
	case schema.Random:
		return space.random
	case schema.Bayes:
		return space.tpe
	}
	return space.grid()
}

// start appends the trials that can start now, and reports whether they are the last.
func start(sweep *schema.Sweep, space *space, trials []Trial) (_ []Trial, exhausted bool) {
	for i := range trials {
		space.mark(&trials[i].Params)
	}
	suggest := newSuggester(sweep, space)
	for len(trials) < sweep.RunCap {
		var known []standing
		if waits(sweep) {
			known = space.judge(trials[:max(0, len(trials)-sweep.Lookahead+1)])
		}
		if !settled(known) {
			return trials, false
		}
		if reached := space.onTarget(trials, known); !maps.Equal(reached, space.closed) {
			space.closed = reached
			suggest = newSuggester(sweep, space) // a grid goes back for what it passed over
		}
		if len(space.boardBy) == 0 && len(space.closed) > 0 {
			break
		}
		params, ok := suggest(trials, known)
		if !ok {
			break
		}
		space.mark(&params)
		trials = append(trials, Trial{Params: params, Iterations: max(params.Iterations, sweep.Extended)})
	}
	return trials, true
}
