package llvm

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"slotwise/llvm/ir"
	"slotwise/sim"
	"slotwise/sim/corpus"
)

// Census records what became of the intrinsics and loops in some modules,
// so that nothing is guessed or lost in silence.
// Several goroutines may add to one.
type Census struct {
	Machine *sim.Machine

	mutex     sync.Mutex
	spellings []string
	unmapped  map[string]string // by name: the opcode that it got
	skipped   []Skipped
}

// Add counts a module in.
func (c *Census) Add(m *ir.Module) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.unmapped == nil {
		c.unmapped = map[string]string{}
	}
	t, seen := translator{&Accesses{module: m}, c.Machine}, map[string]bool{}
	for _, f := range m.Functions {
		for _, block := range f.Blocks {
			for _, in := range block.Instructions {
				if seen[in.Callee] || intrinsic(in) == "" {
					continue
				}
				seen[in.Callee], c.spellings = true, append(c.spellings, spellings(in)...)
				if isGuessed(in) && t.mappedClass(in) == "" {
					c.unmapped[intrinsic(in)] = t.opcode(in)
				}
			}
		}
	}
}

// Skip counts what was left out.
func (c *Census) Skip(skipped []Skipped) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.skipped = append(c.skipped, skipped...)
}

// Notices returns what a user should know of the modules so far, and of the machine's `maps`.
func (c *Census) Notices() []string {
	var guessed, calls []string
	for _, name := range slices.Sorted(maps.Keys(c.unmapped)) {
		if opcode := c.unmapped[name]; opcode == "call" {
			calls = append(calls, name)
		} else {
			guessed = append(guessed, name+": "+opcode)
		}
	}
	slices.Sort(c.spellings)
	notices := corpus.UnusedMaps(c.Machine, slices.Compact(c.spellings))
	if len(guessed) > 0 {
		const format = "these intrinsics got a class by their names and effects, which `maps` can correct: {%s}"
		notices = append(notices, fmt.Sprintf(format, strings.Join(guessed, ", ")))
	}
	if len(calls) > 0 {
		notices = append(notices,
			"these intrinsics count as calls, unless `maps` names them: "+strings.Join(calls, ", "))
	}
	byReason := map[string][]string{}
	for _, loop := range c.skipped {
		byReason[loop.Reason] = append(byReason[loop.Reason], loop.Name)
	}
	for _, reason := range slices.Sorted(maps.Keys(byReason)) {
		names := byReason[reason]
		notices = append(notices,
			fmt.Sprintf("left out %s, since %s (%d in all)", slices.Min(names), reason, len(names)))
	}
	return notices
}
