package agent

import "math/bits"

// rankSet is a set of small numbers that finds its next member quickly, however sparse it is.
type rankSet struct {
	words   []uint64
	summary []uint64 // a bit for each word that is not zero
}

func newRankSet(size int32) rankSet {
	return rankSet{words: make([]uint64, size>>6+1), summary: make([]uint64, size>>12+2)}
}

func (s *rankSet) clear() {
	clear(s.words)
	clear(s.summary)
}

func (s *rankSet) add(rank int32) {
	s.words[rank>>6] |= 1 << (rank & 63)
	s.summary[rank>>12] |= 1 << (rank >> 6 & 63)
}

func (s *rankSet) remove(rank int32) {
	s.words[rank>>6] &^= 1 << (rank & 63)
	if s.words[rank>>6] == 0 {
		s.summary[rank>>12] &^= 1 << (rank >> 6 & 63)
	}
}

// next returns the least member from start on, or some number from end on if none is less than end.
func (s *rankSet) next(start, end int32) int32 {
	if rest := s.words[start>>6] >> (start & 63); rest != 0 {
		return start + int32(bits.TrailingZeros64(rest))
	}
	for word := start>>6 + 1; word<<6 < end; word = word | 63 + 1 {
		if rest := s.summary[word>>6] >> (word & 63); rest != 0 {
			word += int32(bits.TrailingZeros64(rest))
			return word<<6 + int32(bits.TrailingZeros64(s.words[word]))
		}
	}
	return end
}
