// Package spill decides which values of a schedule are in registers when.
//
// In straight-line code that can be settled before any register is chosen. So the allocator
// and the schedulers that want to know what a schedule will cost share one answer.
package spill

import (
	"cmp"
	"fmt"
	"slices"

	"slotwise/sim"
)

// Action is what a Step does.
type Action uint8

// The actions. Issue names an op, and the others a value.
const (
	Issue  Action = iota // reads its operands, and then takes a register for each result
	Store                // copies a value to memory
	Reload               // takes a register, and fills it from memory
	Repeat               // takes a register, and fills it by running the value's op again
	Free                 // gives a register up; the next Issue may still read it
)

// Step is one action on an op or a value.
type Step struct {
	Action Action
	ID     int32
}

// Plan is a schedule as a line of steps that never hold more registers than there are.
type Plan struct {
	Steps           []Step
	ArrivesInMemory []bool // by value: live on entry, with no register left for it
	Stores          int
	Reloads         int // repeats included
}

// New plans a legal schedule. When a file is full it evicts the value whose next use is furthest
// off (Belady's rule), but leans to one that needs no store. It fails if one op needs more than a whole file.
//
// Repeating ops saves stores, but holds their operands for longer, so it is kept only where it spills less.
func New(g *sim.Graph, s sim.Schedule) (*Plan, error) {
	order := linearise(g, s)
	plan, err := newPlanner(g, order, nil).run(order)
	if err != nil || plan.Stores == 0 {
		return plan, err
	}
	if repeatable := worthRepeating(g); len(repeatable) > 0 {
		if other, err := newPlanner(g, order, repeatable).run(order); err == nil &&
			other.Stores+other.Reloads < plan.Stores+plan.Reloads {
			return other, nil
		}
	}
	return plan, nil
}

type planner struct {
	Plan
	g         *sim.Graph
	values    []value
	files     []file
	positions []int32 // of every value's uses, end to end; a live-out has one after the last op
}

type value struct {
	next, end int32 // its uses to come, in positions
	resident  bool
	stored    bool
	repeats   bool // evicting it means that its op runs again
	untouched bool // live on entry and not read yet: evicting it means that it was in memory all along
}

type file struct {
	free int
	// The resident values, furthest next use first. An entry whose value has since moved on is stale.
	clean, dirty sim.Heap
}

func newPlanner(g *sim.Graph, order []int32, repeatable []int32) *planner {
	p := &planner{g: g, values: make([]value, len(g.Values)), files: make([]file, len(g.Files))}
	p.Steps = make([]Step, 0, 2*len(order)+len(g.Values))
	p.ArrivesInMemory = make([]bool, len(g.Values))
	for i, registers := range g.Files {
		p.files[i].free = cmp.Or(registers.Registers, len(g.Values))
	}
	for id := range p.values {
		p.values[id].end = int32(len(g.Users(int32(id)))) + 1
	}
	for _, id := range repeatable {
		p.values[id].repeats, p.values[id].stored = true, true
		for _, operand := range p.sources(id) {
			p.values[operand].end += int32(len(g.Users(id)))
		}
	}
	var total int32
	for id := range p.values {
		v := &p.values[id]
		v.next, v.end, total = total, total, total+v.end
	}
	p.positions = make([]int32, total)
	use := func(v *value, position int) {
		if v.end == v.next || p.positions[v.end-1] != int32(position) {
			p.positions[v.end] = int32(position)
			v.end++
		}
	}
	for position, op := range order {
		for _, id := range g.Uses(op) {
			use(&p.values[id], position)
			for _, operand := range p.sources(id) {
				use(&p.values[operand], position)
			}
		}
	}
	for id, v := range g.Values {
		if v.LiveOut {
			use(&p.values[id], len(order))
		}
	}
	return p
}

// sources returns what a value is made from again, if it is. Each of its uses counts as a use of those too.
func (p *planner) sources(id int32) []int32 {
	if !p.values[id].repeats {
		return nil
	}
	return p.g.Uses(p.g.Values[id].Def)
}

func (p *planner) run(order []int32) (*Plan, error) {
	p.enter()
	for position, op := range order {
		if err := p.issue(op, int32(position)); err != nil {
			return nil, err
		}
	}
	return &p.Plan, nil
}

