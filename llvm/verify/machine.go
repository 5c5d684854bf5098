package verify

import "fmt"

// world is all that a running program meets outside its registers.
// The original's records a trace, and the rewritten code's compares with that.
type world interface {
	decide(m *machine, branch int, condition uint64) bool
	load(m *machine, a *access, address uint64) uint64
	store(m *machine, a *access, address, value uint64)
	effect(m *machine, e *effect, input uint64, leaves bool) uint64
	declare(m *machine, scopes []string)
}

// ending is why a program stopped.
type ending int

const (
	running     ending = iota
	left               // it returned, or made a tail call
	unreachable        // it came to where control never gets
	outOfSteps
	satisfied // it has done all that can be compared
	failed
)

// machine runs a program.
type machine struct {
	*program
	*convention
	exactCounts map[uint64]bool // see explorer

	cells []uint64
	at    *op
	steps int
	ending
	err error
}

func (m *machine) failf(format string, args ...any) {
	if m.ending == running {
		m.ending, m.err = failed, fmt.Errorf("%s %s", m.describe(m.at), fmt.Sprintf(format, args...))
	}
}

// stacks returns the stack pointer before and after the instruction that makes an access.
func (m *machine) stacks(a *access) [2]uint64 {
	return [2]uint64{m.cells[a.stack], m.cells[m.stackUnit]}
}

// run goes from the function's entry, for at most so many steps.
func (m *machine) run(w world, limit int) {
	m.cells = append(m.cells[:0], m.initial...)
	m.steps, m.ending, m.err = 0, running, nil
	cells, ops := m.cells, m.ops
	for next, steps := 0, 0; m.ending == running; steps++ {
		o := &ops[next]
		next++
		switch o.primitive {
		case opMove:
			cells[o.to] = cells[o.a] & o.k
		case opAdd:
			cells[o.to] = cells[o.a] + cells[o.b]<<o.k
		case opSubtract:
			cells[o.to] = cells[o.a] - cells[o.b]<<o.k
		case opMix:
			cells[o.to] = mix(cells[o.a], cells[o.b])
		case opPair:
			cells[o.to] = mix(min(cells[o.a], cells[o.b]), max(cells[o.a], cells[o.b]))
		case opNot:
			cells[o.to] = cells[o.a] ^ 1
		case opIfZero:
			if cells[o.a] == 0 {
				cells[o.to] = cells[o.b]
			}
		case opExceeds:
			cells[o.to] = m.exceedsOne(cells[o.a])
		case opJump:
			if next = int(o.k); steps > limit {
				m.at, m.steps, m.ending = o, steps, outOfSteps
			}
		default:
			if m.at, m.steps = o, steps; m.interact(w, o) {
				next = int(o.k)
			}
		}
	}
}

func (m *machine) exceedsOne(count uint64) uint64 {
	switch {
	case count <= 1:
		return never
	case m.exactCounts[count]:
		return always
	}
	return mix(count, 1)
}

// interact runs an op that concerns the world, and reports whether it branches.
func (m *machine) interact(w world, o *op) bool {
	switch a := m.cells[o.a]; o.primitive {
	case opBranch:
		return w.decide(m, int(o.b), a)
	case opLoad:
		m.cells[o.to] = w.load(m, &m.accesses[o.k], a)
	case opStore:
		w.store(m, &m.accesses[o.k], a, m.cells[o.b])
	case opEffect:
		outcome := w.effect(m, &m.effects[o.k], a, false)
		if m.cells[o.to] = outcome; m.effects[o.k].call {
			for unit, kept := range m.survives {
				m.cells[unit] = m.cells[unit]&kept | mix(outcome, uint64(unit))&^kept
			}
		}
	case opLeave:
		if w.effect(m, &m.effects[o.k], a, true); m.ending == running {
			m.ending = left
		}
	case opExpect:
		if a != m.cells[o.b] {
			m.failf("%s", m.complaints[o.k])
		}
	case opDeclare:
		w.declare(m, m.declarations[o.k])
	case opStop:
		m.ending = unreachable
	}
	return false
}
