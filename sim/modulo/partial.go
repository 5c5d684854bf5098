package modulo

import (
	"math"
	"math/bits"
	"slices"

	"slotwise/sim"
)

// Unplaced is the issue cycle of an op that has none.
const Unplaced = math.MinInt32

// The ends of a window that no placed op limits.
const (
	NoEarly = -unlimited
	NoLate  = unlimited
)

// Partial is a schedule in the making, at one interval. Cycles may be negative.
type Partial struct {
	*Goal
	Schedule
	Table *Table

	first, next []int32    // by row and by op: the list of the ops placed in each row
	offsets     [][]int32  // by resource: the rows, from an op's own, in which any op claims it
	full        [][]uint64 // by resource: a bit for each row with no unit free, and then the first 64 again
}

// bitsFrom is the least interval at which free rows are sought 64 at a time.
const bitsFrom = 64

// NewPartial returns a schedule with no op placed, or nil if some op can never be placed at this interval.
func NewPartial(g *Goal, ii int32) *Partial {
	p := &Partial{
		Goal: g, Schedule: newSchedule(g.Loop, ii), Table: newTable(g.Loop, ii, nil),
		first: make([]int32, ii), next: make([]int32, g.Len()), offsets: make([][]int32, len(g.Resources)),
	}
	if !p.Table.admits() {
		return nil
	}
	fill(p.Issue, Unplaced)
	fill(p.first, sim.None)
	for _, ways := range p.Table.ways {
		for _, claims := range ways {
			for _, c := range claims {
				if !slices.Contains(p.offsets[c.Resource], c.At) {
					p.offsets[c.Resource] = append(p.offsets[c.Resource], c.At)
				}
			}
		}
	}
	if ii >= bitsFrom {
		for range g.Resources {
			p.full = append(p.full, make([]uint64, ii/64+3))
		}
	}
	return p
}

// Placed reports whether an op has a cycle.
func (p *Partial) Placed(op int32) bool { return p.Issue[op] != Unplaced }

// Window returns the first and last cycles that an op's placed neighbours allow.
func (p *Partial) Window(op int32) (early, late int32) {
	early, late = NoEarly, NoLate
	for _, a := range p.Preds[op] {
		if p.Placed(a.Op) {
			early = max(early, p.Issue[a.Op]+a.Gap(p.II))
		}
	}
	for _, a := range p.Succs[op] {
		if p.Placed(a.Op) {
			late = min(late, p.Issue[a.Op]-a.Gap(p.II))
		}
	}
	return early, late
}

// Scan returns the first cycle in which an op's resources are free, going from one cycle
// to another in steps of 1 or -1, and its choice there. The choice is -1 if there is none.
func (p *Partial) Scan(op, from, to, step int32) (cycle int32, choice int) {
	count := min((to-from)*step+1, p.II)
	for done := int32(0); done < count; done++ {
		cycle = from + done*step
		if choice := p.Table.Fit(op, p.Table.Row(cycle)); choice >= 0 {
			return cycle, choice
		}
		switch {
		case p.full == nil:
		case step > 0:
			done += int32(bits.TrailingZeros64(p.open(op, cycle+1)))
		default:
			done += int32(bits.LeadingZeros64(p.open(op, cycle-64)))
		}
	}
	return 0, -1
}

// open has a bit for each of 64 cycles in which an op may fit, since one of its choices meets no full cell.
func (p *Partial) open(op, from int32) uint64 {
	var open uint64
	for _, claims := range p.Table.Ways(op) {
		var closed uint64
		for _, c := range claims {
			if c.Units > 0 {
				row := p.Table.Row(from + c.At)
				words := p.full[c.Resource][row/64:]
				closed |= words[0]>>(row%64) | words[1]<<(64-row%64)
			}
		}
		open |= ^closed
	}
	return open
}

// Place gives an op a cycle and a choice, whether or not they are free.
func (p *Partial) Place(op, cycle int32, choice int) {
	row := p.Table.Row(cycle)
	p.Issue[op], p.Choices[op] = cycle, uint8(choice)
	p.next[op], p.first[row] = p.first[row], op
	p.claim(op, row, 1)
}

// Remove undoes Place.
func (p *Partial) Remove(op int32) {
	row := p.Table.Row(p.Issue[op])
	link := &p.first[row]
	for *link != op {
		link = &p.next[*link]
	}
	*link, p.Issue[op] = p.next[op], Unplaced
	p.claim(op, row, -1)
}

func (p *Partial) claim(op, row, sign int32) {
	claims := p.Table.Ways(op)[p.Choices[op]]
	p.Table.add(claims, row, sign)
	if p.full == nil {
		return
	}
	for i := range claims {
		c := &claims[i]
		cell := p.Table.Cell(c, row)
		for bit := cell - c.base; bit < p.II+64 && c.mask != 0; bit += p.II {
			word := &p.full[c.Resource][bit/64]
			*word &^= 1 << (bit % 64)
			if p.Table.Free[cell] <= 0 {
				*word |= 1 << (bit % 64)
			}
		}
	}
}

