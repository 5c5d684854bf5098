package search

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"slotwise/schema"
)

// uneven is a curve on which every score on dsp2 beats every score on another machine, by a lead.
func uneven(lead float64) objective {
	return func(params schema.Params, iteration int) (float64, bool) {
		score, ok := curve(0.01)(params, iteration)
		if params.Machine == "dsp2" {
			score += lead
		}
		return score, ok
	}
}

func budgetsOn(machine string, trials []Trial) (budgets []int) {
	for _, trial := range trials {
		if trial.Params.Machine == machine {
			budgets = append(budgets, trial.Budget)
		}
	}
	return budgets
}

func TestEachBoardStopsTrialsAsIfAlone(t *testing.T) {
	for _, kind := range []string{"halving", "hyperband"} {
		text := "early_terminate: {min_iter: 2, type: " + kind + "}\n" + listed + "  iterations: {value: 20}\n"
		both := play(t, parse(t, text+"  machine: {values: [dsp2, dsp4]}"), nil, uneven(5), first)
		for _, machine := range []string{"dsp2", "dsp4"} {
			alone := play(t, parse(t, text+"  machine: {value: "+machine+"}"), nil, uneven(5), first)
			if got, want := budgetsOn(machine, both), budgetsOn(machine, alone); !slices.Equal(got, want) {
				t.Errorf("%s on %s: budgets %v, and alone %v", kind, machine, got, want)
			}
		}
	}
}

func TestBayesDoesNotFavourTheEasierBoard(t *testing.T) {
	sweep := parse(t, "method: bayes\nrun_cap: 60\n"+ranged+"  machine: {values: [dsp2, dsp4]}")
	ahead, behind := play(t, sweep, nil, uneven(4), first), play(t, sweep, nil, uneven(-4), first)
	if !slices.Equal(configurations(ahead), configurations(behind)) {
		t.Error("the suggestions depend on which board scores higher")
	}
	if n := len(budgetsOn("dsp4", ahead)); n < 20 || n > 40 {
		t.Errorf("dsp4 has %d of 60 trials", n)
	}
}

func TestATargetClosesOnlyItsOwnBoard(t *testing.T) {
	const text = "lookahead: 1\nmetric: {name: speedup, goal: maximize, target: 3}\n"
	sweep := parse(t, text+"parameters: {depth: {min: 1, max: 5}, machine: {values: [dsp2, dsp4]}}")
	trials := play(t, sweep, nil, uneven(5), first)
	if easy, hard := len(budgetsOn("dsp2", trials)), len(budgetsOn("dsp4", trials)); easy != 1 || hard != 5 {
		t.Errorf("%d trials on dsp2, and %d on dsp4", easy, hard)
	}
}

func TestALongerSweepStopsNoTrialThatHadFinished(t *testing.T) {
	const text = "early_terminate: {type: halving, min_iter: 1}\n" + listed + "  iterations: {value: %d}"
	short := play(t, parse(t, fmt.Sprintf(text, 3)), nil, curve(0), first)
	long := parse(t, fmt.Sprintf(text, 7))
	fromTheStart := play(t, long, nil, curve(0), first)
	for i, trial := range play(t, long, slices.Clone(short), curve(0), first) {
		want := fromTheStart[i].Budget
		if !short[i].Stopped {
			want = 7
		}
		if trial.Budget != want || trial.Stopped != (want < 7) {
			t.Errorf("trial %d has budget %d, want %d; stopped is %v", i, trial.Budget, want, trial.Stopped)
		}
	}
}

func TestImpossibleConfigurationsAreSkipped(t *testing.T) {
	check := func(params schema.Params) error {
		if params.Network == "gat" && params.Depth == 1 {
			return errors.New("depth is too small")
		}
		return nil
	}
	for _, method := range []string{"grid", "random", "bayes"} {
		sweep := parse(t, "run_cap: 99\nmethod: "+method+"\n"+listed)
		if trials, _ := Rehearse(sweep, check); len(trials) != 35 {
			t.Errorf("%s: %d trials of the 35 that can run", method, len(trials))
		}
		notices, err := Skips(sweep, check)
		if err != nil || len(notices) != 1 || !strings.HasPrefix(notices[0], "s.yaml:6: depth is too small") {
			t.Errorf("%s: %q, %v", method, notices, err)
		}
	}
	if _, err := Skips(parse(t, "parameters: {network: {value: gat}, depth: {value: 1}}"), check); err == nil {
		t.Error("a sweep with nothing to run was accepted")
	}
	sweep := parse(t, "parameters: {network: {values: [gcn, gat]}, depth: {values: [1, 2]}}")
	if covering := Coverage(sweep, sweep.Base(), check); len(covering) != 2 || covering[1].Depth != 2 {
		t.Errorf("covered by %+v", covering)
	}
}
