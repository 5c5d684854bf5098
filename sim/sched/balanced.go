package sched

import (
	"slices"

	"slotwise/sim"
	"slotwise/sim/spill"
)

func init() { Register("balanced", chooseBalanced) }

// A stance is one way to trade registers for cycles. No one is best on all regions.
// These were chosen on the built-in generators, by final cycles on dsp2.
type stance struct {
	guide     int   // which frugal order to follow, from the most frugal
	window    int   // how many of its next ops may be picked
	overdraft int32 // registers to take beyond a guide that is already over the limit
	loyalty   int32 // quarters of a cycle of path that an op loses for each place it would jump in the guide
	margin    int32 // with fewer registers free than this, ops that open a lineage go last
}

var stances = []stance{
	{guide: 0, window: 20, overdraft: 2, loyalty: 6},
	{guide: 0, window: 10, overdraft: 4, margin: 3},
	{guide: 0, window: 48, overdraft: 4},
	{guide: 1, window: 48, loyalty: 2, margin: 1},
	{guide: 1, window: 20, overdraft: 2},
}

// spillCost returns about how many cycles a schedule's spill code will add: one and a half for each op.
func spillCost(g *sim.Graph, s sim.Schedule) int32 {
	plan, err := spill.New(g, s)
	if err != nil {
		return 0 // no order can be allocated, so this does not tell them apart
	}
	return int32(3 * (plan.Stores + plan.Reloads) / 2)
}

// chooseBalanced keeps the cheapest of its attempts, and one within the register limits before any
// that is not. The most frugal order is among them. Ties go to the first, which is the source order.
func chooseBalanced(g *sim.Graph) Strategy {
	var best func() Strategy
	var least [2]int32
	predictable := g.Predictable()
	judge := func(strategy func() Strategy, s sim.Schedule) (fits bool) {
		excess, _ := registerDemand(g, s)
		cycles := g.Cycles(s)
		if !predictable {
			cycles = g.Simulate(s)
		}
		if excess > 0 {
			cycles += spillCost(g, s)
		}
		if cost := [2]int32{min(excess, 1), cycles}; best == nil || slices.Compare(cost[:], least[:]) < 0 {
			best, least = strategy, cost
		}
		return excess == 0
	}
	try := func(strategy func() Strategy) (fits bool) { return judge(strategy, Run(g, strategy())) }

	try(func() Strategy { return &source{reason: "source order: moving ops gains nothing"} })
	roomy := try(func() Strategy { return &criticalPath{plan: Plan{Expected: true}} })
	try(func() Strategy { return &criticalPath{plan: Plan{Direction: BottomUp, Expected: true}} })
	if roomy && predictable {
		return best()
	}
	orders := frugalOrders(g)
	judge(orders[0].strategy, orders[0].schedule)
	if orders[0].demand[0] > 0 { // all are over the limit, so what counts is how much each spills
		orders = append(orders, jammedOrders(g)...)
		for i := range orders {
			orders[i].demand[0] = spillCost(g, orders[i].schedule)
		}
		slices.SortStableFunc(orders, byDemand)
		judge(orders[0].strategy, orders[0].schedule)
	}
	guides := []*guide{newGuide(g, orders[0].ops), newGuide(g, orders[1].ops)}
	for _, stance := range stances {
		try(func() Strategy {
			return &balanced{stance: stance, budget: newBudget(guides[stance.guide], stance.window, stance.overdraft)}
		})
	}
	return best()
}

// balanced schedules top-down for latency, within the budget that a frugal order leaves it.
//
// A lineage is a chain of values that pass one register on, each defined by the last reader of the
// one before. An op that continues a lineage costs no register and may always go. One that opens
// a lineage must fit the budget.
type balanced struct {
	stance
	budget   *budget
	released []bool
	growth   []int32 // by register file, for the op in hand

	// These follow sim.Graph.Simulate, whose clock runs ahead of the zone's by the stalls so far.
	queues sim.Queues
	slip   int32
	timing []opTiming
}

