package cfg_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	_ "slotwise/internal/simtest" // seeds rapid
	"slotwise/sim/cfg"
)

// drawGraph returns any graph, irreducible ones too, numbered in reverse postorder. Every block may return.
func drawGraph(t *rapid.T) [][]cfg.Edge {
	n := rapid.IntRange(1, 12).Draw(t, "blocks")
	drawn := rapid.SliceOfN(rapid.SliceOfN(rapid.IntRange(0, n-1), 1, 3), n, n).Draw(t, "successors")
	order, rank := cfg.ReversePostorder(0, func(b int) []int { return drawn[b] })
	succs := make([][]cfg.Edge, len(order))
	for i, b := range order {
		for _, next := range drawn[b] {
			succs[i] = append(succs[i], cfg.Edge{To: rank[next], Probability: 0.9 / float64(len(drawn[b]))})
		}
	}
	return succs
}

func TestEachBlockRunsAsOftenAsItIsEntered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		succs := drawGraph(t)
		frequencies := cfg.Frequencies(succs, cfg.Endless{})
		entered := make([]float64, len(succs))
		entered[0] = 1
		for b, edges := range succs {
			for _, e := range edges {
				entered[e.To] += frequencies[b] * e.Probability
			}
		}
		if !slices.EqualFunc(frequencies, entered, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
			t.Fatalf("the blocks run %v times, and are entered %v", frequencies, entered)
		}
	})
}

func TestALoopWithNoExitIsFinite(t *testing.T) {
	succs := [][]cfg.Edge{{{To: 1, Probability: 1}}, {{To: 1, Probability: 1}}}
	if got := cfg.Frequencies(succs, cfg.Endless{Exit: 1e-9, Trips: 50}); !slices.Equal(got, []float64{1, 50}) {
		t.Errorf("got %v", got)
	}
}

func TestTheImmediateDominatorIsTheLastBlockOnEveryPath(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		succs := drawGraph(t)
		preds := make([][]int, len(succs))
		for b, edges := range succs {
			for _, e := range edges {
				preds[e.To] = append(preds[e.To], b)
			}
		}
		want := make([]int, len(succs))
		for barred := range succs {
			_, reached := cfg.ReversePostorder(0, func(b int) (next []int) {
				for _, e := range succs[b] {
					if b != barred {
						next = append(next, e.To)
					}
				}
				return next
			})
			for b := range want {
				if _, ok := reached[b]; !ok {
					want[b] = barred
				}
			}
		}
		if got := cfg.Dominators(preds); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
