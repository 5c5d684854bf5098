package motion

import (
	"cmp"
	"slices"

	"slotwise/sim"
	"slotwise/sim/sched"
)

// placement says where each op stands, with every block scheduled. It keeps an estimate of
// the expected cycles up to date as ops move, and can undo its changes.
type placement struct {
	*Program           // with ops, values and copies of its own
	home     []int32   // by op
	code     []code    // by block
	liveOut  [][]int32 // by value: the blocks at whose end it is live, ascending

	journal journal
	marks   []uint32 // by block, for one walk at a time
	mark    uint32
}

// code is one block's part of a placement. Its slices are replaced, never changed.
type code struct {
	*timing
	out       carry   // when entered from its likeliest predecessor
	cost      float64 // its cycles and delays, in one call of the function
	liveOut   []int32 // by register file: how many values are live at its end
	registers []int32 // by register file: the most in any cycle
}

// journal is the undo log of a trial move: the old value of everything that it has overwritten.
type journal struct {
	code    []saved[code]
	home    []saved[int32]
	liveOut []saved[[]int32]
	ops     []saved[Node]
	values  []saved[value]
	copies  []saved[[][2]int32]

	opCount, valueCount int
}

type saved[T any] struct {
	at  int32
	was T
}

func set[T any](log *[]saved[T], items []T, at int32, value T) {
	*log = append(*log, saved[T]{at, items[at]})
	items[at] = value
}

func restore[T any](log []saved[T], items []T) {
	for _, entry := range slices.Backward(log) {
		items[entry.at] = entry.was
	}
}

func (s *placement) commit() {
	j := &s.journal
	*j = journal{
		j.code[:0], j.home[:0], j.liveOut[:0], j.ops[:0], j.values[:0], j.copies[:0], len(s.Ops), len(s.values),
	}
}

func (s *placement) undo() {
	j := &s.journal
	restore(j.code, s.code)
	restore(j.home, s.home)
	restore(j.liveOut, s.liveOut)
	restore(j.ops, s.Ops)
	restore(j.values, s.values)
	restore(j.copies, s.copies)
	s.Ops = s.Ops[:j.opCount]
	s.home = s.home[:j.opCount]
	s.values = s.values[:j.valueCount]
	s.liveOut = s.liveOut[:j.valueCount]
	s.commit()
}

func (s *placement) clone() *placement {
	p := *s.Program
	p.Ops = slices.Clone(p.Ops)
	p.values = slices.Clone(p.values)
	p.copies = slices.Clone(p.copies)
	other := &placement{
		Program: &p, home: slices.Clone(s.home), code: slices.Clone(s.code),
		liveOut: slices.Clone(s.liveOut), marks: make([]uint32, len(s.code)),
	}
	other.commit()
	return other
}

func criticalPath(g *sim.Graph) (sim.Schedule, error) { return sched.CriticalPath(g), nil }

// source returns the placement in which nothing has moved.
func (p *Program) source(scheduler Scheduler) (*placement, error) {
	empty := placement{
		Program: p, home: make([]int32, len(p.Ops)), code: make([]code, len(p.blocks)),
		liveOut: make([][]int32, len(p.values)),
	}
	s := empty.clone()
	for op, node := range p.Ops {
		s.home[op] = node.Block
	}
	for b := range s.code {
		s.code[b].liveOut = make([]int32, len(p.Machine.Files))
	}
	for v := range s.liveOut {
		s.liveOut[v] = s.findLiveOut(int32(v))
		for _, b := range s.liveOut[v] {
			s.code[b].liveOut[p.values[v].file]++
		}
	}
	for b := range s.code {
		var err error
		unconstrained := &boundary{releases: make([]int32, len(p.blocks[b].ops))}
		if s.code[b].timing, err = s.time(int32(b), p.blocks[b].ops, unconstrained, scheduler); err != nil {
			return nil, err
		}
		s.code[b].registers = s.pressure(int32(b))
	}
	for b := range s.code {
		s.propagate(int32(b))
		s.commit()
	}
	return s, s.refineSchedules(scheduler, nil)
}

// refineSchedules makes two passes that schedule each block again under its neighbours' constraints.
// It keeps a new schedule if that lowers the estimate and needs no more registers than caps allows.
func (s *placement) refineSchedules(scheduler Scheduler, caps *placement) error {
	for range 2 {
		for b := range s.code {
			if err := s.reschedule(int32(b), s.code[b].ops, scheduler); err != nil {
				return err
			}
			if s.gain() <= 0 || s.headroom(caps) < 0 {
				s.undo()
			}
			s.commit()
		}
	}
	return nil
}

