package report

import (
	"math"
	"slices"
)

// scale maps a range of values to a range of coordinates.
type scale struct {
	low, high float64
	from, to  float64
	log       bool
}

func emptyScale(from, to float64) scale {
	return scale{low: math.Inf(1), high: math.Inf(-1), from: from, to: to}
}

func (s *scale) include(value float64) { s.low, s.high = min(s.low, value), max(s.high, value) }

// pad widens the range by a share at each end, and gives a single value some room.
func (s *scale) pad(share float64) {
	if s.log {
		factor := max(math.Pow(s.high/s.low, share), 1.001)
		s.low, s.high = s.low/factor, s.high*factor
		return
	}
	margin := (s.high - s.low) * share
	if s.high-s.low <= 1e-9*math.Abs(s.high) {
		margin = max(math.Abs(s.high)*0.01, 1e-3)
	}
	s.low, s.high = s.low-margin, s.high+margin
}

func (s scale) at(value float64) float64 {
	share := (value - s.low) / (s.high - s.low)
	if s.log {
		share = math.Log(value/s.low) / math.Log(s.high/s.low)
	}
	if math.IsNaN(share) {
		share = 0.5
	}
	return s.from + min(max(share, 0), 1)*(s.to-s.from)
}

// ticks returns round values within the range, at most about count of them and at least least apart.
func (s scale) ticks(count int, least float64) []float64 {
	var ticks []float64
	if s.log {
		for _, leads := range [][]float64{{1, 2, 5}, {1, 3}, {1}} {
			ticks = nil
			for power := math.Floor(math.Log10(s.low)); power <= math.Log10(s.high); power++ {
				for _, lead := range leads {
					if tick := lead * math.Pow(10, power); tick >= s.low && tick <= s.high {
						ticks = append(ticks, tick)
					}
				}
			}
			if len(ticks) <= count+1 {
				break
			}
		}
		if stride := 1 + (len(ticks)-1)/(count+1); len(ticks) > 1 {
			var thinned []float64
			for i := 0; i < len(ticks); i += stride {
				thinned = append(thinned, ticks[i])
			}
			return thinned
		}
	}
	rough := max((s.high-s.low)/float64(count), least)
	if s.high-s.low <= 1e-12*math.Abs(s.high) {
		return []float64{s.low}
	}
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= rough {
			step *= factor
			break
		}
	}
	ticks = nil
	for n := math.Ceil(s.low / step); n*step <= s.high+step*1e-9; n++ {
		ticks = append(ticks, n*step+0) // +0 turns -0 into 0
	}
	return ticks
}

// tickLabels writes ticks with as few digits as tell them apart.
func tickLabels(ticks []float64) []string {
	labels := make([]string, len(ticks))
	for count := 7; ; count++ {
		for i, tick := range ticks {
			labels[i] = digits(tick, count)
		}
		if count >= 17 || len(slices.Compact(slices.Clone(labels))) == len(labels) {
			return labels
		}
	}
}
