package sat

import (
	"cmp"
	"slices"
)

type mark uint8

const (
	unseen    mark = iota
	inClause       // in the clause being learnt, or implied by it
	essential      // known not to be implied by it
)

// analyser is the scratch space of conflict analysis.
type analyser struct {
	seen    []mark
	touched []int32
	learnt  []Lit
	stack   []Lit
	levels  []int // by decision level: the last conflict whose clause had a literal there
}

// causes appends the true literals that forced a true one.
func (s *Solver) causes(lits []Lit, l Lit) []Lit {
	v := s.vars[l.variable()]
	switch at := int32(v.reason >> 2); v.reason & 3 {
	case byImplication:
		return append(lits, Lit(at))
	case byClause:
		return appendNegated(lits, s.clause(at)[1:])
	default:
		return s.trueTerms(lits, &s.atMosts[at], v.position)
	}
}

func (s *Solver) mark(v int32, m mark) {
	s.seen[v] = m
	s.touched = append(s.touched, v)
}

// resolve learns the first-UIP clause of the conflict, and backtracks to where it forces its first literal.
func (s *Solver) resolve() {
	depth := int32(len(s.marks))
	s.failed = depth == 0
	if s.failed {
		return
	}
	s.conflicts++
	s.learnt = append(s.learnt[:0], False)
	for open, next := 0, len(s.trail)-1; ; next-- {
		s.Work += int64(6 * len(s.conflict))
		for _, l := range s.conflict {
			v := l.variable()
			if s.seen[v] != unseen || s.vars[v].level == 0 {
				continue
			}
			s.mark(v, inClause)
			s.bump(v)
			if s.vars[v].level == depth {
				open++
			} else {
				s.learnt = append(s.learnt, l.Not())
			}
		}
		for s.seen[s.trail[next].variable()] == unseen {
			next--
		}
		open--
		if open == 0 {
			s.learnt[0] = s.trail[next].Not()
			break
		}
		s.conflict = s.causes(s.conflict[:0], s.trail[next])
	}
	s.decay()
	s.assertLearnt(s.minimise())
}

// minimise drops the literals that the rest of the clause implies, and returns how many levels it spans.
func (s *Solver) minimise() (glue int) {
	s.levels = append(s.levels, make([]int, max(0, len(s.marks)+1-len(s.levels)))...)
	for _, l := range s.learnt {
		if level := s.vars[l.variable()].level; s.levels[level] != s.conflicts {
			s.levels[level] = s.conflicts
			glue++
		}
	}
	s.learnt = s.learnt[:1+len(slices.DeleteFunc(s.learnt[1:], func(l Lit) bool { return s.redundant(l.Not(), 0) }))]
	for _, v := range s.touched {
		s.seen[v] = unseen
	}
	s.touched = s.touched[:0]
	return glue
}

// redundant reports whether the marked literals imply a true one through its causes.
func (s *Solver) redundant(l Lit, depth int) bool {
	const maxDepth = 100
	if v := s.vars[l.variable()]; v.reason == decided || s.levels[v.level] != s.conflicts || depth > maxDepth {
		return false
	}
	start := len(s.stack)
	s.stack = s.causes(s.stack, l)
	implied := true
	for i, end := start, len(s.stack); i < end && implied; i++ {
		s.Work += 3
		cause := s.stack[i]
		v := cause.variable()
		if s.vars[v].level == 0 {
			continue
		}
		if s.seen[v] == unseen {
			if s.redundant(cause, depth+1) {
				s.mark(v, inClause)
			} else {
				s.mark(v, essential)
			}
		}
		implied = s.seen[v] == inClause
	}
	s.stack = s.stack[:start]
	return implied
}

func (s *Solver) assertLearnt(glue int) {
	lits := s.learnt
	if len(lits) == 1 {
		s.backtrack(0)
		s.assign(lits[0], decided)
		return
	}
	for i := 2; i < len(lits); i++ {
		if s.vars[lits[i].variable()].level > s.vars[lits[1].variable()].level {
			lits[1], lits[i] = lits[i], lits[1]
		}
	}
	s.backtrack(s.vars[lits[1].variable()].level)
	at := int32(len(s.arena))
	s.arena = append(append(s.arena, Lit(len(lits)), Lit(glue)), lits...)
	s.learnts = append(s.learnts, at)
	s.watch(at)
	s.assign(lits[0], reason(at<<2)|byClause)
}

const (
	restartUnit = 64   // conflicts, times the Luby sequence
	firstReduce = 3000 // learnt clauses
	reduceStep  = 300
)

func (s *Solver) restart() {
	s.backtrack(0)
	s.restarts++
	s.nextRestart = s.conflicts + restartUnit*luby(s.restarts)
	if len(s.learnts) >= s.nextReduce {
		s.reduce()
		s.nextReduce += reduceStep
	}
}

// luby returns the nth of 1 1 2 1 1 2 4 ...
func luby(n int) int {
	for size := 1; ; size *= 2 {
		if n == 2*size-1 {
			return size
		}
		if n < 2*size-1 {
			return luby(n - size + 1)
		}
	}
}

// reduce forgets the half of the learnt clauses that span the most levels.
// It runs with no decisions made, when no reason will be read again.
func (s *Solver) reduce() {
	end := s.learnts[0]
	slices.SortFunc(s.learnts, func(a, b int32) int {
		return cmp.Or(cmp.Compare(s.arena[a+glueWord], s.arena[b+glueWord]), cmp.Compare(b, a))
	})
	s.learnts = s.learnts[:len(s.learnts)/2]
	slices.Sort(s.learnts)
	for i, at := range s.learnts {
		s.learnts[i] = end
		end += int32(copy(s.arena[end:], s.arena[at:at+headerWords+int32(s.arena[at+sizeWord])]))
	}
	s.arena = s.arena[:end]
	s.rewatch()
	s.Work += int64(len(s.arena))
}