// enter gives registers to the values live on entry that are needed soonest.
func (p *planner) enter() {
	var arrivals []int32
	for id, v := range p.g.Values {
		if v.Def == sim.None {
			arrivals = append(arrivals, int32(id))
		}
	}
	slices.SortStableFunc(arrivals, func(a, b int32) int { return cmp.Compare(p.nextUse(a), p.nextUse(b)) })
	for _, id := range arrivals {
		if v, f := &p.values[id], p.file(id); f.free == 0 {
			p.ArrivesInMemory[id], v.stored = true, true
		} else {
			v.resident, v.untouched, f.free = true, true, f.free-1
			p.settle(id)
		}
	}
}

func (p *planner) issue(op, position int32) error {
	uses, defs := p.g.Uses(op), p.g.Defs(op)
	if err := p.fetch(op, uses, position); err != nil {
		return err
	}
	for _, id := range uses {
		p.values[id].untouched = false
		p.advance(id, position)
		for _, operand := range p.sources(id) {
			p.advance(operand, position)
		}
	}
	// The op reads before it writes, so its operands may now be evicted like any others.
	for _, id := range defs {
		if err := p.admit(op, id, position); err != nil {
			return err
		}
	}
	p.Steps = append(p.Steps, Step{Issue, op})
	for _, id := range defs {
		p.settle(id)
	}
	return nil
}

// fetch makes values resident for the op at a position.
func (p *planner) fetch(op int32, values []int32, position int32) error {
	for _, id := range values {
		if p.values[id].resident {
			continue
		}
		if err := cmp.Or(p.fetch(op, p.sources(id), position), p.admit(op, id, position+1)); err != nil {
			return err
		}
		step := Step{Reload, id}
		if p.values[id].repeats {
			step.Action = Repeat
		}
		p.Steps, p.Reloads = append(p.Steps, step), p.Reloads+1
	}
	return nil
}

// advance moves a value past its use at a position, unless that has been done.
func (p *planner) advance(id, position int32) {
	if v := &p.values[id]; v.next < v.end && p.nextUse(id) == position {
		v.next++
		if v.resident {
			p.settle(id)
		}
	}
}

// admit makes a value resident. It evicts nothing that is needed before position from.
func (p *planner) admit(op, id, from int32) error {
	f := p.file(id)
	if f.free == 0 {
		switch clean, dirty := p.distance(&f.clean, from), p.distance(&f.dirty, from); {
		case clean == 0 && dirty == 0:
			registers := p.g.Files[p.g.Values[id].File]
			return fmt.Errorf("op %d needs more at once than the %d registers of file %q",
				op, registers.Registers, registers.Name)
		case 2*clean >= dirty: // evicting a clean value costs one op, and a dirty one two
			p.evict(f.clean.Pop())
		default:
			p.evict(f.dirty.Pop())
		}
	}
	p.values[id].resident, f.free = true, f.free-1
	return nil
}

// distance returns how far off the next use of a heap's top value is, counting from as 1.
// It is 0 if there is none to evict.
func (p *planner) distance(heap *sim.Heap, from int32) int32 {
	for ; len(*heap) > 0; heap.Pop() {
		if key, id := heap.Top(); p.values[id].resident && p.nextUse(id) == -key {
			return max(0, -key-from+1)
		}
	}
	return 0
}

func (p *planner) evict(id int32) {
	v := &p.values[id]
	switch {
	case v.untouched:
		p.ArrivesInMemory[id] = true
	case !v.stored:
		p.Steps = append(p.Steps, Step{Store, id})
		p.Stores++
	}
	p.release(id)
	v.stored, v.untouched = true, false
}

// settle frees the register of a value with no use left, and else lists it for eviction.
func (p *planner) settle(id int32) {
	switch v, f := &p.values[id], p.file(id); {
	case v.next == v.end:
		p.release(id)
	case v.stored || v.untouched:
		f.clean.Push(-p.nextUse(id), id)
	default:
		f.dirty.Push(-p.nextUse(id), id)
	}
}

func (p *planner) release(id int32) {
	if !p.values[id].untouched {
		p.Steps = append(p.Steps, Step{Free, id})
	}
	p.values[id].resident = false
	p.file(id).free++
}

func (p *planner) nextUse(id int32) int32 { return p.positions[p.values[id].next] }

func (p *planner) file(id int32) *file { return &p.files[p.g.Values[id].File] }
