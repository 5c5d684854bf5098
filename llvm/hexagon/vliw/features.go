package vliw

import (
	"math"
	"math/bits"

	"slotwise/llvm/hexagon/isa"
)

// sketch is what the move policy reads of a block's packets. It is drawn when first needed.
// Its counts are small because every move copies them.
type sketch struct {
	mentioned               regs
	drawn                   bool
	packets, words          int16
	firstWords, lastWords   int16
	chain                   int16 // the cycles that true dependences through registers take
	calls, memory, guarded  int16
	rewritable              int16
	firstOps, firstHarmless int16 // of its body, in the first packet
	firstAnchored           int16
	lastOps, branches       int16
}

func (b *block) sketched() *sketch {
	if k := &b.sketch; !k.drawn {
		*k = sketch{drawn: true}
		var ready [units]int16
		for first, end := range b.packets() {
			k.lastWords, k.lastOps = int16(b.words(first, end)), 0
			if k.packets, k.words = k.packets+1, k.words+k.lastWords; first == 0 {
				k.firstWords = k.lastWords
			}
			for _, o := range b.ops[first:end] {
				k.add(o, first == 0, &ready)
			}
		}
	}
	return &b.sketch
}

func (k *sketch) add(o *op, first bool, ready *[units]int16) {
	var cycle int16
	for r := o.reads; r != 0; r &= r - 1 {
		cycle = max(cycle, ready[r.lowest()])
	}
	k.chain, k.mentioned = max(k.chain, cycle+1), k.mentioned|o.reads
	if o.isBranch() {
		k.branches++
		return
	}
	if o.is(isa.Call | isa.Opaque) {
		k.calls++
	} else {
		k.mentioned |= o.writes
		for r := o.writes; r != 0; r &= r - 1 {
			ready[r.lowest()] = cycle + count(r.lowest() < p0) + count(o.timing.latest != 0)
		}
	}
	k.lastOps++
	k.memory += count(o.memory != nil)
	k.guarded += count(o.guarded())
	k.rewritable += count(o.code == addImmediate() || o.code.PostIncrement || o.isCopy())
	if first {
		k.firstOps++
		k.firstHarmless += count(o.harmless())
		k.firstAnchored += count(o.anchored())
	}
}

func count(holds bool) int16 {
	if holds {
		return 1
	}
	return 0
}

func flag(holds bool) float32 { return float32(count(holds)) }

// squash is near a quarter of log2(1+x), with the sign of x. It reads the logarithm off the float's bits.
func squash[T int | int16 | int32 | int64 | float64](x T) float32 {
	word := math.Float32bits(float32(x))
	magnitude := math.Float32frombits(word&^(1<<31)) + 1
	log := float32(int32(math.Float32bits(magnitude))-127<<23) / (4 << 23)
	return math.Float32frombits(math.Float32bits(log) | word&(1<<31))
}

// describe appends the features of a block, in the excursion that is under way if there is one.
func (s *search) describe(features []float32, b *block) []float32 {
	k, cycles := b.sketched(), int16(b.cycles)
	free := s.free &^ b.liveIn &^ k.mentioned
	features = append(features,
		squash(len(b.ops)), squash(cycles), flag(cycles == 1), squash(4*cycles-k.words),
		squash(cycles-k.chain), squash(2*cycles-k.memory), squash(cycles-k.packets),
		float32(k.words)/float32(4*cycles+1), float32(k.firstWords)/4, float32(k.lastWords)/4, float32(k.lastOps)/4,
		float32(k.firstOps)/4, float32(k.firstOps-k.firstHarmless)/2, flag(k.firstAnchored > 0),
		flag(int(k.branches) == len(b.ops)),
		squash(k.calls), squash(k.guarded), squash(k.rewritable), float32(k.branches)/2,
		squash(bits.OnesCount64(uint64(free&general))), float32(bits.OnesCount64(uint64(free&predicates)))/4,
		flag(b.endsLoop() == b), flag(b.endsLoop() != nil), flag(b.pinned), flag(b.fall != nil),
		squash(s.maxSize-s.size)/2, squash(64*s.share(b)),
	)
	features = b.describeWaysIn(features)
	features = b.describeWaysOut(features)
	var all int32
	for _, tries := range b.tries {
		features, all = append(features, squash(tries)), all+tries
	}
	return s.describeExcursion(append(features, squash(all)), b)
}

func (b *block) describeWaysIn(features []float32) []float32 {
	var (
		runs, hottest     float64
		hotSpare, stalls  int16
		hotCertain, loops bool
	)
	spare, certain := int16(64), true
	for _, pred := range b.preds[:min(len(b.preds), maxPreds+1)] {
		k := pred.sketched()
		room := 4*int16(pred.cycles) - k.words
		if pred.runs[flatter] > hottest {
			hottest, hotSpare, hotCertain = pred.runs[flatter], room, len(pred.ways) == 1
		}
		stalls += count(pred.tail.stalls(&b.head))
		runs, spare = runs+pred.runs[flatter], min(spare, room)
		certain, loops = certain && len(pred.ways) == 1, loops || pred == b
	}
	own := max(b.runs[flatter], 1e-30)
	return append(features, squash(len(b.preds)), flag(len(b.preds) == 1),
		squash(min(runs/own, 64)), squash(min(4*hottest/own, 64)),
		squash(spare), squash(hotSpare), flag(certain), flag(hotCertain), flag(loops), squash(stalls))
}

func (b *block) describeWaysOut(features []float32) []float32 {
	if len(b.ways) == 0 {
		return append(features, make([]float32, 9)...)
	}
	w := &b.ways[b.likeliestWay()]
	var alone, stalls, bare bool
	for i := range min(len(b.ways), maxPreds) {
		to := b.ways[i].to
		alone, stalls = alone || len(to.preds) == 1, stalls || b.tail.stalls(&to.head)
		bare = bare || len(to.ops) > 0 && to.ops[0].isBranch()
	}
	k := w.to.sketched()
	return append(features, flag(len(b.ways) == 1),
		float32(w.flow[flatter]/max(b.runs[flatter], w.flow[flatter], 1e-30)), flag(len(w.to.preds) == 1),
		squash(len(w.to.ops)), squash(4*int16(w.to.cycles)-k.words), flag(w.to.pinned),
		flag(alone), flag(stalls), flag(bare))
}

func (s *search) describeExcursion(features []float32, b *block) []float32 {
	t := &s.trip
	if t.origin == nil {
		return features
	}
	// What it has cost so far, in cycles for each run of its origin.
	worst, least, runs := math.Inf(-1), math.Inf(1), &t.origin.runs
	for k := range s.cost {
		loss := (s.cost[k] - t.before.cost[k]) / max(runs[k], 1e-30)
		worst, least = max(worst, loss), min(least, loss)
	}
	cycles, ops := b.cycles, len(b.ops)
	for i := range s.journal {
		if old := &s.journal[i]; old.block == b {
			cycles, ops = old.state.cycles, len(old.state.ops)
			break
		}
	}
	features = append(features, 1, flag(b == t.origin), flag(b.leadsTo(t.origin)),
		squash(min(4*b.runs[flatter]/max(runs[flatter], 1e-30), 64)),
		squash(4*max(min(worst, 16), -16)), squash(4*max(min(least, 16), -16)),
		flag(worst > 1e-6), 2*squash(b.cycles-cycles), squash(len(b.ops)-ops), squash(s.size-t.before.size),
		squash(t.steps), squash(t.idle))
	for _, move := range [...]int{renameMove, rewriteMove, hoistMove, sinkMove, joinMove, rotateMove} {
		features = append(features, flag(t.opening == move))
	}
	return features
}
