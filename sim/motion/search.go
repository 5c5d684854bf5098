package motion

import (
	"cmp"
	"context"
	"slices"

	"slotwise/sim"
)

// Bounds that keep a search's time linear in the function's size.
const (
	maxBlockOps       = 256  // a larger block neither gives nor takes ops
	maxReach          = 6    // steps along the dominator tree
	maxFrequencyRatio = 20   // how many times as often an op may come to run
	maxLoss           = 2    // cycles, each time that it ran before: a worse move is not offered
	maxGrowth         = 2    // times the source's ops, copies included
	coldShare         = 1e-5 // of all cycles: a block with less is left alone
)

// passes alternate between hoisting, from the first op down, and sinking, from the last op up.
const passes = 4

// Search visits a program's ops, and moves each where its caller chooses.
type Search struct {
	*placement
	start    *placement
	ctx      context.Context //nolint:containedctx // a search lasts for one job
	err      error
	before   float64 // the estimate with nothing moved
	gained   float64
	pass     int
	queue    []int32
	changed  []int // by block: the last pass in which a move touched it
	decision Decision
}

// Decision is the choice of a place for one op.
type Decision struct {
	Op       int32
	Hoisting bool
	Pass     int      // from 0
	Left     int      // ops that this pass has yet to visit
	Slack    int32    // the cycles it could wait in its block, were resources unlimited
	Frees    int      // ops of its block that could follow it
	Options  []Option // the first is to stay
}

// Option is a legal place for an op.
type Option struct {
	Block     int32   // where it goes; of several, the hottest
	Copies    []int32 // all of several blocks, where it goes over a join or past a branch
	Gain      float64 // the fall in expected cycles, by both blocks' new schedules and the stalls around them
	Steps     int     // along the dominator tree
	Certain   bool    // whether the op then runs on the same paths
	Shortens  int32   // the cycles that the op's block loses
	Lengthens int32   // the cycles that this block gains
	Headroom  int32   // the fewest registers to spare in any block that changes
	Ranges    int     // how many more block ends have a value live over them
}

// NewSearch returns a search at its first decision. It ends early if ctx does.
func (p *Program) NewSearch(ctx context.Context) (*Search, error) {
	own := *p
	own.lowering = &lowering{}
	own.tried = &memo{timings: map[string]*timing{}}
	start, err := own.source(criticalPath)
	if err != nil {
		return nil, err
	}
	for b, c := range start.code {
		trace := p.TraceOf(int32(b))
		trace.Registers = max(trace.Registers, slices.Max(c.registers))
	}
	s := &Search{start: start, ctx: ctx, before: start.estimate()}
	s.Reset()
	return s, nil
}

// Reset undoes every move.
func (s *Search) Reset() {
	s.placement = s.start.clone()
	s.changed = make([]int, len(s.start.blocks))
	s.gained, s.pass, s.queue = 0, -1, nil
}

// Again returns another search of the same program, at its first decision.
func (s *Search) Again() *Search {
	other := &Search{start: s.start, ctx: s.ctx, before: s.before}
	other.Reset()
	return other
}

// Source returns the program with nothing moved or copied.
func (s *Search) Source() *Program { return s.start.Program }

// Cycles returns the expected cycles after the moves so far, with each block scheduled by critical path.
// Unlike the estimate behind Gain, it follows unfinished work along every path.
func (s *Search) Cycles() (cycles float64) {
	for b, delay := range s.expectedDelays() {
		cycles += float64(s.blocks[b].frequency * (float64(s.code[b].length) + delay))
	}
	return cycles
}

// Size returns the number of ops, copies included.
func (s *Search) Size() (ops int) {
	for b := range s.code {
		ops += len(s.code[b].ops)
	}
	return ops
}

// Gain returns the estimated share of the source's cycles that the moves so far have saved.
func (s *Search) Gain() float64 { return s.gained / s.before }

// Share returns some cycles as a share of the source's estimated cycles.
func (s *Search) Share(cycles float64) float64 { return cycles / s.before }

// Err returns what ended the search early, if anything did.
func (s *Search) Err() error { return s.err }

// Load returns a block's cycles, and how much of each resource it holds, in units times cycles.
func (s *Search) Load(block int32) (cycles int32, held []int32) {
	return s.code[block].length, s.demand(s.code[block].ops)
}

// Next returns the next op that has somewhere to go, valid until the next call, or nil at the end.
func (s *Search) Next() *Decision {
	for s.err == nil {
		if len(s.queue) == 0 {
			if s.pass == passes-1 {
				return nil
			}
			s.startPass()
			continue
		}
		op := s.queue[0]
		s.queue, s.err = s.queue[1:], s.ctx.Err()
		s.consider(op)
		if len(s.decision.Options) > 1 && s.err == nil {
			return &s.decision
		}
	}
	return nil
}

// Take chooses one of the last decision's options, by index.
func (s *Search) Take(option int) {
	if option == 0 {
		return
	}
	s.err = s.apply(&s.decision.Options[option])
	s.gained += s.gain()
	s.touched(func(b int32, _ *code) { s.changed[b] = s.pass + 1 })
	s.commit()
}

