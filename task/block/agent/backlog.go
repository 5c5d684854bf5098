package agent

import (
	"math"
	"math/bits"
)

// A backlog holds the work that unissued ops have for one pool, in levels of falling tail.
// For each level, the work at it and above must pass through the pool before that level's
// tail can run: Jackson's bound. It is a segment tree, so that a change or a question takes logarithmic time.
// Node 1 is the root, and the second half holds the levels.
type backlog []span

type span struct {
	work   int32 // in ticks
	length int32 // the greatest sum of a level's tail and the work up to it in this span, or empty
}

const empty = math.MinInt32 / 2

func newBacklog(levels int32) backlog {
	b := make(backlog, 2<<bits.Len32(uint32(levels-1)))
	for i := range b {
		b[i].length = empty
	}
	return b
}

func join(first, second span) span {
	return span{first.work + second.work, max(first.length, first.work+second.length)}
}

// addToLeaf changes a level, and returns its node. The spans above it are then stale.
func (b backlog) addToLeaf(level, work, tail int32) int {
	node := len(b)/2 + int(level)
	leaf := &b[node]
	leaf.work += work
	leaf.length = leaf.work + tail
	if leaf.work == 0 {
		leaf.length = empty
	}
	return node
}

func (b backlog) rebuild() {
	for node := len(b)/2 - 1; node > 0; node-- {
		b[node] = join(b[2*node], b[2*node+1])
	}
}

func (b backlog) remove(level, work, tail int32) {
	for node := b.addToLeaf(level, -work, tail) / 2; node > 0; node /= 2 {
		b[node] = join(b[2*node], b[2*node+1])
	}
}

func (b backlog) whole() span { return b[1] }

// around returns the bound that the levels above a level give, and the one that it and the rest give.
// Serving an op of that level now delays the first and not the second.
func (b backlog) around(level int32) (above, rest int32) {
	node := len(b)/2 + int(level)
	before, after := span{length: empty}, b[node]
	for ; node > 1; node /= 2 {
		if node&1 == 1 {
			before = join(b[node-1], before)
		} else {
			after = join(after, b[node+1])
		}
	}
	return before.length, before.work + after.length
}
