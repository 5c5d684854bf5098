package agent

import (
	"context"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"slotwise/internal/simtest"
	"slotwise/sim"
	"slotwise/sim/corpus"
	"slotwise/sim/modulo"
)

func TestAnyActionsKeepThePassSound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := simtest.LoopMachine(t)
		r := simtest.Loop(t, m, 12)
		l, err := modulo.Lower(m, r)
		if err != nil {
			t.Fatal(err)
		}
		g := modulo.NewGoal(l)
		e := NewProblem(g, true).NewEpisode(g.Bounds.II + rapid.Int32Range(0, 2).Draw(t, "above"))
		if got := len(e.Graph().Features); got != len(r.Ops)*len(Features.Node) {
			t.Fatalf("%d node features", got)
		}
		e.Reset()
		for o := e.Observe(); o != nil; o = e.Observe() {
			if len(o.Candidates) < 2 || len(o.Features) != len(o.Candidates)*len(Features.Candidate) ||
				len(o.Global) != len(Features.Global) || len(o.Stages) != o.Resources*len(Features.Stage) {
				t.Fatalf("an observation has the wrong shape: %+v", o)
			}
			for _, x := range slices.Concat(e.Graph().Features, o.Features, o.Global, o.Stages) {
				if !(math.Abs(float64(x)) <= 2) {
					t.Fatalf("a feature is %v", x)
				}
			}
			e.Step(rapid.IntRange(0, len(o.Candidates)-1).Draw(t, "action"))
		}
		s, succeeded := e.Schedule()
		if succeeded != (e.pass.Clash+e.pass.Crowd == 0) || succeeded != (e.Reward() >= 0) {
			t.Fatalf("succeeded is %v, with %d and %d too many and a reward of %v",
				succeeded, e.pass.Clash, e.pass.Crowd, e.Reward())
		}
		if succeeded {
			if _, err := modulo.Check(m, r, g.Result(s).Schedule); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestShippedPolicyBeatsSwingOnHeldOutLoops(t *testing.T) {
	policy, err := LoadPolicy(nil)
	if err != nil {
		t.Fatal(err)
	}
	m, _ := sim.LoadMachine("dsp2")
	var ours, swing, bound int32
	for _, r := range corpus.BuiltinLoops(m, corpus.Test, 40) {
		l, err := modulo.Lower(m, r)
		if err != nil {
			t.Fatal(err)
		}
		result, _ := policy.Schedule(context.Background(), l, 0)
		if _, err := modulo.Check(m, r, result.Schedule); err != nil {
			t.Fatal(err)
		}
		baseline, _ := modulo.Swing(context.Background(), l)
		ours += result.II
		swing += baseline.II
		bound += result.Bounds.II
	}
	if 3*(swing-ours) < swing-bound {
		t.Errorf("the policy takes %d, swing %d, and the bound is %d", ours, swing, bound)
	}
}
