package corpus

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"slotwise/internal/files"
	"slotwise/sim"
)

// UnusedMaps returns a notice for each key of a machine's `maps` that is none of dsp4's classes,
// no opcode of LLVM's, and none of the names that the input has.
func UnusedMaps(m *sim.Machine, names []string) (notices []string) {
	known := slices.Concat(names, slices.Sorted(maps.Keys(rankOf)), []string{"default"})
	for _, key := range m.MapKeys() {
		if slices.ContainsFunc(known, func(name string) bool { return strings.EqualFold(name, key) }) {
			continue
		}
		notice := fmt.Sprintf("machine %q: the key %q of `maps` matches no opcode, and has no effect", m.Name, key)
		if hint := files.Suggest(key, known); strings.HasSuffix(hint, "?") {
			notice += hint
		}
		notices = append(notices, notice)
	}
	return notices
}

// Notices returns what is legal in some regions and their machine, but is likely to be a slip.
func Notices(m *sim.Machine, regions []*sim.Region) []string {
	// A key with a dot names an intrinsic, which only extract meets.
	names := slices.DeleteFunc(m.MapKeys(), func(key string) bool { return !strings.Contains(key, ".") })
	classes, hasMaps := map[string]bool{}, len(m.MapKeys()) > 0
	var strays []string
	for _, r := range regions {
		if hasMaps {
			for i := range r.Ops {
				classes[r.Ops[i].Class] = true
			}
		}
		if value, found := r.StrayLiveOut(); found {
			const format = `"live_out" names %q, which no op defines or uses; it holds a register throughout`
			strays = append(strays, r.Errorf(format, value).Error())
		}
	}
	if len(strays) > 1 {
		strays = []string{fmt.Sprintf("%s (%d regions have such a name)", strays[0], len(strays))}
	}
	return append(UnusedMaps(m, append(names, slices.Sorted(maps.Keys(classes))...)), strays...)
}
