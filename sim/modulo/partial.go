package modulo

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

// unplaced is the issue cycle of an op that has none.
const unplaced = math.MinInt32

// The ends of a window that no placed op limits.
const (
	noEarly = -unlimited
	noLate  = unlimited
)

// A partial is a schedule in the making, at one interval. Cycles may be negative.
type partial struct {
	*Goal
	Schedule
	table *Table

	roster  roster
	holders []holder
	full    [][]uint64 // by resource: a bit for each row with no unit free, and then the first 64 again
}

// bitsFrom is the least interval at which free rows are sought 64 at a time.
const bitsFrom = 64

// newPartial returns a schedule with no op placed, or nil if some op can never be placed at this interval.
func newPartial(g *Goal, ii int32) *partial {
	p := &partial{Goal: g, Schedule: newSchedule(g.Loop, ii), table: newTable(g.Loop, ii, nil)}
	if !p.table.admits() {
		return nil
	}
	p.roster = newRoster(p.table, p.Choices)
	fill(p.Issue, unplaced)
	if ii >= bitsFrom {
		for range g.Resources {
			p.full = append(p.full, make([]uint64, ii/64+3))
		}
	}
	return p
}

// placed reports whether an op has a cycle.
func (p *partial) placed(op int32) bool { return p.Issue[op] != unplaced }

// window returns the first and last cycles that an op's placed neighbours allow.
func (p *partial) window(op int32) (early, late int32) {
	early, late = noEarly, noLate
	for _, a := range p.Preds[op] {
		if p.placed(a.Op) {
			early = max(early, p.Issue[a.Op]+a.Gap(p.II))
		}
	}
	for _, a := range p.Succs[op] {
		if p.placed(a.Op) {
			late = min(late, p.Issue[a.Op]-a.Gap(p.II))
		}
	}
	return early, late
}

// scan returns the first cycle in which an op's resources are free, going from one cycle
// to another in steps of 1 or -1, and its choice there. The choice is -1 if there is none.
func (p *partial) scan(op, from, to, step int32) (cycle int32, choice int) {
	count := min((to-from)*step+1, p.II)
	for done := int32(0); done < count; done++ {
		cycle = from + done*step
		if choice := p.table.Fit(op, p.table.Row(cycle)); choice >= 0 {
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
func (p *partial) open(op, from int32) uint64 {
	var open uint64
	for _, claims := range p.table.Ways(op) {
		var closed uint64
		for _, c := range claims {
			if c.Units > 0 {
				row := p.table.Row(from + c.At)
				words := p.full[c.Resource][row/64:]
				closed |= words[0]>>(row%64) | words[1]<<(64-row%64)
			}
		}
		open |= ^closed
	}
	return open
}

// place gives an op a cycle and a choice, whether or not they are free.
func (p *partial) place(op, cycle int32, choice int) {
	row := p.table.Row(cycle)
	p.Issue[op], p.Choices[op] = cycle, uint8(choice)
	p.roster.add(op, row)
	p.claim(op, row, 1)
}

// remove undoes place.
func (p *partial) remove(op int32) {
	row := p.table.Row(p.Issue[op])
	p.roster.remove(op, row)
	p.Issue[op] = unplaced
	p.claim(op, row, -1)
}

func (p *partial) claim(op, row, sign int32) {
	claims := p.table.Ways(op)[p.Choices[op]]
	p.table.add(claims, row, sign)
	if p.full == nil {
		return
	}
	for i := range claims {
		c := &claims[i]
		cell := p.table.Cell(c, row)
		for bit := cell - c.base; bit < p.II+64 && c.mask != 0; bit += p.II {
			word := &p.full[c.Resource][bit/64]
			*word &^= 1 << (bit % 64)
			if p.table.Free[cell] <= 0 {
				*word |= 1 << (bit % 64)
			}
		}
	}
}

// rivals appends the placed ops that must go if an op is to take a cycle and a choice: the neighbours whose
// dependences it would break, and enough holders of its resources, those with the least worth first.
// The choice must fit an empty table.
func (p *partial) rivals(rivals []int32, op, cycle int32, choice int, worth []int32) []int32 {
	start := len(rivals)
	for _, a := range p.Preds[op] {
		if p.placed(a.Op) && p.Issue[a.Op]+a.Gap(p.II) > cycle && !slices.Contains(rivals[start:], a.Op) {
			rivals = append(rivals, a.Op)
		}
	}
	for _, a := range p.Succs[op] {
		if p.placed(a.Op) && cycle+a.Gap(p.II) > p.Issue[a.Op] && !slices.Contains(rivals[start:], a.Op) {
			rivals = append(rivals, a.Op)
		}
	}
	claims, row := p.table.Ways(op)[choice], p.table.Row(cycle)
	for i := range claims {
		c := &claims[i]
		cell := p.table.Cell(c, row)
		short := c.Units - p.table.Free[cell]
		if short <= 0 {
			continue
		}
		p.holders = p.roster.holders(p.holders[:0], cell)
		rank := func(h holder) int32 {
			if slices.Contains(rivals[start:], h.op) {
				return math.MinInt32
			}
			return worth[h.op]
		}
		slices.SortFunc(p.holders, func(a, b holder) int { return cmp.Compare(rank(a), rank(b)) })
		for k := 0; short > 0; k++ {
			short -= p.holders[k].units
			if rank(p.holders[k]) != math.MinInt32 {
				rivals = append(rivals, p.holders[k].op)
			}
		}
	}
	return rivals
}

// finish returns the schedule once every op is placed, if it fits the registers or shorter lifetimes make it fit.
// It spoils p.
func (p *partial) finish() (Schedule, bool) {
	const rounds = 4
	for round := 0; p.excess(p.Schedule, p.Limits) > 0; round++ {
		if round == rounds || round > 0 && p.hopeless() {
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

// hopeless reports whether a schedule needs half as many registers again as there are.
func (p *partial) hopeless() bool {
	for file, peak := range p.Registers(p.Schedule) {
		if peak-p.Limits[file] > max(p.Limits[file]/2, 2) {
			return true
		}
	}
	return false
}

// tighten delays each op that starts more lifetimes than it ends, and advances each that
// ends more than it starts, as far as its window has room. It reports whether any moved.
func (p *partial) tighten() (moved bool) {
	for op := p.Len() - 1; op >= 0; op-- {
		moved = p.slide(op, 1) || moved
	}
	for op := range p.Len() {
		moved = p.slide(op, -1) || moved
	}
	return moved
}

func (p *partial) slide(op, step int32) bool {
	now, choice := p.Issue[op], int(p.Choices[op])
	far, late := p.window(op)
	if step > 0 {
		far = late
	}
	if far == now || far == noEarly || far == noLate {
		return false
	}
	before := p.lifetimesAround(op, now)
	if p.lifetimesAround(op, far) >= before {
		return false
	}
	p.remove(op)
	// The sum is convex, so it is less all the way there.
	cycle, other := p.scan(op, far, now, -step)
	if other < 0 {
		cycle, other = now, choice
	}
	p.place(op, cycle, other)
	return cycle != now
}

// lifetimesAround sums those that an op affects, if it were in a cycle, but for a constant.
func (p *partial) lifetimesAround(op, cycle int32) int64 {
	now := p.Issue[op]
	p.Issue[op] = cycle
	sum := -int64(cycle) * int64(len(p.Writes[op]))
	for _, read := range p.Reads[op] {
		sum += int64(p.Values[read.Value].Death(p.Issue, p.II))
	}
	p.Issue[op] = now
	return sum
}
