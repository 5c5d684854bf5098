package modulo

import (
	"cmp"
	"context"
	"slices"
)

// MaxOptions is the most placements that a decision chooses among.
const MaxOptions = 12

// UnitCost is the cost of a unit too many in a cell that has not yet been in hand.
const UnitCost = 16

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
	// Cost is their sum, with each cell weighed by how often it has been in hand. At first a unit weighs UnitCost.
	Cost int64

	Moves    []int32 // by op: how often it has been placed anew
	LastMove []int32 // by op: the step at which it last moved
	previous []int32 // by op: its cycle before that

	least, marked int64 // the least that has been overfull, and what that was at the last look

	options []Option
	holders []holder
	ranked  []ranked
	costs   [2*holderReach + 1]int32
}

// Repair climbs through the intervals with one Pass for each, which always takes the option of the best Score.
func Repair(ctx context.Context, l *Loop) (Result, error) {
	g := NewGoal(l)
	return g.Climb(ctx, func(ii int32) (Schedule, bool) {
		p := NewPass(g, g.Draft(ii))
		succeeded := p.Follow(ctx)
		return p.Schedule(), succeeded
	})
}

// Follow takes the option of the best Score until the pass ends, and reports whether it succeeded.
func (p *Pass) Follow(ctx context.Context) bool {
	for options := p.Options(); len(options) > 0 && ctx.Err() == nil; options = p.Options() {
		p.Take(options[0])
	}
	return p.Succeeded()
}

// Draft returns a start for a pass: the plain schedule squeezed into an interval, with its lifetimes shortened.
func (g *Goal) Draft(ii int32) Schedule {
	p := &partial{Goal: g, Schedule: g.rescaled(g.Plain, ii, 0)}
	for op := g.Len() - 1; op >= 0; op-- {
		if _, late := p.window(op); late != noLate && p.lifetimesAround(op, late) < p.lifetimesAround(op, p.Issue[op]) {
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
		Moves: make([]int32, g.Len()), LastMove: slices.Repeat([]int32{-unlimited}, len(g.Ops)),
		previous: slices.Clone(d.Issue),
	}
	for op, row := range d.rows {
		p.roster.add(int32(op), row)
	}
	fill(d.weight, UnitCost)
	for cell, free := range d.table.Free {
		if p.isRegister(int32(cell)) {
			p.Crowd -= min(free, 0)
		} else {
			p.Clash -= min(free, 0)
		}
	}
	p.least = int64(p.Clash + p.Crowd)
	p.Cost = UnitCost * p.least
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
	for len(p.options) == 0 && p.Steps < p.Budget && !p.stalled() && p.advance() {
		p.Steps++
		p.d.weight[p.Cell] += cellStep
		p.Cost -= cellStep * int64(p.d.table.Free[p.Cell])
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

// stalled ends a pass that is gaining too slowly to finish within its budget.
// It looks once in as many steps as there are ops, and never in a short loop's whole budget.
func (p *Pass) stalled() bool {
	period := max(p.d.Len(), BudgetRatio*longLoop/2)
	p.least = min(p.least, int64(p.Clash+p.Crowd))
	if p.Steps%period != 0 {
		return false
	}
	if p.Steps > 0 && (p.marked-p.least)*int64(p.Budget-p.Steps) < p.least*int64(period) {
		p.Steps = p.Budget
		return true
	}
	p.marked = p.least
	return false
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
	p.Cost += int64(o.ClashWeight + o.CrowdWeight)
}
