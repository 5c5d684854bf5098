package task

import (
	"slotwise/models"
	"slotwise/schema"
)

// memory estimates the bytes that one shard needs at its peak. A shard holds every decision made on
// one training item at once, so the largest item decides. The constants are fitted to measurements:
// see TestMemoryIsEstimatedWithinAFactorOfThree.
func (t *Task) memory(frozen schema.Frozen) int64 {
	p, c, ops := frozen.Spec.Params, t.Network(frozen.Spec.Params), float64(frozen.LargestItem)
	episodes := 1.0
	if p.Algorithm == "ppo" {
		episodes = float64(p.Samples)
	}
	decisions := episodes * ops
	nodes := ops
	if p.Encode == "step" { // each decision has a graph of its own
		nodes = decisions * ops
	}
	relations := 1
	if c.Network == models.SplitGAT {
		relations = 3
	}
	const candidates, resources = 16, 8 // at a decision, about
	perNode := c.NodeFeatures + 2*c.Width + 2*c.DecoderWidth + 2*c.Depth*(relations+1)*c.Width
	perDecision := candidates*(c.CandidateFeatures+2) + c.GlobalFeatures + resources*c.StageFeatures
	weights := c.Depth*(relations+1)*c.Width*c.Width + 4*c.DecoderWidth*(c.DecoderWidth+c.Width)
	// An update holds every shard's gradient, and the states before and after.
	floats := nodes*float64(perNode) + decisions*float64(perDecision) + float64(weights*(16+p.Shards))

	const garbage = 2 // buffers grow by copying, and Go collects only when the heap has doubled
	bytes := int64(4 * garbage * floats)
	for _, blob := range frozen.Blobs {
		bytes += int64((1 + parsedGrowth) * len(blob))
	}
	if t.Memory != nil {
		bytes += t.Memory(frozen)
	}
	if bytes > maxKeptBytes {
		return bytes
	}
	// The slot also keeps a batch's features for further epochs.
	items := float64(p.Shards) * (1 + float64(p.ShardSteps-1)/max(decisions, 1))
	features := items * (nodes*float64(c.NodeFeatures) + decisions*float64(perDecision))
	return bytes + garbage*int64(min(4*features, float64(shelfRoom(p))))
}

// shelfRoom is how many bytes of features a worker slot may keep from one epoch to the next.
func shelfRoom(p schema.Params) int {
	if p.Epochs == 1 {
		return 0
	}
	return 160 << 20 // a default batch fits
}

// maxKeptBytes is the estimate above which a job's buffers are not kept for the next.
const maxKeptBytes = 1 << 30
