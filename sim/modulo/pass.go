package modulo

import (
	"cmp"
	"slices"

	"slotwise/sim"
)

// MaxOptions is the most placements that a decision chooses among.
const MaxOptions = 12

// How a pass finds placements.
const (
	cellWeight = 16 // the cost of a unit too many, at first
	cellStep   = 6  // what each turn in hand adds to that

	mostHolders  = 4  // of an overfull cell
	holderCycles = 3  // offered for each
	holderReach  = 10 // cycles either way
	holderBeyond = 3  // cycles outside its window
	mostLives    = 6  // ops that start or end a lifetime in an overfull row
	lifeReach    = 10 // cycles from that row
	lifeBeyond   = 3  // cycles past it

	pushCost   = 8  // the guess at what a cycle outside the window costs
	returnCost = 10 // of going back to the previous cycle
	restSteps  = 4  // for which an op that has moved is dearer to move again
)

// Pass is one attempt at one interval, made one decision at a time. It starts from a draft in which every op has
// a cycle that its dependences allow. Each decision takes the next overfull cell, of a resource or of a register file,
// and places one of the ops concerned anew. Like Iterative, it gives up after BudgetRatio placements an op.
type Pass struct {
	d      *draft
	roster roster

	Cell   int32 // the one in hand: an index in the table's Free
	Steps  int32
	Budget int32
	// Clash and Crowd are the units too many, summed over the cells of resources and of registers.
	Clash, Crowd int32

	Moves    []int32 // by op: how often it has been placed anew
	LastMove []int32 // by op: the step at which it last moved
	previous []int32 // by op: its cycle before that

	options []Option
	holders []holder
	ranked  []ranked
	costs   [2*holderReach + 1]int32
}

// Option is a placement, with what it would do.
type Option struct {
	Op, Shift int32
	Twin      int32 // a like op that takes its row in exchange, or sim.None

	Pushed                   int32 // the other ops that move
	Clash, Crowd             int32 // the changes in the pass's counts
	ClashWeight, CrowdWeight int32 // the same, with each cell weighed by how often it has been in hand
	Life                     int32 // the change in the sum of lifetimes
	Relief                   int32 // the units freed in the cell in hand
	Before, After            int32 // the cycles by which the op could then move alone, each way
	Returns                  bool  // whether it goes back to its previous cycle
	Score                    int32 // a fixed estimate of its cost
}

type ranked struct{ cycle, cost int32 }

// Draft returns a start for a pass: the plain schedule squeezed into an interval, with its lifetimes shortened.
func (g *Goal) Draft(ii int32) Schedule {
	p := &partial{Goal: g, Schedule: g.rescaled(g.Plain, ii, 0)}
	for op := g.Len() - 1; op >= 0; op-- {
		if _, late := p.window(op); late != noLate && p.lifetimes(op, late) < p.lifetimes(op, p.Issue[op]) {
			p.Issue[op] = late
		}
	}
	return p.Schedule
}

// NewPass starts from a draft, or from any schedule that meets the dependences at its own interval.
func NewPass(g *Goal, start Schedule) *Pass {
	d := newDraft(g, start.Clone())
	p := &Pass{
		d: d, roster: newRoster(d.table, d.Choices), Budget: BudgetRatio * g.Len(),
		Moves: make([]int32, g.Len()), LastMove: slices.Repeat([]int32{-unlimited}, len(g.Ops)), previous: slices.Clone(d.Issue),
	}
	for op, row := range d.rows {
		p.roster.add(int32(op), row)
	}
	fill(d.weight, cellWeight)
	for cell, free := range d.table.Free {
		if p.isRegister(int32(cell)) {
			p.Crowd -= min(free, 0)
		} else {
			p.Clash -= min(free, 0)
		}
	}
	return p
}

// Table returns the pass's table, registers included. The caller must not change it.
func (p *Pass) Table() *Table { return p.d.table }

// Schedule returns the pass's own draft, which is legal once the pass has succeeded.
func (p *Pass) Schedule() Schedule { return p.d.Schedule }

// Succeeded reports whether no cell is overfull.
func (p *Pass) Succeeded() bool { return !slices.ContainsFunc(p.d.table.Free, isNegative) }

func isNegative(free int32) bool { return free < 0 }

func (p *Pass) isRegister(cell int32) bool { return int(cell) >= len(p.d.Resources)*int(p.d.II) }

// Options takes the next overfull cell in hand, and returns the most promising placements, the best Score first.
// It returns none when the pass is over. They are valid until the next call.
func (p *Pass) Options() []Option {
	p.options = p.options[:0]
	for len(p.options) == 0 && p.Steps < p.Budget && p.advance() {
		p.Steps++
		p.d.weight[p.Cell] += cellStep
		if p.isRegister(p.Cell) {
			p.offerLives()
		}
		p.holders = p.roster.holders(p.holders[:0], p.Cell)
		for _, h := range p.holders[:min(len(p.holders), mostHolders)] {
			early, late := p.d.window(h.op)
			now, reach := p.d.Issue[h.op], min(p.d.II/2+1, holderReach)
			p.offer(h.op, max(early-holderBeyond, now-reach), min(late+holderBeyond, now+reach), holderCycles, false)
		}
	}
	slices.SortStableFunc(p.options, func(a, b Option) int { return cmp.Compare(a.Score, b.Score) })
	return p.options[:min(len(p.options), MaxOptions)]
}