type opTiming struct {
	due    int32 // when its operands arrive
	issued int32
	queued int32 // how long it then waits for buffered resources
}

// A candidate's merits decide in this order. Less is better.
const (
	byStall = iota
	byQueue
	byLineage
	byUrgency
	bySource
	merits
)

var balancedReasons = [merits]string{
	byStall:   "stalls least for its operands",
	byQueue:   "waits least for a buffered resource",
	byLineage: "continues a lineage, near the register limit",
	byUrgency: "most urgent",
	bySource:  "equally urgent: program order",
}

type candidate struct {
	merit [merits]int32
	place int // in the budget's window, or None
}

func (c *candidate) beats(other *candidate) bool {
	return c.place != sim.None && (other.place == sim.None || slices.Compare(c.merit[:], other.merit[:]) < 0)
}

func (b *balanced) Start(g *sim.Graph) Plan {
	b.released = make([]bool, g.Len())
	b.growth = make([]int32, len(g.Files))
	b.queues, b.timing = sim.NewQueues(g), make([]opTiming, g.Len())
	return Plan{Expected: true, Pressure: true}
}

func (b *balanced) Released(z *Zone, op int32) {
	b.released[op] = true
	for _, e := range z.env.Graph().Preds(op) {
		b.timing[op].due = max(b.timing[op].due, e.Arrival(b.timing[e.Op].issued, b.timing[e.Op].queued))
	}
}

func (b *balanced) Pick(d *Driver) Pick {
	z, pressure := d.Top, d.Top.Pressure()
	best := candidate{place: sim.None}
	runnerUp := candidate{place: sim.None}
	heldBack := false
	b.budget.rewind(pressure)
	for place, position := range b.budget.window {
		if op := b.budget.ops[position]; b.released[op] && z.Fits(op) {
			for file := range b.growth {
				b.growth[file] = pressure.Delta(op, int32(file))
			}
			// The guide's own next op may always go, so there is no deadlock.
			if place > 0 && !b.budget.allows(b.growth) {
				heldBack = true
			} else if c := b.weigh(d, op, place); c.beats(&best) {
				best, runnerUp = c, best
			} else if c.beats(&runnerUp) {
				runnerUp = c
			}
		}
		b.budget.pass(position)
	}
	if best.place == sim.None {
		return Pick{Zone: z, Op: sim.Wait}
	}
	op := b.budget.ops[b.budget.window[best.place]]
	timing := &b.timing[op]
	stall := max(0, timing.due-z.Cycle()-b.slip)
	if stall > 0 && z.CanWait() { // a stall would hold up whatever gets ready meanwhile
		return Pick{Zone: z, Op: sim.Wait}
	}
	b.budget.take(best.place)
	b.slip += stall
	timing.issued = z.Cycle() + b.slip
	timing.queued = b.queues.Join(z.Pattern(op), timing.issued)
	return Pick{z, op, reasonFor(best, runnerUp, heldBack)}
}

func (b *balanced) weigh(d *Driver, op int32, place int) candidate {
	z, c := d.Top, candidate{place: place}
	now := z.Cycle() + b.slip
	c.merit[byStall], c.merit[byQueue] = max(0, b.timing[op].due-now), b.queues.Delay(z.Pattern(op), now)
	for file, growth := range b.growth {
		limit := int32(d.Graph.Files[file].Registers)
		if growth > 0 && b.margin > 0 && limit > 0 && limit-z.Pressure().Count(int32(file)) < b.margin {
			c.merit[byLineage] = 1
		}
	}
	c.merit[byUrgency], c.merit[bySource] = b.loyalty*b.budget.window[place]-4*z.Path(op), op
	return c
}

func reasonFor(best, runnerUp candidate, heldBack bool) string {
	switch {
	case runnerUp.place != sim.None:
		merit := 0
		for best.merit[merit] == runnerUp.merit[merit] {
			merit++
		}
		return balancedReasons[merit]
	case heldBack:
		return "the others would need too many registers"
	}
	return "the only op in reach that fits"
}
