package schedule

import (
	"cmp"

	"slotwise/internal/paired"
	"slotwise/sim"
)

// PairedTest returns the two-sided p-value for two schedulers being equally good, given their difference
// in cycles on each region. Blocks of one function are alike, so each function counts once.
func PairedTest(regions []*sim.Region, differences []int) (p float64, functions int) {
	return paired.Test(Functions(regions), differences)
}

// Functions names the function that each region came from.
func Functions(regions []*sim.Region) []string {
	names := make([]string, len(regions))
	for i, r := range regions {
		names[i] = cmp.Or(r.Function, paired.FunctionOf(r.Name))
	}
	return names
}
