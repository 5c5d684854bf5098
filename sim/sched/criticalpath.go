package sched

import (
	"sync"

	"slotwise/sim"
)

func init() {
	Register("critical-path", func(*sim.Graph) Strategy { return &criticalPath{} })
	Register("bottom-up", func(*sim.Graph) Strategy { return &criticalPath{plan: Plan{Direction: BottomUp}} })
	Register("both-ends", func(*sim.Graph) Strategy { return &criticalPath{plan: Plan{Direction: BothEnds}} })
}

// CriticalPath is the baseline of every comparison: cycle by cycle, it issues the ready op
// that fits and has the longest path to the region's end. Ties go to program order.
func CriticalPath(g *sim.Graph) sim.Schedule { return ByPriority(g, g.Height) }

// ByPriority is CriticalPath with any priorities: greater ones go first.
func ByPriority(g *sim.Graph, priority []int32) sim.Schedule {
	c := prioritisers.Get().(*criticalPath)
	c.priority = priority
	s := Run(g, c)
	prioritisers.Put(c)
	return s
}

// prioritisers keeps their heaps, which a top-down run leaves empty.
var prioritisers = sync.Pool{New: func() any { return new(criticalPath) }}

type criticalPath struct {
	plan     Plan
	priority []int32 // top-down only; nil for Zone.Path
	// Ops of one class fit or not together, so only the best of each needs a look.
	// The heaps hold a zone's own numbers, so that ties keep program order at the bottom too.
	top, bottom []sim.Heap
}

func (c *criticalPath) Start(g *sim.Graph) Plan {
	if classes := len(g.Patterns); len(c.top) != classes {
		heaps := make([]sim.Heap, 2*classes)
		c.top, c.bottom = heaps[:classes], heaps[classes:]
	}
	return c.plan
}

func (c *criticalPath) ready(z *Zone) []sim.Heap {
	if z.AtBottom() {
		return c.bottom
	}
	return c.top
}

func (c *criticalPath) Released(z *Zone, op int32) {
	priority := c.priority
	if priority == nil {
		priority = z.env.Graph().Height
	}
	op = z.flip(op)
	c.ready(z)[z.env.Class(op)].Push(-priority[op], op)
}

func (c *criticalPath) Pick(d *Driver) Pick {
	// The two ends advance in step, and so meet in the middle.
	z := d.Top
	if z == nil || d.Bottom != nil && d.Bottom.Cycle() < z.Cycle() {
		z = d.Bottom
	}
	best := c.best(d, z)
	if best == nil {
		return Pick{Zone: z, Op: sim.Wait}
	}
	key, _ := best.Top()
	pick := Pick{Zone: z, Op: z.flip(best.Pop())}
	if d.Explaining() {
		pick.Reason = pathReason(key, c.best(d, z))
	}
	return pick
}

// best returns the heap whose top is the best op that fits, or nil.
func (c *criticalPath) best(d *Driver, z *Zone) (best *sim.Heap) {
	ready := c.ready(z)
	for class := range ready {
		ops := &ready[class]
		for c.plan.Direction == BothEnds && len(*ops) > 0 {
			if _, op := ops.Top(); !d.Taken(z.flip(op)) {
				break
			}
			ops.Pop()
		}
		if len(*ops) > 0 && (best == nil || ops.Before(*best)) && z.env.Fits(int32(class)) {
			best = ops
		}
	}
	return best
}

func pathReason(key int32, runnerUp *sim.Heap) string {
	if runnerUp == nil {
		return "the only op that fits"
	}
	if next, _ := runnerUp.Top(); next == key {
		return "equal paths: program order"
	}
	return "longest path"
}