func (s *Search) apply(option *Option) error {
	switch op := s.decision.Op; {
	case option.Copies == nil:
		return s.move(op, option.Block)
	case s.decision.Hoisting:
		return s.hoistOverJoin(op, option.Copies)
	default:
		return s.sinkPastBranch(op, option.Copies)
	}
}

func (s *Search) startPass() {
	s.pass++
	for b := range s.code {
		if c := &s.code[b]; len(c.ops) <= maxBlockOps && s.Share(c.cost) >= coldShare {
			s.queue = append(s.queue, c.ops...)
		}
	}
	if s.pass%2 == 1 {
		slices.Reverse(s.queue)
	}
}

// consider tries an op in each place where it may go.
func (s *Search) consider(op int32) {
	d, from := &s.decision, s.home[op]
	*d = Decision{Op: op, Hoisting: s.pass%2 == 0, Pass: s.pass, Left: len(s.queue), Options: d.Options[:0]}
	d.Options = append(d.Options, Option{Block: from, Certain: true, Headroom: s.spare(from, s.start)})
	places, targets := s.below, s.branchTargets
	if d.Hoisting {
		places, targets = s.above, s.joinTargets
	}
	for step, to := range places(op) {
		if s.isWorthTrying(from, to) && s.mayMove(op, to) {
			span := s.span(min(from, to), max(from, to))
			s.offer(Option{Block: to, Steps: step + 1, Certain: span != nil && span.certain})
		}
	}
	if copies := targets(op); copies != nil && len(s.Ops) < maxGrowth*len(s.start.Ops) {
		to := slices.MaxFunc(copies, func(a, b int32) int { return cmp.Compare(s.Frequency(a), s.Frequency(b)) })
		isFull := func(b int32) bool { return len(s.code[b].ops) >= maxBlockOps }
		if s.isWorthTrying(from, to) && !slices.ContainsFunc(copies, isFull) {
			s.offer(Option{Block: to, Copies: copies})
		}
	}
	if len(d.Options) > 1 {
		d.Slack, d.Frees = s.code[from].slack[slices.Index(s.code[from].ops, op)], s.frees(op, d.Hoisting)
	}
}

func (s *Search) isWorthTrying(from, to int32) bool {
	isStale := s.pass >= 2 && max(s.changed[from], s.changed[to]) < s.pass-1 // just as when it was last tried
	return !isStale && len(s.code[to].ops) < maxBlockOps && s.Frequency(to) <= maxFrequencyRatio*s.Frequency(from)
}

// offer tries an option, and adds it to the decision unless it loses much or needs too many registers.
func (s *Search) offer(option Option) {
	from, to := s.home[s.decision.Op], option.Block
	option.Shortens = s.code[from].length
	option.Lengthens = -s.code[to].length
	defer s.undo()
	if err := s.apply(&option); err != nil {
		s.err = err
		return
	}
	option.Gain, option.Headroom = s.gain(), s.headroom(s.start)
	option.Shortens -= s.code[from].length
	option.Lengthens += s.code[to].length
	for _, entry := range s.journal.liveOut {
		option.Ranges += len(s.liveOut[entry.at]) - len(entry.was)
	}
	if option.Headroom >= 0 && option.Gain >= -maxLoss*s.Frequency(from) {
		s.decision.Options = append(s.decision.Options, option)
	}
}

// above returns the dominators of an op's block that have its operands, nearest first.
func (s *Search) above(op int32) (places []int32) {
	earliest := int32(0)
	for _, v := range s.Ops[op].uses {
		earliest = max(earliest, s.definedIn(v))
	}
	for b := s.home[op]; b > earliest && len(places) < maxReach; {
		b = s.blocks[b].idom
		places = append(places, b)
	}
	return places
}

// below returns the blocks that an op's block dominates and that dominate its users, nearest first.
// An op with no users follows the blocks that are certain to run.
func (s *Search) below(op int32) (places []int32) {
	var users []int32
	for _, v := range s.Ops[op].defs {
		for _, user := range s.values[v].users {
			users = append(users, s.home[user])
		}
		for _, use := range s.values[v].exits {
			users = append(users, use.block)
		}
	}
	for b := s.home[op]; len(places) < maxReach; {
		i := slices.IndexFunc(s.blocks[b].children, func(child int32) bool {
			if len(users) == 0 {
				span := s.span(b, child)
				return span != nil && span.certain
			}
			return !slices.ContainsFunc(users, func(user int32) bool { return !s.dominates(child, user) })
		})
		if i == sim.None {
			break
		}
		b = s.blocks[b].children[i]
		places = append(places, b)
	}
	return places
}

// frees counts the ops that only this one holds in its block: its users when hoisting,
// and its operands' definitions when sinking.
func (s *Search) frees(op int32, hoisting bool) (count int) {
	from := s.home[op]
	holds := func(other int32) bool { return other != sim.None && other != op && s.home[other] == from }
	if !hoisting {
		for _, v := range s.Ops[op].uses {
			if value := &s.values[v]; holds(value.op) && !slices.ContainsFunc(value.users, holds) {
				count++
			}
		}
		return count
	}
	for _, v := range s.Ops[op].defs {
		for _, user := range s.values[v].users {
			isOtherLocal := func(u int32) bool { return u != v && s.definedIn(u) == from }
			if holds(user) && !slices.ContainsFunc(s.Ops[user].uses, isOtherLocal) {
				count++
			}
		}
	}
	return count
}