// advance finds an overfull cell, from a new place in the table each time.
func (p *Pass) advance() bool {
	free := p.d.table.Free
	const goldenRatio = 0x9e3779b9 // of 2³², so that successive starts spread evenly
	from := int(uint64(uint32(p.Steps)*goldenRatio) * uint64(len(free)) >> 32)
	if i := slices.IndexFunc(free[from:], isNegative); i >= 0 {
		p.Cell = int32(from + i)
		return true
	}
	p.Cell = int32(slices.IndexFunc(free[:from], isNegative))
	return p.Cell >= 0
}

// offerLives offers the nearest ops that could take a lifetime out of the row in hand, by starting it later or ending it sooner.
func (p *Pass) offerLives() {
	d := p.d
	file, row := p.Cell/d.II-int32(len(d.Resources)), p.Cell%d.II
	offered := 0
	for away := int32(1); away <= min(d.II, lifeReach) && offered < mostLives; away++ {
		for op := p.roster.first[mod(row+1-away, d.II)]; op != sim.None; op = p.roster.next[op] {
			past := d.Issue[op] + away
			covers := func(v int32) bool { return d.Values[v].File == file && d.deaths[v] >= past }
			if slices.ContainsFunc(d.Writes[op], covers) && p.offer(op, past, past+lifeBeyond, 1, true) {
				offered++
			}
		}
		for op := p.roster.first[mod(row+away, d.II)]; op != sim.None; op = p.roster.next[op] {
			now := d.Issue[op]
			ends := func(r Read) bool {
				v, death := &d.Values[r.Value], d.deaths[r.Value]
				return v.File == file && death == now+r.Distance*d.II && d.Issue[v.Def] <= death-away
			}
			if slices.ContainsFunc(d.Reads[op], ends) && p.offer(op, now-away-lifeBeyond, now-away, 1, true) {
				offered++
			}
		}
	}
}

// offer adds the few cycles of a range that look cheapest for an op, and reports whether any served.
func (p *Pass) offer(op, from, to int32, count int, swap bool) bool {
	d := p.d
	now, ways, before := d.Issue[op], d.table.Ways(op), len(p.options)
	early, late := d.window(op)
	costs := p.costs[:to-from+1]
	clear(costs)
	d.addLifeCosts(costs, op, from)
	d.table.add(d.claims(op), d.rows[op], -1)
	p.ranked = p.ranked[:0]
	for i, cost := range costs {
		cycle := from + int32(i)
		if cycle == now && len(ways) == 1 {
			continue
		}
		_, price := d.cheapest(ways, mod(cycle, d.II), 0)
		cost += price + pushCost*max(0, early-cycle, cycle-late) + max(cycle-now, now-cycle)/4
		if cycle == p.previous[op] {
			cost += returnCost
		}
		at := len(p.ranked)
		for at > 0 && p.ranked[at-1].cost > cost {
			at--
		}
		if at < count {
			p.ranked = slices.Insert(p.ranked[:min(len(p.ranked), count-1)], at, ranked{cycle, cost})
		}
	}
	d.table.add(d.claims(op), d.rows[op], 1)
	for _, r := range p.ranked {
		o := Option{Op: op, Shift: r.cycle - now, Twin: sim.None}
		if p.try(o) && swap {
			if o.Twin = p.twin(op, mod(r.cycle, d.II)); o.Twin != sim.None {
				p.try(o)
			}
		}
	}
	return len(p.options) > before
}

func (p *Pass) twin(op, row int32) int32 {
	twin := p.roster.first[row]
	for twin != sim.None && (twin == op || p.d.kind[twin] != p.d.kind[op]) {
		twin = p.roster.next[twin]
	}
	return twin
}

// begin starts an option's change, and reports whether it pushes few enough ops.
func (p *Pass) begin(o *Option) bool {
	d := p.d
	if !d.push(o.Op, d.Issue[o.Op]+o.Shift, mostPushed) {
		return false
	}
	if o.Twin != sim.None && (d.moved[o.Twin] || !d.push(o.Twin, d.Issue[o.Twin]-o.Shift, mostPushed)) {
		return false
	}
	d.clash, d.crowd = 0, 0
	o.ClashWeight = d.moveClaims()
	o.CrowdWeight = d.moveLives()
	o.Clash, o.Crowd = d.clash, d.crowd
	return true
}

// try measures an option and adds it, if it can be made.
func (p *Pass) try(o Option) bool {
	d := p.d
	o.Relief = -d.table.Free[p.Cell]
	if !p.begin(&o) {
		d.undoPushes()
		return false
	}
	o.Relief += d.table.Free[p.Cell]
	o.Pushed = int32(len(d.moves) - 1)
	for _, l := range d.lives {
		o.Life += l.to - l.from
	}
	cycle := d.Issue[o.Op]
	early, late := d.window(o.Op)
	o.Before, o.After, o.Returns = min(cycle-early, d.II), min(late-cycle, d.II), cycle == p.previous[o.Op]
	d.undoLives()
	d.undoClaims()
	d.undoPushes()

	rest := max(0, restSteps-(p.Steps-p.LastMove[o.Op]))
	o.Score = o.ClashWeight + o.CrowdWeight + (o.Life+o.Pushed+p.Moves[o.Op])/2 + 3*rest
	if o.Returns {
		o.Score += returnCost
	}
	p.options = append(p.options, o)
	return true
}

// Take makes one of the last options.
func (p *Pass) Take(o Option) {
	d := p.d
	p.begin(&o)
	for _, m := range d.moves {
		p.roster.remove(m.op, m.row)
		p.roster.add(m.op, d.rows[m.op])
		p.LastMove[m.op], p.previous[m.op] = p.Steps, m.cycle
	}
	d.commit()
	p.Moves[o.Op]++
	p.Clash += o.Clash
	p.Crowd += o.Crowd
}
