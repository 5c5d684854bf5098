package vliw

import (
	"cmp"
	"hash/crc32"
	"math"
	"slices"

	"slotwise/llvm/hexagon/isa"
)

// estimate turns LLVM's probabilities, which each way holds as its likely flow, into flows under every guess.
// What a block's probabilities leave of 1 is the chance that it returns.
func (f *Function) estimate() {
	for b := range f.blocks() {
		b.guess()
	}
	for b := range f.blocks() {
		for _, o := range b.ops {
			if o.is(isa.Setup) {
				b.refineLoop(o)
			}
		}
	}
	f.solveFlow()
}

// guess depends only on the IR blocks involved, so that different code for one function meets the same guesses.
func (b *block) guess() {
	slices.SortStableFunc(b.ways, func(x, y way) int {
		return cmp.Or(cmp.Compare(y.flow[likely], x.flow[likely]), cmp.Compare(x.to.origin(), y.to.origin()))
	})
	odds, returns := make([]float64, len(b.ways), len(b.ways)+1), 1.0
	for i, w := range b.ways {
		odds[i], returns = max(w.flow[likely], 1e-9), returns-w.flow[likely]
	}
	if returns > 1e-6 {
		odds = append(odds, returns)
	}
	coins := crc32.ChecksumIEEE([]byte(b.origin()))
	for k, guess := range guesses {
		weights, sum := make([]float64, len(odds)), 0.0
		for i, p := range odds {
			weights[i] = 1
			for range guess.quarters {
				weights[i] *= math.Sqrt(math.Sqrt(p))
			}
			if heads := (int(coins>>max(guess.coin, -guess.coin))+i)&1 == 1; guess.coin != 0 && heads == (guess.coin > 0) {
				weights[i] *= lean
			}
			sum += float64(weights[i])
		}
		for i := range b.ways {
			b.ways[i].flow[k] = weights[i] / sum
		}
	}
}

func (b *block) origin() string {
	if b.source == nil {
		return ""
	}
	return b.source.Origin()
}

// chance sets the probability that a block with two ways takes one of them.
func (b *block) chance(to *block, p Cycles) {
	for i := range b.ways {
		if b.ways[i].flow = p; b.ways[i].to != to {
			b.ways[i].flow = p.rest()
		}
	}
}

// refineLoop corrects LLVM's estimate for a hardware loop that b sets up. The count may be a constant. Else,
// the branches by which a software-pipelined loop skips its kernel have even odds, and should have those of its exit.
func (b *block) refineLoop(setup *op) {
	loop := setup.target
	at := slices.IndexFunc(loop.preds, func(latch *block) bool { return latch.endsLoop() == loop && len(latch.ways) == 2 })
	if at < 0 {
		return
	}
	latch := loop.preds[at]
	if setup.code.Operands[1].Kind == isa.Immediate {
		latch.chance(loop, uniform(1-1/float64(max(setup.args[1], 1))))
		return
	}
	for entered := loop; latch == loop && len(b.ways) == 2 && b.endsLoop() == nil; entered, b = b, b.preds[0] {
		if b.chance(entered, latch.flowTo(loop)); b.origin() != loop.origin() || b.origin() == "" || len(b.preds) != 1 || b.preds[0] == entered {
			break
		}
	}
}

// endsLoop returns the start of the hardware loop that a block ends, or nil.
func (b *block) endsLoop() *block {
	if n := len(b.ops); n > 0 && b.ops[n-1].is(isa.EndLoop) {
		return b.ops[n-1].target
	}
	return nil
}

// term is a block's share in how often another runs.
type term struct {
	from  int
	share Cycles
}

// solveFlow turns probabilities into flows. It solves the linear equations by elimination, which in
// reverse postorder leaves each block in terms of only the headers of the loops around it.
func (f *Function) solveFlow() {
	order, rank := f.reversePostorder()
	n := len(order)
	sums := make([][]term, n) // by rising rank, with rank n for the constant
	for i, b := range order {
		var sum []term
		if i == 0 {
			sum = []term{{n, uniform(1)}}
		}
		for _, pred := range b.preds {
			if from, reached := rank[pred]; reached {
				sum = addTerm(sum, term{from, pred.flowTo(b)})
			}
		}
		sums[i] = sum
	}
	// Going backwards, each block's equation is put into those that use it and come before it.
	users := make([][]int, n)
	for i, sum := range sums {
		for _, t := range sum {
			if t.from > i && t.from < n {
				users[t.from] = append(users[t.from], i)
			}
		}
	}
	for i := n - 1; i >= 0; i-- {
		own, sum := takeTerm(sums[i], i)
		for k := range own {
			own[k] = max(1-own[k], 1e-7) // a loop with no exit runs long, not forever
		}
		for j := range sum {
			sum[j].share = sum[j].share.over(own)
		}
		sums[i] = sum
		for _, user := range users[i] {
			var share Cycles
			share, sums[user] = takeTerm(sums[user], i)
			for _, t := range sum {
				size := len(sums[user])
				if sums[user] = addTerm(sums[user], term{t.from, t.share.times(share)}); len(sums[user]) > size && t.from > user && t.from < n {
					users[t.from] = append(users[t.from], user)
				}
			}
		}
	}
	for i, b := range order {
		for _, t := range sums[i] {
			if t.from < n {
				t.share = t.share.times(order[t.from].runs)
			}
			b.runs.add(&t.share, 1)
		}
	}
	for b := range f.blocks() {
		for i := range b.ways {
			b.ways[i].flow = b.ways[i].flow.times(b.runs)
		}
	}
}

func findTerm(sum []term, from int) (int, bool) {
	return slices.BinarySearchFunc(sum, from, func(t term, from int) int { return t.from - from })
}

func addTerm(sum []term, t term) []term {
	at, found := findTerm(sum, t.from)
	if !found {
		return slices.Insert(sum, at, t)
	}
	sum[at].share.add(&t.share, 1)
	return sum
}

func takeTerm(sum []term, from int) (Cycles, []term) {
	at, found := findTerm(sum, from)
	if !found {
		return Cycles{}, sum
	}
	share := sum[at].share
	return share, slices.Delete(sum, at, at+1)
}

func (f *Function) reversePostorder() ([]*block, map[*block]int) {
	var order []*block
	rank := map[*block]int{}
	var visit func(*block)
	visit = func(b *block) {
		rank[b] = 0
		for _, w := range b.ways {
			if _, seen := rank[w.to]; !seen {
				visit(w.to)
			}
		}
		order = append(order, b)
	}
	visit(f.entry)
	slices.Reverse(order)
	for i, b := range order {
		rank[b] = i
	}
	return order, rank
}
