package verify

import (
	"math"
	"math/rand/v2"
)

// An edge is one outcome of a branch: twice the branch's number, plus 1 if it is taken.

// graph is a program's branches, and how often each edge has been taken.
type graph struct {
	next     []int   // by edge: the branch that follows, or one of the two below
	previous [][]int // by branch, and last for the exit: the branches that lead straight to it
	visits   []int
	attempts []int // by edge: the runs that were made to reach it
}

func (g *graph) exit() int    { return len(g.next) / 2 }
func (g *graph) deadEnd() int { return len(g.next)/2 + 1 }

func newGraph(p *program) *graph {
	edges := 2 * len(p.branches)
	g := &graph{
		next: make([]int, edges), previous: make([][]int, edges/2+2), visits: make([]int, edges),
		attempts: make([]int, edges),
	}
	for branch, at := range p.branches {
		for taken, start := range [2]int{at + 1, int(p.ops[at].k)} {
			next := g.branchAfter(p, start)
			g.next[2*branch+taken], g.previous[next] = next, append(g.previous[next], branch)
		}
	}
	return g
}

func (g *graph) branchAfter(p *program, at int) int {
	for range p.ops {
		switch o := &p.ops[at]; o.primitive {
		case opBranch:
			return int(o.b)
		case opLeave:
			return g.exit()
		case opStop:
			return g.deadEnd()
		case opJump:
			at = int(o.k)
		default:
			at++
		}
	}
	return g.deadEnd()
}

const far = math.MaxInt32

// distances returns, for each branch, how many others lie between it and a goal.
// It goes no further from the goal than one branch is, unless that is -1.
func (g *graph) distances(goal, from int, into []int) []int {
	into = into[:0]
	for range g.previous {
		into = append(into, far)
	}
	into[goal] = 0
	for queue := []int{goal}; len(queue) > 0 && (from < 0 || into[from] == far); queue = queue[1:] {
		for _, branch := range g.previous[queue[0]] {
			if into[branch] == far {
				into[branch], queue = into[queue[0]]+1, append(queue, branch)
			}
		}
	}
	return into
}

// untried returns the nearest edge after a branch that no run has taken or headed for, or -1.
func (g *graph) untried(from int) int {
	seen := make([]bool, len(g.previous))
	for queue := []int{from}; len(queue) > 0; queue = queue[1:] {
		for _, edge := range [2]int{2 * queue[0], 2*queue[0] + 1} {
			if g.visits[edge]+g.attempts[edge] == 0 {
				return edge
			}
			if next := g.next[edge]; next < g.exit() && !seen[next] {
				seen[next], queue = true, append(queue, next)
			}
		}
	}
	return -1
}

// decision says whether a condition holds on the current path. Its lowest bit is the answer for the condition
// whose lowest bit is 0, and the rest name that condition.
type decision = uint64

// detour is a path that starts as an earlier one did, and then decides one condition the other way.
type detour struct {
	prefix  []decision
	changed decision
	version *graph
	edge    int
}

// oracle decides conditions. It is free to choose when it first meets one, and steers the original by that.
type oracle struct {
	versions [2]*graph // of the original and the rewritten code
	random   *rand.Rand

	decisions []decision
	steps     []int          // by decision: when the original first asked for it
	index     map[uint64]int // of each condition's decision
	detours   []detour

	goal           int          // an edge of the original to head for, or -1
	seeking        bool         // whether some other edge may be worth heading for after that
	obstacles      map[int]bool // the decisions that have turned the path away from the goal
	toGoal, toExit []int
	patience       int     // how many more choices are made at random, before the shortest way is taken
	lingering      float64 // the chance of choosing the edge that is further from the exit
	lastFreeStep   int     // past which the shortest way is taken too
}

func newOracle(original, rewritten *program) *oracle {
	o := &oracle{
		versions: [2]*graph{newGraph(original), newGraph(rewritten)}, random: rand.New(rand.NewPCG(1, 2)),
		index: map[uint64]int{}, obstacles: map[int]bool{},
	}
	o.toExit = o.versions[0].distances(o.versions[0].exit(), -1, nil)
	return o
}

// begin starts a path with some decisions made, which heads for an edge unless that is -1.
func (o *oracle) begin(made []decision, goal int) {
	clear(o.index)
	clear(o.obstacles)
	o.decisions, o.steps = nil, o.steps[:0] // detours keep the old ones
	o.settle(never)
	for _, d := range made {
		if _, known := o.index[d>>1]; !known {
			o.settle(d)
		}
	}
	o.goal, o.lingering = goal, [...]float64{0.5, 0.65, 0.8, 0.9}[o.random.IntN(4)]
	o.seeking, o.patience = true, o.somePatience()
	if goal >= 0 {
		o.toGoal = o.versions[0].distances(goal/2, -1, o.toGoal)
	}
}

