package sat

import (
	"testing"

	"pgregory.net/rapid"

	_ "slotwise/internal/simtest" // seeds rapid
)

type constraint struct {
	terms []Term
	limit int32
}

func (c constraint) holds(isTrue func(Lit) bool) bool {
	var sum int32
	for _, term := range c.terms {
		if isTrue(term.Lit) {
			sum += term.Weight
		}
	}
	return sum <= c.limit
}

func TestAgreesWithTruthTables(t *testing.T) {
	const vars = 9
	rapid.Check(t, func(t *rapid.T) {
		s := New()
		first := s.NewLits(vars)
		for v := range int32(vars) {
			s.Prefer(first.Nth(v))
		}
		constraints := make([]constraint, rapid.IntRange(5, 30).Draw(t, "count"))
		for i := range constraints {
			c, isClause := &constraints[i], rapid.Bool().Draw(t, "clause")
			var negated []Lit
			for _, v := range rapid.SliceOfNDistinct(rapid.Int32Range(0, vars), 2, 5, rapid.ID).Draw(t, "vars") {
				term := Term{True.Nth(v) ^ Lit(rapid.IntRange(0, 1).Draw(t, "sign")), 1}
				if !isClause {
					term.Weight = rapid.Int32Range(1, 3).Draw(t, "weight")
				}
				c.terms, c.limit, negated = append(c.terms, term), c.limit+term.Weight, append(negated, term.Lit.Not())
			}
			if c.limit--; isClause {
				s.Clause(negated...)
			} else {
				c.limit -= rapid.Int32Range(0, 2).Draw(t, "tighter")
				s.AtMost(c.terms, c.limit)
			}
		}
		satisfies := func(isTrue func(Lit) bool) bool {
			for _, c := range constraints {
				if !c.holds(isTrue) {
					return false
				}
			}
			return true
		}
		want := Unsatisfiable
		for row := range 1 << vars {
			if satisfies(func(l Lit) bool { return (row<<1>>l.variable())&1 == int(l&1) }) {
				want = Satisfiable
			}
		}
		if got := s.Solve(1 << 40); got != want || got == Satisfiable && !satisfies(s.IsTrue) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

// Nine pigeons take enough conflicts to restart, forget clauses and resume many times.
func TestPigeonsOutnumberHoles(t *testing.T) {
	const holes = 8
	for pigeons, want := range map[int32]Status{holes: Satisfiable, holes + 1: Unsatisfiable} {
		s := New()
		inHole := make([][]Term, holes)
		for range pigeons {
			var choices []Lit
			for hole := range inHole {
				l := s.NewLits(1)
				s.Prefer(l)
				choices, inHole[hole] = append(choices, l), append(inHole[hole], Term{l, 1})
			}
			s.Clause(choices...)
		}
		for _, terms := range inHole {
			s.AtMost(terms, 1)
		}
		got := Unknown
		for got == Unknown {
			got = s.Solve(10_000)
		}
		if got != want || want == Unsatisfiable && s.nextReduce == firstReduce {
			t.Errorf("%d pigeons: got %v after %d conflicts", pigeons, got, s.conflicts)
		}
	}
}
