package vliw

import "slices"

// The search without the move policy draws its moves at fixed odds. It is the policy's baseline.
var (
	attempts = []int{
		reorderMove, renameMove, renameMove, rewriteMove, rewriteMove,
		hoistMove, hoistMove, hoistMove, sinkMove, joinMove,
	}
	kicks = []int{hoistMove, joinMove, rewriteMove, sinkMove} // these may pay only after some others
)

func (s *search) oneOf(list []int) func(*search, *block) bool {
	return moves[list[s.random.IntN(len(list))]].make
}

// blindRound makes a few moves for each block, and more where the code is hot.
func (s *search) blindRound(blocks []*block) bool {
	weights, total := make([]float64, len(blocks)), 0.0
	for i, b := range blocks {
		if b.searchable() {
			total += heat(b.runs[likely] + b.runs[flatter])
		}
		weights[i] = total
	}
	for range 24 * len(blocks) {
		if total == 0 || s.work >= s.options.Work {
			break
		}
		b := blocks[draw(s.random, weights)]
		switch roll := s.random.IntN(32); { // a kick takes as long as a dozen moves, so kicks get most of the work
		case !b.alive:
		case s.options.Local:
			s.attempt((*search).reorder, b)
		case roll == 0 && b.endsLoop() == b:
			s.kick((*search).rotate, b, 24)
		case roll < 7:
			s.kick(s.oneOf(kicks), b, 12)
		default:
			s.attempt(s.oneOf(attempts), b)
		}
		s.journal = s.journal[:0]
	}
	return total > 0
}

// kick makes a move whatever it costs, then attempts so many more around it, and keeps all or none.
func (s *search) kick(move func(*search, *block) bool, b *block, steps int) {
	before := s.mark()
	if !s.apply(move, b) {
		return
	}
	near := slices.Clone(s.touched)
	for step := range steps {
		// The later steps go to whatever else the move disturbed, once the block itself has gained.
		target := b
		if s.random.IntN(steps) < step {
			target = near[s.random.IntN(len(near))]
		}
		if target.alive && len(target.ops) > 0 {
			s.attempt(s.oneOf(attempts), target)
		}
	}
	if !s.better(before) {
		s.undo(before)
	}
}
