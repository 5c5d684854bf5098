package motion

// Heuristic takes the option that gains most. If none gains, it takes a move that costs nothing and prepares
// one that may: up for an op on a critical path, and down for one that then runs less often or frees others.
func (s *Search) Heuristic(d *Decision) int {
	// A move with no gain of its own must leave spareRegisters free, and may copy only out of a block with hotShare
	// of the cycles.
	const spareRegisters, hotShare = 2, 0.05
	best, from := 0, d.Options[0].Block
	for i, option := range d.Options {
		if option.Gain > d.Options[best].Gain {
			best = i
		}
	}
	for i := 1; i < len(d.Options) && best == 0; i++ {
		option := d.Options[i]
		prepares := d.Slack == 0 || d.Frees > 0 && s.Slack(d.Op) == 0
		if !d.Hoisting {
			prepares = d.Frees > 0 || s.Frequency(option.Block) < s.Frequency(from)
		}
		if prepares && option.Gain == 0 && option.Headroom >= spareRegisters &&
			(option.Copies == nil || s.Share(s.code[from].cost) >= hotShare) {
			best = i
		}
	}
	return best
}

// Run makes the rest of the decisions by Heuristic.
func (s *Search) Run() {
	for d := s.Next(); d != nil; d = s.Next() {
		s.Take(s.Heuristic(d))
	}
}