// Rivals appends the placed ops that must go if an op is to take a cycle and a choice: the neighbours whose
// dependences it would break, and enough holders of its resources, those with the least worth first.
// The choice must fit an empty table.
func (p *Partial) Rivals(rivals []int32, op, cycle int32, choice int, worth []int32) []int32 {
	start := len(rivals)
	for _, a := range p.Preds[op] {
		if p.Placed(a.Op) && p.Issue[a.Op]+a.Gap(p.II) > cycle && !slices.Contains(rivals[start:], a.Op) {
			rivals = append(rivals, a.Op)
		}
	}
	for _, a := range p.Succs[op] {
		if p.Placed(a.Op) && cycle+a.Gap(p.II) > p.Issue[a.Op] && !slices.Contains(rivals[start:], a.Op) {
			rivals = append(rivals, a.Op)
		}
	}
	claims, row := p.Table.Ways(op)[choice], p.Table.Row(cycle)
	for i := range claims {
		c := &claims[i]
		cell := p.Table.Cell(c, row)
		short := c.Units - p.Table.Free[cell]
		for k := start; k < len(rivals) && short > 0; k++ {
			short -= p.holds(rivals[k], p.Table.Row(p.Issue[rivals[k]]), cell)
		}
		for short > 0 {
			holder, units := p.cheapestHolder(c, cell, rivals[start:], worth)
			rivals = append(rivals, holder)
			short -= units
		}
	}
	return rivals
}

// holds returns the units of a cell that an op, placed in a row, has.
func (p *Partial) holds(op, row, cell int32) int32 {
	claims := p.Table.Ways(op)[p.Choices[op]]
	for i := range claims {
		if p.Table.Cell(&claims[i], row) == cell {
			return claims[i].Units
		}
	}
	return 0
}

func (p *Partial) cheapestHolder(c *Claim, cell int32, except, worth []int32) (holder, units int32) {
	holder = sim.None
	consider := func(row int32) {
		for op := p.first[row]; op != sim.None; op = p.next[op] {
			if holder != sim.None && worth[op] >= worth[holder] {
				continue
			}
			if held := p.holds(op, row, cell); held > 0 && !slices.Contains(except, op) {
				holder, units = op, held
			}
		}
	}
	if c.mask == 0 {
		for row := range p.II {
			consider(row)
		}
		return holder, units
	}
	for _, at := range p.offsets[c.Resource] {
		consider(p.Table.Row(cell - c.base - at))
	}
	return holder, units
}

// Finish returns the schedule once every op is placed, if it fits the registers or shorter lifetimes make it fit.
// It spoils p.
func (p *Partial) Finish() (Schedule, bool) {
	const rounds = 4
	for round := 0; p.excess(p.Schedule, p.Limits) > 0; round++ {
		if round == rounds {
			return Schedule{}, false
		}
		if round == 1 {
			p.shortenStages(p.Schedule)
		}
		if !p.tighten() && round > 0 {
			return p.Schedule, p.excess(p.Schedule, p.Limits) == 0
		}
	}
	return p.Schedule, true
}

// tighten delays each op that starts more lifetimes than it ends, and advances each that
// ends more than it starts, as far as its window has room. It reports whether any moved.
func (p *Partial) tighten() (moved bool) {
	for op := p.Len() - 1; op >= 0; op-- {
		moved = p.slide(op, 1) || moved
	}
	for op := range p.Len() {
		moved = p.slide(op, -1) || moved
	}
	return moved
}

func (p *Partial) slide(op, step int32) bool {
	now, choice := p.Issue[op], int(p.Choices[op])
	far, late := p.Window(op)
	if step > 0 {
		far = late
	}
	if far == now || far == NoEarly || far == NoLate {
		return false
	}
	before := p.lifetimes(op, now)
	if p.lifetimes(op, far) >= before {
		return false
	}
	p.Remove(op)
	// The sum is convex, so it is less all the way there.
	cycle, other := p.Scan(op, far, now, -step)
	if other < 0 {
		cycle, other = now, choice
	}
	p.Place(op, cycle, other)
	return cycle != now
}

// lifetimes sums those that an op affects, if it were in a cycle, but for a constant.
func (p *Partial) lifetimes(op, cycle int32) int64 {
	now := p.Issue[op]
	p.Issue[op] = cycle
	sum := -int64(cycle) * int64(len(p.Writes[op]))
	for _, read := range p.Reads[op] {
		sum += int64(p.Values[read.Value].death(p.Issue, p.II))
	}
	p.Issue[op] = now
	return sum
}
