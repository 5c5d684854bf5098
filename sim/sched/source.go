package sched

import (
	"cmp"

	"slotwise/sim"
)

func init() { Register("source", func(*sim.Graph) Strategy { return &source{} }) }

// Source issues each op as early as it can, but never before the previous one.
func Source(g *sim.Graph) sim.Schedule { return Run(g, &source{}) }

type source struct {
	order  []int32 // to follow in place of the program's, or nil
	next   int32
	reason string // why the source order was kept, if another heuristic chose it
}

func (*source) Start(*sim.Graph) Plan { return Plan{} }

func (*source) Released(*Zone, int32) {}

func (s *source) Pick(d *Driver) Pick {
	op := s.next
	s.next++
	if s.order != nil {
		op = s.order[op]
	}
	return Pick{d.Top, op, cmp.Or(s.reason, "source order")}
}
