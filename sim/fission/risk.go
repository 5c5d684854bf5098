package fission

import "math"

// Loss returns how much longer a plan takes than the loop as it stands, in percent. A gain is negative.
func (m *Model) Loss(plan Plan) int64 {
	original := max(m.Cost(None(m)), 1)
	return 100 * (m.Cost(plan) - original) / original
}

// WorstLoss returns a plan's greatest Loss on data that sends every trip along one path. A path marks the ops that run.
// That is the worst case for vectorised conditional code: a scalar loop jumps over the other paths for free,
// and a vector loop still runs them all.
func (m *Model) WorstLoss(plan Plan, paths [][]bool) int64 {
	worst := int64(math.MinInt64)
	for _, path := range paths {
		along := (&Model{Graph: m.Graph, Target: m.Target, busy: m, path: path}).prepare()
		worst = max(worst, along.Loss(plan))
	}
	return worst
}

// skips reports whether a part of so many lanes jumps over an op.
func (m *Model) skips(op, lanes int) bool { return m.path != nil && lanes == 1 && !m.path[op] }
