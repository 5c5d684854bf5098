package exact

import (
	"context"
	"math"
	"time"

	"slotwise/sim"
)

// WorkPerMillisecond is about how much work one core does in a millisecond.
const WorkPerMillisecond = 250_000

// idleWork is the work of clearing or scanning so many cycles for a graph. What is charged for
// its ops covers that, unless long latencies or late releases leave nearly all the cycles idle.
func idleWork(g *sim.Graph, cycles int) int64 {
	const coveredByOp, coveredAlways = 64, 1024
	return int64(max(0, cycles-coveredByOp*len(g.Nodes)-coveredAlways))
}

// A budget ends a search after some work or some time, or when its context ends.
type budget struct {
	ctx       context.Context
	deadline  time.Time // zero for none
	limit     int64
	spent     int64
	nextCheck int64
}

func newBudget(ctx context.Context, options Options) *budget {
	b := &budget{ctx: ctx, limit: math.MaxInt64}
	if options.Work > 0 {
		b.limit = options.Work
	}
	if options.TimeLimit > 0 {
		b.deadline = time.Now().Add(options.TimeLimit)
	}
	return b
}

// spend records work, and reports whether any may follow.
func (b *budget) spend(work int64) bool {
	b.spent += work
	if b.spent >= b.nextCheck {
		b.nextCheck = b.spent + WorkPerMillisecond/8
		if b.ctx.Err() != nil || !b.deadline.IsZero() && time.Now().After(b.deadline) {
			b.limit = 0
		}
	}
	return b.spent < b.limit
}

// share returns a budget for part of what is left. The caller records what that spends.
func (b *budget) share(work int64) *budget {
	return &budget{ctx: b.ctx, deadline: b.deadline, limit: min(work, b.left()/2)}
}

// left estimates the work that remains.
func (b *budget) left() int64 {
	if b.deadline.IsZero() {
		return b.limit - b.spent
	}
	return min(b.limit-b.spent, time.Until(b.deadline).Microseconds()*(WorkPerMillisecond/1000))
}
