package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"slotwise/store"
)

// saving returns a seed's scores on 60 regions of 25 cycles.
func saving(saved func(region int) float64) store.SeedScores {
	scores := store.SeedScores{Baseline: "swing"}
	for i := range 60 {
		scores.Regions = append(scores.Regions, fmt.Sprint("f", i))
		scores.HeuristicCycles = append(scores.HeuristicCycles, 25)
		scores.Cycles = append(scores.Cycles, 25-saved(i))
	}
	return scores
}

func TestAVerdictAllowsForTheRegions(t *testing.T) {
	for helped, want := range map[int]string{1: "p = 1): not shown to differ", 20: "): faster than the baseline"} {
		seed := saving(func(region int) float64 { return float64(min(max(helped-region, 0), 1)) })
		winner := store.Standing{Rank: new(1), EvalScores: []store.SeedScores{seed, seed, seed}}
		got := strings.Join(board{Metric: "speedup", Trials: []store.Standing{winner}}.Verdict(), " ")
		if !strings.Contains(got, want) || !strings.Contains(got, "speedup over swing is") {
			t.Errorf("with %d regions helped: %s", helped, got)
		}
	}
}

func TestTheIntervalCoversTheTrueSpeedup(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	const draws, truth = 1000, 25.0 / 24
	covered := 0
	for range draws {
		ease := saving(func(int) float64 { return 1 + random.NormFloat64() })
		var seeds []store.SeedScores
		for range 4 {
			luck := 0.1 * random.NormFloat64()
			seeds = append(seeds, saving(func(region int) float64 { return 25 - ease.Cycles[region] + luck }))
		}
		if s := speedupOf(seeds); math.Abs(s.mean-truth) <= math.Hypot(s.seedMargin, regionMargin(s.influence)) {
			covered++
		}
	}
	if covered < 930 || covered > 990 {
		t.Errorf("%d of %d intervals cover it", covered, draws)
	}
}
