package modulo

import (
	"context"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"slotwise/internal/simtest"
	"slotwise/sim"
	"slotwise/sim/exact/sat"
)

// bruteForce tries every choice and every cycle within a few stages of the first op's. The checker has the last word.
func bruteForce(m *sim.Machine, r *sim.Region, l *Loop, ii int32) (found Schedule, ok bool) {
	s, held := newSchedule(l, ii), make([]int, int(ii)*len(l.Resources))
	hold := func(op int32, sign int) (fits bool) {
		fits = true
		for _, h := range l.Ops[op].Choices[s.Choices[op]] {
			cell := h.Resource*ii + mod(s.Issue[op]+h.At, ii)
			held[cell] += sign * int(h.Units)
			fits = fits && (l.Resources[h.Resource].Buffered || held[cell] <= l.Resources[h.Resource].Units)
		}
		return fits
	}
	var place func(op int32) bool
	place = func(op int32) bool {
		if op == l.Len() {
			if l.excess(s, l.fileSizes()) > 0 {
				return false
			}
			found = s.Clone()
			found.normalise()
			verdict, err := Check(m, r, found)
			return err == nil && verdict.Fits
		}
		reach := min(op, 1) * (2*ii + 10)
		for s.Issue[op] = -reach; s.Issue[op] <= reach; s.Issue[op]++ {
			if slices.ContainsFunc(l.Edges, func(e Edge) bool {
				return max(e.From, e.To) == op && s.Issue[e.To]+e.Distance*ii < s.Issue[e.From]+e.Latency
			}) {
				continue
			}
			for choice := range l.Ops[op].Choices {
				s.Choices[op] = uint8(choice)
				if hold(op, 1) && place(op+1) {
					return true
				}
				hold(op, -1)
			}
		}
		return false
	}
	ok = place(0)
	return found, ok
}

// The solver alone must agree at every interval, since annealing would hide a refutation that is wrong.
func TestExactAgreesWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := simtest.LoopMachine(t)
		r := simtest.Loop(t, m, 4)
		t.Logf("%s\n%s", m.Source, sim.EncodeRegions([]*sim.Region{r}))
		l, err := Lower(m, r)
		if err != nil {
			t.Fatal(err)
		}
		g := NewGoal(l)
		if !g.Result(g.Plain).Fits {
			t.Skip()
		}
		result, _ := Exact(context.Background(), l, Options{})
		if verdict, err := Check(m, r, result.Schedule); err != nil || !verdict.Fits || !result.Optimal() {
			t.Fatalf("%+v: %+v, %v", result, verdict, err)
		}
		for ii := int32(1); ii <= result.II; ii++ {
			found, exists := bruteForce(m, r, l, ii)
			if exists != (ii == result.II) {
				t.Fatalf("exact found %+v, and brute force at %d: %v, %+v", result, ii, exists, found)
			}
			if ii < g.Bounds.Recurrence {
				continue
			}
			s := &search{Goal: g, best: g.Plain, budget: newBudget(context.Background(), Options{})}
			p := &prover{ii: ii, registers: true, credit: 1 << 40}
			if status := s.decide(p); (status == sat.Satisfiable) != exists {
				t.Fatalf("at %d the solver says %v, and brute force %v", ii, status, exists)
			}
			if exists {
				solved := p.formula.schedule()
				solved.normalise()
				if verdict, err := Check(m, r, solved); err != nil || !verdict.Fits {
					t.Fatalf("the solver's %+v: %+v, %v", solved, verdict, err)
				}
			}
		}
	})
}
