package verify

import "slices"

// The work spent on a function, in steps for each of its ops. No count depends on time.
const (
	usualSteps = 60  // over all paths, even if every edge has been taken before that
	mostSteps  = 800 // likewise, while some edge has not
	pathSteps  = 24  // on one path, which is cut short there
	leastOps   = 400 // a shorter function gets the work of one this long
)

// maxRepeats is how many paths in a row may be old ones before it is taken that there are no others.
const maxRepeats = 40

// maxPeeled is the most iterations that are expected to move out of a hardware loop with a constant count.
const maxPeeled = 16

// explorer runs both versions of a function along many paths.
type explorer struct {
	original, rewritten machine
	replay
}

func newExplorer(facts *analysis, original, rewritten *program) *explorer {
	convention, exact := newConvention(facts.module, facts.function), exactCounts(original, rewritten)
	e := &explorer{
		original:  machine{program: original, convention: convention, exactCounts: exact},
		rewritten: machine{program: rewritten, convention: convention, exactCounts: exact},
	}
	t := &trace{
		oracle: newOracle(original, rewritten), safety: newSafety(facts), aliasing: facts, sites: map[span]*site{},
	}
	e.replay = replay{trace: t, original: &e.original}
	return e
}

// exactCounts returns the values of a loop counter at which the oracle may not end a loop. It ends long ones early, to
// keep paths short. But a pipelined loop counts from a lower constant, and makes its first iterations without a test.
func exactCounts(original, rewritten *program) map[uint64]bool {
	exact := map[uint64]bool{}
	counts := slices.Sorted(slices.Values(original.tripCounts))
	lowered := slices.Sorted(slices.Values(rewritten.tripCounts))
	for i, count := range counts {
		// However the loops pair up, the counts that were skipped are those between the two lists in order.
		lowest := count - maxPeeled
		if len(counts) == len(lowered) {
			lowest = max(lowest, lowered[i])
		}
		for value := count; value > lowest; value-- {
			exact[uint64(value)] = true
		}
	}
	return exact
}

func (e *explorer) explore() (Coverage, error) {
	size := max(len(e.original.ops), leastOps)
	e.lastFreeStep = 2 * size
	seen := map[uint64]bool{}
	for steps, repeats := 0, 0; steps < mostSteps*size; steps += e.original.steps + len(e.original.initial)/8 {
		if isNeeded := e.plan(); !isNeeded && (steps > usualSteps*size || repeats >= maxRepeats) {
			break
		}
		e.reset()
		e.original.run(e.trace, pathSteps*size)
		if err := e.check(&e.rewritten); err != nil {
			return e.coverage(len(seen)), err
		}
		path := uint64(0)
		for _, d := range e.decisions {
			path = mix(path, d)
		}
		if repeats++; !seen[path] {
			seen[path], repeats = true, 0
		}
		if len(e.original.branches)+len(e.rewritten.branches) == 0 {
			break
		}
	}
	return e.coverage(len(seen)), e.judge(e.rewritten.program)
}

// plan sets up the next path, and reports whether it is for an edge that none has taken.
func (e *explorer) plan() bool {
	g, goal := e.versions[0], -1
	for edge, visits := range g.visits {
		if visits == 0 && g.attempts[edge] == 0 {
			g.attempts[edge]++
			e.begin(nil, edge)
			return true
		}
	}
	for len(e.detours) > 0 {
		d := e.detours[0]
		if e.detours = e.detours[1:]; d.version.visits[d.edge] == 0 && d.version.attempts[d.edge] < maxAttempts {
			d.version.attempts[d.edge]++
			if d.version == g {
				goal = d.edge
			}
			e.begin(append(d.prefix, d.changed), goal)
			return true
		}
	}
	for edge, visits := range g.visits {
		if visits == 0 && g.attempts[edge] < maxAttempts {
			g.attempts[edge]++
			e.begin(nil, edge)
			return true
		}
		if visits > 0 && (goal < 0 || visits+g.attempts[edge] < g.visits[goal]+g.attempts[goal]) {
			goal = edge
		}
	}
	if e.random.IntN(3) > 0 { // a path with no goal meets each edge in any iteration, and not in the first
		goal = -1
	} else if goal >= 0 {
		g.attempts[goal]++
	}
	e.begin(nil, goal)
	return false
}

func (e *explorer) coverage(paths int) Coverage {
	c := Coverage{Paths: paths}
	for _, visits := range slices.Concat(e.versions[0].visits, e.versions[1].visits) {
		if c.Edges++; visits > 0 {
			c.Reached++
		}
	}
	return c
}
