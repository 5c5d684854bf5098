package sat

// propagate assigns all that the trail implies. On a conflict it returns
// false, and leaves in s.conflict true literals that cannot all hold.
func (s *Solver) propagate() bool {
	for s.head < len(s.trail) {
		l := s.trail[s.head]
		s.head++
		// Counting comes first and always finishes, since backtrack undoes it for all before head.
		if !s.count(l) || !s.follow(l) || !s.visit(l.Not()) {
			return false
		}
	}
	return true
}

func (s *Solver) count(l Lit) bool {
	shares, ok := s.counted.of(l), true
	s.Work += int64(4 + len(shares))
	for _, share := range shares {
		c := &s.atMosts[share.atMost]
		c.slack -= share.weight
		if c.slack >= c.heaviest || !ok {
			continue
		}
		if c.slack < 0 {
			s.conflict = s.trueTerms(s.conflict[:0], c, int32(s.head))
			ok = false
			continue
		}
		s.Work += int64(c.end-c.start) / 4
		for _, term := range s.terms[c.start:c.end] {
			if s.value[term.Lit] == 0 && term.Weight > c.slack {
				s.assign(term.Lit.Not(), reason(share.atMost<<2)|byAtMost)
			}
		}
	}
	return ok
}

// trueTerms appends the terms of c that were true before a place on the trail.
func (s *Solver) trueTerms(lits []Lit, c *atMost, before int32) []Lit {
	s.Work += int64(c.end-c.start) / 2
	for _, term := range s.terms[c.start:c.end] {
		if s.value[term.Lit] > 0 && s.vars[term.Lit.variable()].position < before {
			lits = append(lits, term.Lit)
		}
	}
	return lits
}

func (s *Solver) follow(l Lit) bool {
	for _, next := range s.implied.of(l) {
		if s.value[next] == 0 {
			s.assign(next, reason(l<<2)|byImplication)
		} else if s.value[next] < 0 {
			s.conflict = append(s.conflict[:0], l, next.Not())
			return false
		}
	}
	return true
}

func (s *Solver) clause(at int32) []Lit {
	return s.arena[at+headerWords : at+headerWords+int32(s.arena[at+sizeWord])]
}

// visit finds another literal to watch in each clause that watches a false one.
func (s *Solver) visit(falsified Lit) bool {
	watches, kept := s.watches[falsified], 0
	s.Work += int64(2 * len(watches))
next:
	for i, w := range watches {
		if s.value[w.blocker] <= 0 {
			lits := s.clause(w.clause)
			other := lits[0] ^ lits[1] ^ falsified
			w.blocker = other
			if s.value[other] <= 0 {
				lits[0], lits[1] = other, falsified
				for k := 2; k < len(lits); k++ {
					if l := lits[k]; s.value[l] >= 0 {
						lits[1], lits[k] = l, falsified
						s.watches[l] = append(s.watches[l], w)
						continue next
					}
				}
				if s.value[other] < 0 {
					s.watches[falsified] = append(watches[:kept], watches[i:]...)
					s.conflict = appendNegated(s.conflict[:0], lits)
					return false
				}
				s.assign(other, reason(w.clause<<2)|byClause)
			}
		}
		watches[kept] = w
		kept++
	}
	s.watches[falsified] = watches[:kept]
	return true
}

func appendNegated(to, lits []Lit) []Lit {
	for _, l := range lits {
		to = append(to, l.Not())
	}
	return to
}

func (s *Solver) watch(at int32) {
	lits := s.clause(at)
	s.watches[lits[0]] = append(s.watches[lits[0]], watch{at, lits[1]})
	s.watches[lits[1]] = append(s.watches[lits[1]], watch{at, lits[0]})
}

func (s *Solver) rewatch() {
	for l := range s.watches {
		s.watches[l] = s.watches[l][:0]
	}
	for at := int32(0); int(at) < len(s.arena); at += headerWords + int32(s.arena[at+sizeWord]) {
		s.watch(at)
	}
}
