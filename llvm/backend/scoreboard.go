package backend

import (
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"slotwise/llvm/target"
)

// Limits on a scheduling model.
const (
	maxPipes  = 32 // units of all resources together
	maxGroups = 8
)

// cpu is a scheduling model, arranged for the scoreboard. Goroutines may share it.
type cpu struct {
	arch        Architecture
	description *target.Description
	model       *target.Model
	width       int32

	pipes    []uint32         // by resource: its units, as bits
	groups   []uint32         // the pipes of each resource that is a group
	groupsOf [maxPipes][]int8 // by pipe
	kinds    map[int]uint8    // a dense number for each kind of write that is forwarded, from 1
	profiles sync.Map         // *target.Timing to *profile
}

// profile is a timing, arranged for the scoreboard.
type profile struct {
	microOps, latency    int32
	beginGroup, endGroup bool
	outOfOrder           bool
	holds                []hold
	advances             map[int]*advances // by use
}

// hold takes any one of some pipes for some cycles.
type hold struct {
	pipes  uint32
	cycles int32
	group  int8 // -1 if the pipes are alike
}

// advances gives, by the kind of a write, how many cycles early it reaches an operand.
type advances [256]int8

var noAdvances advances

func newCPU(arch Architecture, name string) (*cpu, error) {
	description := arch.Description()
	model, err := description.Model(name)
	if err != nil {
		return nil, err
	}
	c := &cpu{arch: arch, description: description, model: model, width: int32(model.IssueWidth), kinds: map[int]uint8{}}

	c.pipes = make([]uint32, len(model.Resources))
	count := 0
	for i, resource := range model.Resources {
		if len(resource.Members) == 0 {
			c.pipes[i] = (1<<resource.Units - 1) << count
			count += resource.Units
		}
	}
	for i, resource := range model.Resources {
		for _, member := range resource.Members {
			c.pipes[i] |= c.pipes[member]
		}
		if len(resource.Members) > 0 {
			c.groups = append(c.groups, c.pipes[i])
		}
	}
	if count > maxPipes || len(c.groups) > maxGroups {
		return nil, fmt.Errorf("%s has %d units in %d groups, and the limits are %d and %d",
			name, count, len(c.groups), maxPipes, maxGroups)
	}
	for group, pipes := range c.groups {
		for ; pipes != 0; pipes &= pipes - 1 {
			pipe := bits.TrailingZeros32(pipes)
			c.groupsOf[pipe] = append(c.groupsOf[pipe], int8(group))
		}
	}

	for _, timing := range model.Timings {
		for i := 0; timing != nil && i < len(timing.Advances); i++ {
			if kind := timing.Advances[i].Kind; kind != 0 && c.kinds[kind] == 0 && len(c.kinds) < len(noAdvances)-1 {
				c.kinds[kind] = uint8(len(c.kinds) + 1)
			}
		}
	}
	return c, nil
}

func (c *cpu) profile(timing *target.Timing) *profile {
	if known, found := c.profiles.Load(timing); found {
		return known.(*profile)
	}
	p := &profile{
		microOps: int32(timing.MicroOps), latency: int32(timing.Latency()), advances: map[int]*advances{},
		beginGroup: timing.BeginGroup, endGroup: timing.EndGroup, outOfOrder: timing.OutOfOrder,
	}
	for _, use := range c.model.OwnUses(timing) {
		pipes := c.pipes[use.Resource]
		p.holds = append(p.holds, hold{pipes, int32(use.Cycles), int8(slices.Index(c.groups, pipes))})
	}
	for _, advance := range timing.Advances {
		if p.advances[advance.Use] != nil {
			continue
		}
		table := &advances{0: int8(timing.Advance(advance.Use, 0))}
		for kind, dense := range c.kinds {
			table[dense] = int8(timing.Advance(advance.Use, kind))
		}
		p.advances[advance.Use] = table
	}
	c.profiles.Store(timing, p)
	return p
}

// step is one instruction as the scoreboard sees it. A slot is wherever the caller keeps a result.
type step struct {
	*profile         // nil if the model has no timing for it
	firstWrite int32 // the latency of its earliest result
	reads      []read
	writes     []write
}

type read struct {
	slot     int32
	advances *advances
}

type write struct {
	slot, latency int32
	kind          uint8
}

// result says when a slot's value is written.
type result struct {
	cycle int32
	kind  uint8
}

// appendSteps adds the steps of an instruction, with units for slots.
func (c *cpu) appendSteps(steps []step, in *Instruction) []step {
	if in.Opcode.Is(target.Meta) {
		return steps
	}
	becomes := c.arch.Timed(in)
	if becomes == nil {
		return append(steps, c.step(in, in.Opcode, true))
	}
	for i, name := range becomes {
		steps = append(steps, c.step(in, c.description.Opcodes[name], i == len(becomes)-1))
	}
	return steps
}