func (s *placement) reschedule(b int32, ops []int32, scheduler Scheduler) error {
	t, err := s.time(b, ops, s.boundaryOf(b, ops), scheduler)
	if err == nil {
		s.retime(b, t)
	}
	return err
}

func (s *placement) retime(b int32, t *timing) {
	c := s.code[b]
	c.timing = t
	set(&s.journal.code, s.code, b, c)
	s.code[b].registers = s.pressure(b)
	s.propagate(b)
}

// propagate recomputes a block's cost and what it carries out, and then those of each successor that this affects.
// It terminates on loops because a header takes into account only the last few blocks before its back edge.
func (s *placement) propagate(b int32) {
	block, c := &s.blocks[b], s.code[b]
	likeliest, before := block.likeliest, c.out
	c.cost = float64(block.frequency * float64(c.length))
	c.out = c.own
	set(&s.journal.code, s.code, b, c)
	if likeliest != nil {
		in := s.code[likeliest.from].out
		if likeliest.from >= b {
			in = s.recent(likeliest.from, 3)
		}
		_, s.code[b].out = s.run(s.cross(in, likeliest), c.timing)
	}
	for _, e := range block.preds {
		s.code[b].cost += float64(e.frequency * float64(s.delay(s.cross(s.code[e.from].out, e), c.timing)))
	}
	if !s.code[b].out.equal(before) {
		for _, e := range block.succs {
			s.propagate(e.to)
		}
	}
}

// recent returns what a block carries out, if only so many blocks along its chain of likeliest predecessors have run.
func (s *placement) recent(b int32, blocks int) carry {
	e := s.blocks[b].likeliest
	if e == nil || blocks == 1 {
		return s.code[b].own
	}
	_, out := s.run(s.cross(s.recent(e.from, blocks-1), e), s.code[b].timing)
	return out
}

// touched calls visit once for each block that has changed since the last commit, with what it was.
func (s *placement) touched(visit func(b int32, was *code)) {
	s.mark++
	for i := range s.journal.code {
		if entry := &s.journal.code[i]; s.marks[entry.at] != s.mark {
			s.marks[entry.at] = s.mark
			visit(entry.at, &entry.was)
		}
	}
}

// gain returns how much the estimate has fallen since the last commit.
func (s *placement) gain() float64 {
	var gain, scale float64
	s.touched(func(b int32, was *code) { gain, scale = gain+(was.cost-s.code[b].cost), scale+was.cost })
	if max(gain, -gain) < 1e-12*scale {
		return 0 // rounding
	}
	return gain
}

func (s *placement) estimate() (cycles float64) {
	for b := range s.code {
		cycles += s.code[b].cost
	}
	return cycles
}

// move puts an op at the end of a block that dominates its own, or at the start of one that its own dominates.
func (s *placement) move(op, to int32) error {
	from := s.home[op]
	before, after := []int32{op}, s.code[to].ops
	if to < from {
		before, after = after, before
	}
	edits := edits{{from, s.without(from, op)}, {to, slices.Concat(before, after)}}
	set(&s.journal.home, s.home, op, to)
	return s.applyEdits(s.Ops[op].uses, s.Ops[op].defs, edits, sim.None)
}

func (s *placement) without(b, op int32) []int32 {
	return slices.DeleteFunc(slices.Clone(s.code[b].ops), func(other int32) bool { return other == op })
}

// edits holds the new ops of each block that a move changes.
type edits []edit

type edit struct {
	block int32
	ops   []int32
}

// include returns a block's edit, which starts with the ops that it has. That lasts until the next call.
func (e *edits) include(s *placement, b int32) *edit {
	i := slices.IndexFunc(*e, func(edit edit) bool { return edit.block == b })
	if i < 0 {
		i, *e = len(*e), append(*e, edit{b, s.code[b].ops})
	}
	return &(*e)[i]
}

// applyEdits completes a move. It updates the liveness of the values that the moved ops use and define,
// and reschedules the edited blocks in reverse postorder, except for one that the caller may put first.
func (s *placement) applyEdits(uses, defs []int32, edits edits, first int32) error {
	moved := append(append(s.lowering.moved[:0], uses...), defs...)
	s.lowering.moved = moved
	slices.Sort(moved)
	for _, v := range slices.Compact(moved) {
		if len(s.liveOut[v]) > wideRange && !slices.Contains(defs, v) {
			s.setLiveOut(v, s.extendLiveOut(v, edits))
		} else {
			s.setLiveOut(v, s.findLiveOut(v))
		}
	}
	rank := func(e edit) int32 {
		if e.block == first {
			return sim.None
		}
		return e.block
	}
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(rank(a), rank(b)) })
	for _, edit := range edits {
		if err := s.try(edit.block, edit.ops); err != nil {
			return err
		}
	}
	return nil
}
