package modulo

import (
	"slices"

	"slotwise/sim"
)

// How a pass finds placements.
const (
	cellStep = 6 // what each turn in hand adds to a cell's weight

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

// offerLives offers the nearest ops that could take a lifetime out of the row in hand,
// by starting it later or ending it sooner.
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

// push starts an option's change, and reports whether it pushes few enough ops.
func (p *Pass) push(o *Option) bool {
	d := p.d
	if !d.push(o.Op, d.Issue[o.Op]+o.Shift, mostPushed) {
		return false
	}
	return o.Twin == sim.None || !d.moved[o.Twin] && d.push(o.Twin, d.Issue[o.Twin]-o.Shift, mostPushed)
}

// begin is push, and then brings the table up to date.
func (p *Pass) begin(o *Option) bool {
	d := p.d
	if !p.push(o) {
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

// Outlets looks one step past an option. Of the cells that its op would share and overfill, it
// counts those that some other holder could leave for a free cycle of its own window, and those that none could.
func (p *Pass) Outlets(o Option) (open, closed int32) {
	d := p.d
	p.push(&o)
	d.moveClaims()
	claims := d.claims(o.Op)
	for i := range claims {
		cell := d.table.Cell(&claims[i], d.rows[o.Op])
		if d.table.Free[cell] >= 0 {
			continue
		}
		p.holders = p.roster.holders(p.holders[:0], cell)
		if slices.ContainsFunc(p.holders[:min(len(p.holders), mostHolders)], p.canLeave) {
			open++
		} else {
			closed++
		}
	}
	d.undoClaims()
	d.undoPushes()
	return open, closed
}

func (p *Pass) canLeave(h holder) bool {
	d := p.d
	if d.moved[h.op] {
		return false
	}
	early, late := d.window(h.op)
	now := d.Issue[h.op]
	from, to := max(early, now-holderReach), min(late, now+holderReach)
	d.table.add(d.claims(h.op), d.rows[h.op], -1)
	for from <= to && d.table.Fit(h.op, mod(from, d.II)) < 0 {
		from++
	}
	d.table.add(d.claims(h.op), d.rows[h.op], 1)
	return from <= to
}
