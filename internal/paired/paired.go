// Package paired tests whether two schedulers differ, by a sign-flip permutation test.
package paired

import (
	"maps"
	"math"
	"regexp"
	"slices"
)

// maxExactWork bounds the steps of the exact test: groups times the cycles in which they differ.
const maxExactWork = 100_000_000

// Test returns the two-sided p-value for the differences having a mean of 0, and the number of groups.
// Differences within a group are not independent, so it sums each group's, and asks how often
// flipping the signs of those sums gives a total as far from 0.
// It counts the flips exactly, or past maxExactWork takes the normal approximation.
func Test(groups []string, differences []int) (p float64, count int) {
	byGroup := map[string]int{}
	for i, group := range groups {
		byGroup[group] += differences[i]
	}
	var sizes []int
	var gained, lost int
	var squares float64
	for _, sum := range slices.Sorted(maps.Values(byGroup)) {
		if sum != 0 {
			sizes = append(sizes, max(sum, -sum))
			gained += max(sum, 0)
			lost += max(-sum, 0)
			squares += float64(sum) * float64(sum)
		}
	}
	// A total is as extreme if the sums given one sign come to no more than the rarer sign's do.
	rarer := min(gained, lost)
	if len(sizes)*rarer > maxExactWork {
		return math.Erfc(math.Abs(float64(gained-lost)) / math.Sqrt(2*squares)), len(byGroup)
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
	return min(p, 1), len(byGroup)
}

// TestFractions is Test for differences that need not be whole, such as expected cycles.
// It counts those in thousandths.
func TestFractions(groups []string, differences []float64) (p float64, count int) {
	unit := 1.0
	if slices.ContainsFunc(differences, func(d float64) bool { return d != math.Trunc(d) }) {
		unit = 0.001
	}
	whole := make([]int, len(differences))
	for i, d := range differences {
		whole[i] = int(math.Round(d / unit))
	}
	return Test(groups, whole)
}

var blockSuffix = regexp.MustCompile(`\.\d+$`)

// FunctionOf names the function that a region came from, going by its name alone: that is, without a final ".N".
func FunctionOf(region string) string { return blockSuffix.ReplaceAllString(region, "") }
