package motion

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"slotwise/sim"
)

// checkRuns is the fewest paths that Check follows.
const checkRuns = 6

// Check interprets a function before and after scheduling, along paths that together take every edge.
// Both must give the same values and memory, and the result must not risk a trap that the source does not.
// It shares no logic with the search. The function must be one that Lower accepts.
func Check(m *sim.Machine, f *Function, r *Result) error {
	in, err := newInterpreter(m, f)
	if err != nil {
		return err
	}
	after, err := in.load(r)
	paths := newPathFinder(in.succs)
	for seed := uint64(0); err == nil && (seed < checkRuns || paths.untaken > 0); seed++ {
		err = in.compare(paths.next(rand.New(rand.NewPCG(seed, 0))), after, seed)
	}
	if err != nil {
		return f.Errorf("illegal code motion: %v", err)
	}
	return nil
}

// load makes a result ready to run.
func (in *interpreter) load(r *Result) (*listing, error) {
	count := len(in.f.Blocks)
	if len(r.Blocks) < count {
		return nil, fmt.Errorf("%d blocks in place of %d", len(r.Blocks), count)
	}
	for b, block := range r.Blocks {
		for _, op := range block.Ops {
			if node := &in.ops[op.Op]; node.Motion == sim.Fixed && int(node.Block) != b {
				return nil, fmt.Errorf("op %d is fixed, and has left its block", op.Op)
			}
		}
	}
	return newListing(r.Blocks, in.source), nil
}

func (in *interpreter) compare(path []int, result *listing, seed uint64) error {
	before, err := in.run(path, in.source, seed)
	if err != nil {
		return err
	}
	after, err := in.run(path, result, seed)
	switch {
	case err != nil:
		return err
	case before.seen != after.seen:
		return errors.New("a branch, a call or the return sees another value")
	case !maps.EqualFunc(before.memory, after.memory, func(a, b *object) bool { return a.state() == b.state() }):
		return errors.New("memory differs at the end")
	}
	byOp := func(a, b event) int { return cmp.Compare(a.op, b.op) }
	for _, event := range slices.SortedFunc(maps.Keys(after.events), byOp) {
		node := &in.ops[event.op]
		if before.events[event] == 0 && (node.Motion != sim.Traps || !before.valid[event.place].covers(node.Access)) {
			return fmt.Errorf("op %d (%s) runs where it would not have", event.op, node.Motion)
		}
	}
	for event, count := range before.events {
		if in.ops[event.op].Motion != sim.Traps && after.events[event] != count {
			return errors.New("an op with an effect runs more or less often")
		}
	}
	return nil
}

// pathFinder draws paths from the first block to a return, by way of edges that none has taken yet.
type pathFinder struct {
	succs, preds [][]int
	taken        []int // by block: how many of its edges, from the first
	untaken      int
	toReturn     []int // by block: the next on a shortest path to a return, or None
}

func newPathFinder(succs [][]int) *pathFinder {
	p := &pathFinder{succs: succs, preds: make([][]int, len(succs)), taken: make([]int, len(succs))}
	for b := range succs {
		for _, to := range succs[b] {
			p.preds[to], p.untaken = append(p.preds[to], b), p.untaken+1
		}
	}
	p.toReturn = p.toward(func(b int) bool { return len(succs[b]) == 0 })
	return p
}

// toward returns each block's successor on a shortest path to a goal, or None.
func (p *pathFinder) toward(isGoal func(b int) bool) []int {
	next := slices.Repeat([]int{sim.None}, len(p.succs))
	var queue []int
	for b := range next {
		if isGoal(b) {
			queue = append(queue, b)
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, from := range p.preds[queue[0]] {
			if next[from] == sim.None && !isGoal(from) {
				next[from], queue = queue[0], append(queue, from)
			}
		}
	}
	return next
}

// next takes every untaken edge that it can find its way to, and a few steps at random.
func (p *pathFinder) next(random *rand.Rand) (path []int) {
	hasUntaken := func(b int) bool { return p.taken[b] < len(p.succs[b]) }
	toUntaken, wander := p.toward(hasUntaken), 24+len(p.succs)/4
	for b := 0; b != sim.None; {
		path = append(path, b)
		switch {
		case hasUntaken(b):
			p.taken[b], p.untaken, b = p.taken[b]+1, p.untaken-1, p.succs[b][p.taken[b]]
		case toUntaken[b] != sim.None: // once only, since that edge may have been taken by now
			b, toUntaken[b] = toUntaken[b], sim.None
		case wander > 0 && len(p.succs[b]) > 0:
			b, wander = p.succs[b][random.IntN(len(p.succs[b]))], wander-1
		default:
			b = p.toReturn[b]
		}
	}
	return path
}
