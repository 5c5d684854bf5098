package search

import (
	"errors"
	"fmt"

	"slotwise/schema"
)

// Rehearse plays a sweep with made-up scores, to show how much work it holds. It returns the
// trials with the budgets they end on, and how many of the first are sure to be tried as they are.
// Random draws stand in for the suggestions of bayes, and a target is never reached.
func Rehearse(sweep *schema.Sweep, check Check) (trials []Trial, certain int) {
	stand := *sweep
	stand.Metric.Target, certain = nil, sweep.RunCap
	if sweep.Method == schema.Bayes {
		stand.Method, certain = schema.Random, startup+sweep.Lookahead-1
	}
	if sweep.Metric.Target != nil {
		certain = sweep.Lookahead
	}
	for done := false; !done; {
		actions := Decide(&stand, trials, check)
		for _, change := range actions.Change {
			trials[change.Trial].Budget = change.Budget
		}
		trials, done = append(trials, actions.Start...), actions.Done
		for i := range trials {
			if trials[i].Scores == nil {
				trials[i].Scores = map[int]float64{}
			}
			trials[i].Scores[trials[i].Budget] = newStream(0, i, "").uniform()
		}
	}
	return trials, min(certain, len(trials))
}

// Skips returns a notice of each kind of configuration that the search will pass over, as far as a
// rehearsal shows. It fails if that leaves nothing to run.
func Skips(sweep *schema.Sweep, check Check) (notices []string, err error) {
	stand := *sweep
	stand.Metric.Target, stand.EarlyTerminate = nil, nil
	if sweep.Method == schema.Bayes {
		stand.Method = schema.Random
	}
	actions := Decide(&stand, nil, check)
	if len(actions.Start) == 0 {
		first := actions.Skipped[0]
		return nil, sweep.Locate(first.Params, first.Reason)
	}
	for _, skip := range actions.Skipped {
		notices = append(notices,
			fmt.Sprintf("%v; such configurations are skipped", sweep.Locate(skip.Params, skip.Reason)))
	}
	return notices, nil
}

var errIdle = errors.New("the parameter has no effect")

// Coverage returns a configuration for each value of each varied parameter that is text, and so may name a file.
// Each is like the first if that can run, and else a random one that can. A value that never can is left out.
func Coverage(sweep *schema.Sweep, first schema.Params, check Check) []schema.Params {
	var configurations []schema.Params
	for i, parameter := range sweep.Varied() {
		reads := func(params schema.Params) error {
			switch {
			case !params.Uses(parameter.Name):
				return errIdle
			case check != nil:
				return check(params)
			}
			return nil
		}
		for _, value := range parameter.Values {
			if _, isText := value.(string); !isText {
				continue
			}
			params := first
			params.Set(parameter.Name, value)
			params = sweep.Settle(params)
			ok := reads(params) == nil
			if !ok {
				narrowed := newSpace(sweep, reads)
				narrowed.axes[i] = newAxis(schema.Parameter{Name: parameter.Name, Values: []any{value}})
				params, ok = narrowed.random(nil, nil)
			}
			if ok {
				configurations = append(configurations, params)
			}
		}
	}
	return configurations
}
