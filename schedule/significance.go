package schedule

import (
	"regexp"

	"slotwise/internal/paired"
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

// PairedTest returns the two-sided p-value for two schedulers being equally good, given their difference
// in cycles on each region. Blocks of one function are alike, so each function counts once.
func PairedTest(regions []*sim.Region, differences []int) (p float64, functions int) {
	return paired.Test(Functions(regions), differences)
}

// Functions names the function that each region came from.
func Functions(regions []*sim.Region) []string {
	names := make([]string, len(regions))
	for i, r := range regions {
		names[i] = functionOf(r)
	}
	return names
}
