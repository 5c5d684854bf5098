package vliw

import (
	"math"
	"slices"

	"slotwise/models/ops"
)

// The move policy steers the search in excursions. One opens with a move that is made whatever it costs, and goes on
// with moves nearby that do no harm. It ends once the function is faster, or when going on is expected to gain less
// for its work than a fresh start would. If the function is then the worse for it, all of it is undone.

// action is a move in one of its variants.
type action struct{ move, variant int }

var actions = func() (all []action) {
	for i, m := range moves {
		for variant := range m.variants {
			all = append(all, action{i, variant})
		}
	}
	return all
}()

// Experience is what came of one action.
type Experience struct {
	Features [Features]float32
	Action   int
	Work     float32 // an opening's is that of its whole excursion
	Gain     float32 // its part in what the excursion saved, in cycles for each run of the block where that opened
}

// excursion is one that is under way.
type excursion struct {
	origin      *block
	before      mark
	opening     int // the move
	steps, idle int // those after the opening, and after the last that was kept
	near        []*block
}

// steering is the part of a search that only the move policy needs.
type steering struct {
	network     *Network
	inputs      ops.Matrix
	odds        []float32 // the running sums of the rates that were last evaluated
	trip        excursion
	candidates  []*block
	experiences []Experience // the excursion's, if they are wanted
}

const (
	evaluationWork = 14  // what the network and its features take for a block
	roundWork      = 50  // for each op of the function, before the blocks are weighed again
	maxSteps       = 64  // of an excursion
	maxCandidates  = 3   // blocks for each step, with the origin
	patience       = 0.5 // the share of a fresh start's rate at which an excursion is as likely to go on as to stop
	neutralMerit   = 0.3 // of a step that was kept and gained nothing, against 1 for one that gained
)

// steeredRound spreads some work over the blocks, by their heat and the rate that the policy expects of each.
func (s *search) steeredRound(blocks []*block) bool {
	s.trip.origin = nil
	weights, total, squares := make([]float64, len(blocks)), 0.0, 0.0
	for i, b := range blocks {
		if b.searchable() {
			rate := float64(heat(s.share(b)) * s.evaluate(b))
			total, squares = total+rate, squares+float64(rate*rate)
		}
		weights[i] = total
	}
	for end := min(s.work+roundWork*int64(s.size), s.options.Work); s.work < end && total > 0; s.work++ {
		if b := blocks[draw(s.random, weights)]; b.searchable() {
			s.explore(b, squares/total/heat(s.share(b)))
			s.journal = s.journal[:0]
		}
	}
	return total > 0
}

// share is the part of the function's cycles that one cycle of a block makes, as a mean over the guesses.
func (s *search) share(b *block) float64 { return b.runs.over(s.cost).mean() }

// evaluate rates each action on each of some blocks, and returns the rate to be expected of the one that pick draws.
func (s *search) evaluate(blocks ...*block) float64 {
	s.inputs.Resize(len(blocks), Features)
	for i, b := range blocks {
		row := s.inputs.Row(i)
		clear(row[len(s.describe(row[:0], b)):]) // an opening has no excursion to describe
	}
	s.work += evaluationWork * int64(len(blocks))
	logRates := s.network.Forward(s.inputs)
	var sum, squares float32
	s.odds = s.odds[:0]
	for i := range blocks {
		for _, y := range logRates.Row(i)[:len(actions)] {
			rate := roughExp(y)
			sum, squares = sum+rate, squares+float32(rate*rate)
			s.odds = append(s.odds, sum)
		}
	}
	return float64(squares / sum)
}

// roughExp is within 6% of e**x from -30 to 30, and stays at those ends. It writes the exponent into a float's bits.
func roughExp(x float32) float32 {
	if !(x > -30) {
		x = -30
	} else if x > 30 {
		x = 30
	}
	return math.Float32frombits(uint32(int32(x*(math.Log2E*(1<<23))) + 127<<23))
}

// pick draws an action in proportion to its rate, and returns it with the index of its block.
func (s *search) pick() (int, action) {
	at := draw(s.random, s.odds)
	row, index := at/len(actions), at%len(actions)
	if s.options.Observe != nil {
		s.experiences = append(s.experiences, Experience{Features: [Features]float32(s.inputs.Row(row)), Action: index})
	}
	s.variant = actions[index].variant
	return row, actions[index]
}

// explore makes an excursion from a block.
// rival is the rate that would make it worth as much as a fresh start elsewhere.
func (s *search) explore(b *block, rival float64) {
	t, share, started := &s.trip, s.share(b), s.work
	t.origin, s.experiences = nil, s.experiences[:0]
	s.evaluate(b)
	_, opening := s.pick()
	*t = excursion{origin: b, before: s.mark(), opening: opening.move, near: t.near[:0]}
	b.tries[opening.move]++
	gain := 0.0
	if s.apply(moves[opening.move].make, b) {
		for _, w := range b.ways {
			t.include(w.to)
		}
		t.include(s.touched...)
		for t.steps < maxSteps && !s.gained() && s.step(rival) {
			t.steps++
		}
		if s.gained() {
			gain = (1 - s.cost.over(t.before.cost).mean()) / share
			for _, saved := range s.journal {
				saved.block.tries = [moveCount]int32{}
			}
		} else if !s.better(t.before) {
			s.undo(t.before)
		}
	}
	if s.options.Observe != nil {
		s.report(float32(gain), float32(s.work-started))
	}
}

func (t *excursion) include(blocks ...*block) {
	for _, b := range blocks {
		if b != t.origin && !slices.Contains(t.near, b) {
			t.near = append(t.near, b)
		}
	}
}

func (s *search) gained() bool { return s.better(s.trip.before) && s.cost.Beats(s.trip.before.cost) }

// step attempts one more move of an excursion, unless that promises too little against another rate.
func (s *search) step(rival float64) bool {
	t, started := &s.trip, s.work
	s.candidates = append(s.candidates[:0], t.origin)
	for i := range min(len(t.near), maxCandidates-1) {
		j := i + s.random.IntN(len(t.near)-i)
		t.near[i], t.near[j] = t.near[j], t.near[i]
		s.candidates = append(s.candidates, t.near[i])
	}
	if s.candidates = slices.DeleteFunc(s.candidates, func(b *block) bool { return !b.searchable() }); len(s.candidates) == 0 {
		return false
	}
	if odds := s.evaluate(s.candidates...) / (patience * rival); s.random.Float64()*(1+float64(odds*odds)) < 1 {
		return false
	}
	at, a := s.pick()
	before, merit := s.cost, float32(0)
	if t.idle++; s.attempt(moves[a.move].make, s.candidates[at]) {
		t.include(s.touched...)
		if merit = neutralMerit; s.cost.Beats(before) {
			t.idle, merit = 0, 1
		}
	}
	if n := len(s.experiences); n > 0 {
		s.experiences[n-1].Work, s.experiences[n-1].Gain = float32(s.work-started), merit
	}
	return true
}

// report hands over an excursion's experiences.
// Its opening earns all of its gain, and the steps share it by their merits.
func (s *search) report(gain, work float32) {
	var merits float32
	for _, e := range s.experiences[1:] {
		merits += e.Gain
	}
	for i := range s.experiences {
		e := &s.experiences[i]
		if i == 0 {
			e.Gain, e.Work = gain, work
		} else if e.Gain > 0 {
			e.Gain *= gain / merits
		}
		s.options.Observe(e)
	}
}