// somePatience is mostly little, since paths that wander are long, and now and then enough for the whole function.
func (o *oracle) somePatience() int {
	if o.random.IntN(8) == 0 {
		return o.random.IntN(32 + len(o.toExit))
	}
	return 4 + o.random.IntN(28)
}

func (o *oracle) settle(d decision) int {
	o.index[d>>1], o.decisions, o.steps = len(o.decisions), append(o.decisions, d), append(o.steps, -1)
	return len(o.decisions) - 1
}

// decide answers the original.
func (o *oracle) decide(m *machine, branch int, condition uint64) bool {
	at, known := o.index[condition>>1]
	if !known {
		at = o.settle(condition ^ uint64(o.choose(branch, m.steps)))
	}
	if o.steps[at] < 0 {
		o.steps[at] = m.steps
	}
	taken := o.take(o.versions[0], branch, condition, at, known)
	switch {
	case o.goal < 0:
	case o.goal/2 == branch:
		o.goal, o.patience = -1, o.somePatience()
	case known:
		o.noteObstacle(2*branch+int((o.decisions[at]^condition)&1), at)
	}
	return taken
}

// noteObstacle takes an edge that a decision has forced. If that bars the way to the goal, the path gives the goal
// up, and a detour will undo the decision.
func (o *oracle) noteObstacle(edge, at int) {
	g := o.versions[0]
	if at == 0 || o.toGoal[g.next[edge]] <= o.toGoal[g.next[edge^1]] {
		return
	}
	// Once may be a loop that runs as it did before.
	if !o.obstacles[at] {
		o.obstacles[at] = true
		if o.toGoal[g.next[edge]] != far {
			return
		}
	}
	if g.visits[o.goal] == 0 {
		o.detours = append(o.detours, detour{o.decisions[:at:at], o.decisions[at] ^ 1, g, o.goal})
	}
	o.goal = -1
}

// follow answers the rewritten code, and tells when the original first asked the same.
func (o *oracle) follow(branch int, condition uint64) (holds bool, step int) {
	at, known := o.index[condition>>1]
	if !known {
		at = o.settle(condition ^ o.random.Uint64()&1)
	}
	return o.take(o.versions[1], branch, condition, at, true), o.steps[at]
}

// maxAttempts is how many runs are spent on an edge that none has taken.
const maxAttempts = 4

// take counts an edge. If the oracle had no choice, and the other edge has never been taken, it plans a detour there.
func (o *oracle) take(g *graph, branch int, condition uint64, at int, forced bool) bool {
	edge := 2*branch + int((o.decisions[at]^condition)&1)
	g.visits[edge]++
	if other := edge ^ 1; forced && at > 0 && g.visits[other] == 0 && g.attempts[other] < maxAttempts &&
		isPowerOfTwo(g.visits[edge]) {
		o.detours = append(o.detours, detour{o.decisions[:at:at], o.decisions[at] ^ 1, g, other})
	}
	return edge&1 == 1
}

func isPowerOfTwo(n int) bool { return n&(n-1) == 0 }

// choose returns 1 to take a branch of the original, and 0 not to.
func (o *oracle) choose(branch, step int) int {
	g := o.versions[0]
	if o.goal >= 0 && (o.toGoal[branch] == far || step > 4*o.lastFreeStep) {
		o.goal = -1
	}
	if o.goal < 0 && o.seeking && step < o.lastFreeStep {
		if o.goal = g.untried(branch); o.goal >= 0 {
			g.attempts[o.goal]++
			clear(o.obstacles)
			o.toGoal = g.distances(o.goal/2, branch, o.toGoal)
		}
		o.seeking = o.goal >= 0
	}
	if o.goal >= 0 && o.goal/2 == branch {
		return o.goal & 1
	}
	distances := o.toExit
	if o.goal >= 0 {
		distances = o.toGoal
	}
	away := [2]int{distances[g.next[2*branch]], distances[g.next[2*branch+1]]}
	nearer := 0
	if away[1] < away[0] {
		nearer = 1
	}
	o.patience--
	switch isFresh := [2]bool{g.visits[2*branch] == 0, g.visits[2*branch+1] == 0}; {
	case away[1-nearer] == far && away[nearer] != far && (o.goal >= 0 || !isFresh[1-nearer] && o.random.IntN(16) > 0):
		return nearer
	case isFresh[0] != isFresh[1] && step < o.lastFreeStep:
		if isFresh[0] {
			return 0
		}
		return 1
	case away[1-nearer]-away[nearer] == 0:
		return o.random.IntN(2)
	case o.patience < 0 || step >= o.lastFreeStep:
		if o.random.IntN(8) > 0 { // the shortest way may be barred by an earlier decision
			return nearer
		}
		return 1 - nearer
	case o.random.Float64() < o.lingering:
		return 1 - nearer
	}
	return nearer
}
