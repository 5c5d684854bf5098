package motion

import (
	"math"
	"slices"

	"slotwise/sim"
)

// definedIn returns the block that defines a value, or None for an argument.
func (s *placement) definedIn(v int32) int32 {
	if op := s.values[v].op; op != sim.None {
		return s.home[op]
	}
	return s.values[v].phi
}

func (s *placement) isLiveOut(v, b int32) bool {
	_, found := slices.BinarySearch(s.liveOut[v], b)
	return found
}

// findLiveOut walks up from a value's uses to its definition.
func (s *placement) findLiveOut(v int32) []int32 {
	s.mark++
	blocks, defined := s.lowering.list[:0], s.definedIn(v)
	liveOut := func(b int32) {
		if s.marks[b] != s.mark {
			s.marks[b], blocks = s.mark, append(blocks, b)
		}
	}
	liveWithin := func(b int32) {
		if b != defined {
			for _, e := range s.blocks[b].preds {
				liveOut(e.from)
			}
		}
	}
	for _, user := range s.values[v].users {
		liveWithin(s.home[user])
	}
	for _, use := range s.values[v].exits {
		if use.phi {
			liveOut(use.block)
		} else {
			liveWithin(use.block)
		}
	}
	for i := 0; i < len(blocks); i++ {
		liveWithin(blocks[i])
	}
	slices.Sort(blocks)
	s.lowering.list = blocks
	if slices.Equal(blocks, s.liveOut[v]) {
		return s.liveOut[v]
	}
	return slices.Clone(blocks)
}

// wideRange is the most blocks over which an operand's live range is found afresh for every move.
// A wider one only grows until the search ends, which errs on the safe side and keeps time linear.
const wideRange = 256

// extendLiveOut adds to a value's range what its users in some edited blocks need.
func (s *placement) extendLiveOut(v int32, edits edits) []int32 {
	s.mark++
	var work []int32
	for _, edit := range edits {
		if slices.ContainsFunc(edit.ops, func(op int32) bool { return slices.Contains(s.Ops[op].uses, v) }) {
			work = append(work, edit.block)
		}
	}
	users := len(work)
	for i := 0; i < len(work); i++ {
		for _, e := range s.blocks[work[i]].preds {
			if work[i] != s.definedIn(v) && s.marks[e.from] != s.mark && !s.isLiveOut(v, e.from) {
				s.marks[e.from], work = s.mark, append(work, e.from)
			}
		}
	}
	if len(work) == users {
		return s.liveOut[v]
	}
	return slices.Sorted(slices.Values(slices.Concat(s.liveOut[v], work[users:])))
}

func (s *placement) setLiveOut(v int32, now []int32) {
	was := s.liveOut[v]
	if len(was) == len(now) && (len(was) == 0 || &was[0] == &now[0]) {
		return
	}
	set(&s.journal.liveOut, s.liveOut, v, now)
	change := func(b, by int32) {
		c := s.code[b]
		c.liveOut = slices.Clone(c.liveOut)
		c.liveOut[s.values[v].file] += by
		set(&s.journal.code, s.code, b, c)
		s.code[b].registers = s.pressure(b)
	}
	for len(was)+len(now) > 0 {
		switch {
		case len(now) == 0 || len(was) > 0 && was[0] < now[0]:
			change(was[0], -1)
			was = was[1:]
		case len(was) == 0 || now[0] < was[0]:
			change(now[0], 1)
			now = now[1:]
		default:
			was, now = was[1:], now[1:]
		}
	}
}

// pressure returns the most values of each register file that are live in one cycle of a block,
// those that only pass through it included.
func (s *placement) pressure(b int32) []int32 {
	c := &s.code[b]
	l := s.lowering
	l.peaks = append(l.peaks[:0], make([]int32, len(c.liveOut))...)
	l.changes = slices.Grow(l.changes[:0], int(c.length+1))
	peaks, changes := l.peaks, l.changes[:c.length+1]
	for file, live := range c.liveOut {
		clear(changes)
		for _, l := range c.lives {
			if s.values[l.value].file != int32(file) {
				continue
			}
			changes[l.birth]++
			if s.isLiveOut(l.value, b) {
				live--
			} else {
				changes[l.death]--
			}
		}
		for _, change := range changes[:c.length] {
			live += change
			peaks[file] = max(peaks[file], live)
		}
	}
	if slices.Equal(peaks, c.registers) {
		return c.registers
	}
	return slices.Clone(peaks)
}

// spare returns how many more registers a block may use: up to the machine's limit, or
// to what it uses in caps if that is more. With no caps, or no limit, it is large.
func (s *placement) spare(b int32, caps *placement) int32 {
	spare := int32(math.MaxInt16)
	for file, used := range s.code[b].registers {
		if limit := int32(s.Machine.Files[file].Registers); limit > 0 && caps != nil {
			spare = min(spare, max(limit, caps.code[b].registers[file])-used)
		}
	}
	return spare
}

// headroom returns the least spare among the blocks that have changed since the last commit.
func (s *placement) headroom(caps *placement) int32 {
	least := int32(math.MaxInt16)
	s.touched(func(b int32, _ *code) { least = min(least, s.spare(b, caps)) })
	return least
}

// registers returns the most that any block uses, by register file.
func (s *placement) registers() []int32 {
	most := make([]int32, len(s.Machine.Files))
	for b := range s.code {
		for file, used := range s.code[b].registers {
			most[file] = max(most[file], used)
		}
	}
	return most
}
