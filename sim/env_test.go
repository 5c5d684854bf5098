package sim_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"slotwise/internal/simtest"
	"slotwise/sim"
)

func play(t *rapid.T, g *sim.Graph, placement sim.Placement) sim.Schedule {
	var env sim.Env
	for env.Reset(g, placement); !env.Done(); {
		env.Step(rapid.SampledFrom(env.Mask(nil)).Draw(t, "action"))
	}
	if s := env.Schedule(); g.Cycles(s) != env.Cycles() {
		t.Fatalf("the environment counts %d cycles of %d", env.Cycles(), g.Cycles(s))
	}
	return env.Schedule()
}

func TestAnyPlayIsLegal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := simtest.Draw(t, 30)
		for _, placement := range []sim.Placement{sim.ThisCycle, sim.EarliestSlot} {
			c.Check(t, play(t, c.Graph, placement))
			reverse := c.Graph.Reverse()
			backward := play(t, reverse, placement)
			cycles := c.Check(t, c.Graph.Mirror(backward)).Cycles
			if len(c.Region.Held) == 0 && cycles > int(reverse.Cycles(backward)) {
				t.Fatalf("mirroring %d cycles gave %d", reverse.Cycles(backward), cycles)
			}
		}
	})
}

// An op in its earliest slot cannot move up, so this also shows that the checker finds
// each kind of violation, and that the table refuses nothing that the rules allow.
func TestEarliestSlotIsEarliest(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := simtest.Draw(t, 20)
		s := play(t, c.Graph, sim.EarliestSlot)
		for op, cycle := range slices.Clone(s.Issue) {
			for s.Issue[op] = -1; s.Issue[op] < cycle; s.Issue[op]++ {
				if _, err := sim.Check(c.Machine, c.Region, s); err == nil {
					t.Fatalf("op %d fits in cycle %d, before %d", op, s.Issue[op], cycle)
				}
			}
		}
	})
}

func TestStepsAllocateNothing(t *testing.T) {
	_, g := lower(t, "dsp4", axpy)
	var env sim.Env
	mask := make([]int32, 0, 8)
	for _, placement := range []sim.Placement{sim.ThisCycle, sim.EarliestSlot} {
		allocations := testing.AllocsPerRun(10, func() {
			for env.Reset(g, placement); !env.Done(); {
				env.Step(env.Mask(mask)[0])
			}
		})
		if allocations != 0 {
			t.Errorf("placement %d: %v allocations an episode", placement, allocations)
		}
	}
}
