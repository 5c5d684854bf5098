package schema

// MostRuns returns how many runs the sweep has once every trial has started.
func (s *Sweep) MostRuns() int { return min(s.SpaceSize(), s.RunCap) * len(s.Seeds) }

// SpaceSize returns how many configurations there are, or just over MaxTrials.
func (s *Sweep) SpaceSize() int {
	size := 1
	for _, p := range s.Parameters {
		size *= len(p.Values)
		if p.Distribution != nil || size > MaxTrials {
			size = MaxTrials + 1
		}
	}
	return size
}
