package motion

import "encoding/binary"

// maxMemoOps bounds the ops, of about 60 bytes each, in the timings that a memo holds.
const maxMemoOps = 1 << 17

// A memo holds the timings that trial moves have made. The same block comes up again for
// each of an op's options, when one is taken, in later passes, and in other searches of the program.
type memo struct {
	timings map[string]*timing
	ops     int
	key     []byte
}

// try gives a block other ops, and schedules them by critical path.
func (s *placement) try(b int32, ops []int32) (err error) {
	m, around := s.tried, s.boundaryOf(b, ops)
	m.key = s.appendKey(m.key[:0], b, ops, around)
	t := m.timings[string(m.key)]
	if t == nil {
		if t, err = s.time(b, ops, around, criticalPath); err != nil {
			return err
		}
		m.ops += 1 + len(ops)
		if m.ops > maxMemoOps {
			m.ops = 0
			clear(m.timings)
		}
		m.timings[string(m.key)] = t
	}
	s.retime(b, t)
	return nil
}

// appendKey appends all that a timing by critical path depends on. An op's number does not
// say what it is, since moves change operands, and each trial numbers its copies alike.
func (p *Program) appendKey(key []byte, b int32, ops []int32, around *boundary) []byte {
	put := func(numbers ...int32) {
		for _, number := range numbers {
			key = binary.AppendUvarint(key, uint64(number))
		}
	}
	put(b, int32(len(ops)))
	put(around.releases...)
	put(around.tails...)
	for _, op := range ops {
		node, based := &p.Ops[op], int32(0)
		if node.Access != nil && node.Access.Base != "" {
			based = 1
		}
		put(op, 2*node.Origin+based, int32(len(node.uses)))
		put(node.uses...)
		put(node.defs...)
	}
	for _, hold := range around.holds {
		put(hold.Resource, hold.At, hold.Units)
	}
	return key
}