// step times an instruction's operands as an opcode does. Of several steps only the last gives the results.
func (c *cpu) step(in *Instruction, opcode *target.Opcode, isLast bool) step {
	timing := c.model.Timing(opcode, func(operand int) int64 {
		value, _ := in.Immediate(operand)
		return value
	})
	if timing == nil {
		return step{}
	}
	s := step{profile: c.profile(timing)}
	s.firstWrite = s.latency
	results, uses := 0, 0
	for i, operand := range in.Operands {
		switch {
		case operand.Register != nil && in.isMarker(i):
		case operand.def:
			written := target.Write{Latency: int(s.latency)}
			isListed := i < in.Opcode.Defs || operand.implicit
			if isListed && results < len(timing.Writes) {
				written = timing.Writes[results]
				results++
			}
			s.firstWrite = min(s.firstWrite, int32(written.Latency))
			for j := 0; isLast && operand.writes() && j < len(operand.Register.Units); j++ {
				s.writes = append(s.writes, write{int32(operand.Register.Units[j]), int32(written.Latency), c.kinds[written.Kind]})
			}
		default:
			table := s.advances[uses]
			if opcode != in.Opcode {
				table = s.advances[0]
			}
			if table == nil {
				table = &noAdvances
			}
			for j := 0; operand.reads() && j < len(operand.Register.Units); j++ {
				s.reads = append(s.reads, read{int32(operand.Register.Units[j]), table})
			}
			uses++
		}
	}
	return s
}

// scoreboard is an in-order pipeline as llvm-mca models it: an instruction waits for its operands, an issue slot and
// its pipes, and for earlier results to be written before its own. Caches and branches cost nothing. It may be copied.
type scoreboard struct {
	cycle     int32
	used      int32 // issue slots of that cycle
	writeBack int32 // the cycle of the latest result that later ones must follow
	untimed   int32 // instructions that the model lacks, at a cycle each
	free      [maxPipes]int32
	turns     [maxGroups]turn
}

// turn is the state of a group that hands out its pipes in rotation, from the highest down.
type turn struct {
	had   uint32 // the pipes that have had their turn in this round
	early uint32 // those that were taken a second time, and so miss the next round
}

// longAgo is when the results that a run begins with were written.
const longAgo = -8

// now returns the time in issue slots.
func (c *cpu) now(s *scoreboard) int32 { return (s.cycle+s.untimed)*c.width + s.used }

// earliest returns the cycle in which a step would issue.
func (c *cpu) earliest(s *scoreboard, st *step, results []result) int32 {
	cycle := s.cycle
	if st.profile == nil {
		return cycle
	}
	if s.used > 0 && (st.beginGroup || s.used+st.microOps > c.width) {
		cycle++
	}
	for _, r := range st.reads {
		written := results[r.slot]
		cycle = max(cycle, written.cycle-int32(r.advances[written.kind]))
	}
	if !st.outOfOrder {
		cycle = max(cycle, s.writeBack-st.firstWrite)
	}
	for _, h := range st.holds {
		free := s.free[bits.TrailingZeros32(h.pipes)%maxPipes]
		for rest := h.pipes & (h.pipes - 1); rest != 0; rest &= rest - 1 {
			free = min(free, s.free[bits.TrailingZeros32(rest)%maxPipes])
		}
		cycle = max(cycle, free)
	}
	return cycle
}

// issue runs some steps.
func (c *cpu) issue(s *scoreboard, steps []step, results []result) {
	for i := range steps {
		st := &steps[i]
		if st.profile == nil {
			s.untimed++
			continue
		}
		cycle := c.earliest(s, st, results)
		if cycle > s.cycle {
			s.cycle, s.used = cycle, 0
		}
		for _, h := range st.holds {
			c.take(s, h)
		}
		for _, w := range st.writes {
			results[w.slot] = result{cycle + w.latency, w.kind}
		}
		if !st.outOfOrder && st.latency > 0 {
			s.writeBack = cycle + st.latency
		}
		for s.used += st.microOps; s.used > c.width; s.used -= c.width {
			s.cycle++
		}
		if st.endGroup {
			s.used = c.width
		}
	}
}

func (c *cpu) take(s *scoreboard, h hold) {
	choices := h.pipes
	for rest := choices; rest != 0 && choices&(choices-1) != 0; rest &= rest - 1 {
		if pipe := bits.TrailingZeros32(rest); s.free[pipe%maxPipes] > s.cycle {
			choices &^= 1 << pipe
		}
	}
	if h.group >= 0 {
		choices = s.turns[h.group].choose(choices, h.pipes)
	}
	pipe := (bits.Len32(choices) - 1) & (maxPipes - 1)
	s.free[pipe] = s.cycle + h.cycles
	for _, group := range c.groupsOf[pipe] {
		s.turns[group].note(1<<pipe, c.groups[group])
	}
}

// choose returns the pipe, among those that are free, whose turn it is.
func (t *turn) choose(free, all uint32) uint32 {
	if free&^t.had == 0 {
		t.had, t.early = t.early, 0
	}
	if free&^t.had == 0 {
		t.had = 0
	}
	chosen := uint32(1) << (bits.Len32(free&^t.had) - 1)
	t.had |= all &^ (chosen<<1 - 1)
	return chosen
}

// note records that a pipe was taken, through the group or by its own name.
func (t *turn) note(pipe, all uint32) {
	if pipe > all&^t.had {
		t.early |= pipe
		return
	}
	if t.had |= pipe; t.had == all {
		t.had, t.early = t.early, 0
	}
}
