// Package sat is a clause-learning satisfiability solver with weighted at-most constraints,
// which it propagates by counting and explains only when a conflict asks.
// It is deterministic, and can be stopped after any amount of work and resumed.
package sat

import "slotwise/internal/bucket"

// Lit is a variable or its negation.
type Lit int32

// The constants may stand wherever a literal can.
const (
	True  Lit = 0
	False Lit = 1
)

// Not negates a literal.
func (l Lit) Not() Lit { return l ^ 1 }

func (l Lit) variable() int32 { return int32(l >> 1) }

// Term is a literal that weighs something when it is true.
type Term struct {
	Lit    Lit
	Weight int32
}

// Status is what a search has established.
type Status int

// The outcomes of Solve.
const (
	Unknown Status = iota
	Satisfiable
	Unsatisfiable
)

// Solver holds one problem. Add every constraint before the first Solve.
type Solver struct {
	// Work counts the steps taken, each of a few nanoseconds.
	Work int64

	value []int8 // by literal: 1 if true, -1 if false
	vars  []variable
	trail []Lit
	head  int     // the trail before here has been propagated
	marks []level // one for each decision

	implied  index[Lit] // by literal: those that it implies
	counted  index[share]
	atMosts  []atMost
	terms    []Term
	arena    []Lit // clauses: a header, then the literals, of which the first two are watched
	watches  [][]watch
	learnts  []int32
	started  bool
	failed   bool
	conflict []Lit

	brancher
	analyser
	conflicts, restarts, nextRestart, nextReduce int
}

type variable struct {
	level, position int32
	reason          reason
}

type level struct{ trail, preferred int32 }

// A reason is a kind in the low two bits, under a literal or an index.
type reason int32

const (
	decided reason = iota
	byImplication
	byClause
	byAtMost
)

type atMost struct{ slack, heaviest, start, end int32 }

type share struct{ atMost, weight int32 }

type watch struct {
	clause  int32
	blocker Lit // another of the clause's literals: if it is true, the clause needs no look
}

// Offsets within a clause.
const (
	sizeWord = iota
	glueWord // how many decision levels it spanned when learnt
	headerWords
)

// New returns a solver with no constraints.
func New() *Solver {
	s := &Solver{}
	s.NewLits(1)
	s.assign(True, decided)
	return s
}

// NewLits makes count variables and returns the first. Nth finds the others.
func (s *Solver) NewLits(count int) Lit {
	first := Lit(len(s.value))
	s.value = append(s.value, make([]int8, 2*count)...)
	s.vars = append(s.vars, make([]variable, count)...)
	return first
}

// Nth returns the literal made n places after this one.
func (l Lit) Nth(n int32) Lit { return l + Lit(2*n) }

// IsTrue reads a literal in the solution, after Solve has found one.
func (s *Solver) IsTrue(l Lit) bool { return s.value[l] > 0 }

// Imply requires that a implies b.
func (s *Solver) Imply(a, b Lit) {
	if a != False && b != True {
		s.implied.add(a, b)
		s.implied.add(b.Not(), a.Not())
	}
}

// Clause requires one of some distinct literals to be true.
func (s *Solver) Clause(lits ...Lit) {
	start := len(s.arena)
	s.arena = append(s.arena, 0, 0)
	for _, l := range lits {
		if l == True {
			s.arena = s.arena[:start]
			return
		}
		if l != False {
			s.arena = append(s.arena, l)
		}
	}
	size := len(s.arena) - start - headerWords
	s.arena[start+sizeWord] = Lit(size)
	if size <= 2 {
		pair := [2]Lit{False, False}
		copy(pair[:], s.arena[start+headerWords:])
		s.arena = s.arena[:start]
		s.Imply(pair[0].Not(), pair[1])
	}
}

// AtMost requires the true terms, of distinct variables, to weigh no more than limit.
func (s *Solver) AtMost(terms []Term, limit int32) {
	c := atMost{slack: limit, start: int32(len(s.terms))}
	var total int64
	for _, term := range terms {
		if term.Lit == True {
			c.slack -= term.Weight
		} else if term.Lit != False {
			s.terms = append(s.terms, term)
			total += int64(term.Weight)
			c.heaviest = max(c.heaviest, term.Weight)
		}
	}
	s.failed = s.failed || c.slack < 0
	if total <= int64(c.slack) {
		s.terms = s.terms[:c.start]
		return
	}
	c.end = int32(len(s.terms))
	for _, term := range s.terms[c.start:] {
		s.counted.add(term.Lit, share{int32(len(s.atMosts)), term.Weight})
		if term.Weight > c.slack {
			s.Imply(True, term.Lit.Not())
		}
	}
	s.atMosts = append(s.atMosts, c)
}

// Prefer adds a literal to those that the search tries, in order, where conflicts give it no lead.
// Once they are all assigned, propagation must have settled every other variable.
func (s *Solver) Prefer(l Lit) { s.preferred = append(s.preferred, l) }

func (s *Solver) start() {
	s.started = true
	s.Work += int64(4 * (len(s.implied.added) + len(s.counted.added) + len(s.arena)))
	s.implied.build(len(s.value))
	s.counted.build(len(s.value))
	s.watches = make([][]watch, len(s.value))
	s.rewatch()
	s.initBrancher(len(s.vars))
	s.seen = make([]mark, len(s.vars))
	s.nextReduce = firstReduce
}

// Solve searches until it knows the answer, or has done about this much more work.
func (s *Solver) Solve(work int64) Status {
	if !s.started {
		s.start()
	}
	for limit := s.Work + work; !s.failed; {
		switch {
		case !s.propagate():
			s.resolve()
		case s.Work >= limit:
			return Unknown
		case s.conflicts >= s.nextRestart:
			s.restart()
		case !s.decide():
			return Satisfiable
		}
	}
	return Unsatisfiable
}

func (s *Solver) assign(l Lit, why reason) {
	s.value[l], s.value[l.Not()] = 1, -1
	s.vars[l.variable()] = variable{level: int32(len(s.marks)), position: int32(len(s.trail)), reason: why}
	s.trail = append(s.trail, l)
}

// backtrack undoes every decision after the first depth.
func (s *Solver) backtrack(depth int32) {
	if int(depth) >= len(s.marks) {
		return
	}
	to := s.marks[depth]
	for i := len(s.trail) - 1; i >= int(to.trail); i-- {
		l := s.trail[i]
		if i < s.head {
			for _, share := range s.counted.of(l) {
				s.atMosts[share.atMost].slack += share.weight
			}
		}
		s.value[l], s.value[l.Not()] = 0, 0
		s.unassigned(l)
	}
	s.trail, s.marks, s.head, s.nextPreferred = s.trail[:to.trail], s.marks[:depth], int(to.trail), to.preferred
}

// index gathers items by literal, and then holds them end to end.
type index[T any] struct {
	added []keyed[T]
	ends  bucket.Index
	items []T
}

type keyed[T any] struct {
	key  Lit
	item T
}

func (x *index[T]) add(key Lit, item T) { x.added = append(x.added, keyed[T]{key, item}) }

func (x *index[T]) build(keys int) {
	x.ends, x.items = x.ends.Reset(keys), make([]T, len(x.added))
	for _, each := range x.added {
		x.ends.Count(int32(each.key))
	}
	x.ends.Sum()
	for _, each := range x.added {
		x.items[x.ends.Place(int32(each.key))] = each.item
	}
	x.added = nil
}

func (x *index[T]) of(key Lit) []T { return x.items[x.ends[key]:x.ends[key+1]] }
