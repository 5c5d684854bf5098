package schedule

import (
	"maps"
	"math"
	"regexp"
	"slices"

	"slotwise/sim"
)

var blockSuffix = regexp.MustCompile(`\.\d+$`)

// functionOf names the function that a region came from: as it says, or else its name without a final ".N".
func functionOf(r *sim.Region) string {
	if r.Function != "" {
		return r.Function
	}
	return blockSuffix.ReplaceAllString(r.Name, "")
}

// maxExactWork bounds the steps of the exact test: functions times the cycles in which they differ.
const maxExactWork = 100_000_000

// PairedTest returns the two-sided p-value for two schedulers being equally good, given their
// difference in cycles on each region. Blocks of one function are alike, so it sums each function's
// differences, and asks how often flipping the signs of those sums gives a total as far from 0.
// It counts the flips exactly, or past maxExactWork takes the normal approximation.
func PairedTest(regions []*sim.Region, differences []int) (p float64, functions int) {
	byFunction := map[string]int{}
	for i, r := range regions {
		byFunction[functionOf(r)] += differences[i]
	}
	var sizes []int
	var gained, lost int
	var squares float64
	for _, sum := range slices.Sorted(maps.Values(byFunction)) {
		if sum != 0 {
			sizes, gained, lost = append(sizes, max(sum, -sum)), gained+max(sum, 0), lost+max(-sum, 0)
			squares += float64(sum) * float64(sum)
		}
	}
	// A total is as extreme if the sums given one sign come to no more than the rarer sign's do.
	rarer := min(gained, lost)
	if len(sizes)*rarer > maxExactWork {
		return math.Erfc(math.Abs(float64(gained-lost)) / math.Sqrt(2*squares)), len(byFunction)
	}
	chance := make([]float64, rarer+1)
	chance[0] = 1
	for _, size := range sizes {
		for total := rarer; total >= 0; total-- {
			if total >= size {
				chance[total] += chance[total-size]
			}
			chance[total] /= 2
		}
	}
	for _, each := range chance {
		p += 2 * each
	}
	return min(p, 1), len(byFunction)
}
