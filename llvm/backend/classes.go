package backend

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"slotwise/llvm/target"
)

// Limits of a machine file, to which a few vector instructions are cut.
const (
	maxHeldCycles = 256
	maxLatency    = 10_000
)

// A class is the instructions that a machine file cannot tell apart.
type class struct {
	name     string
	opcodes  []string
	timing   *target.Timing
	result   target.Write // its slowest
	operands []int        // by entry of an op's `use`: what the timing's advances call that operand
}

// classes sorts a CPU's instructions into classes.
type classes struct {
	all    []*class
	byForm map[timedForm]*class
}

type timedForm struct {
	form   *target.Form
	timing *target.Timing
}

// untimed is the class of the instructions that a model says nothing of.
const untimed = "untimed"

// earlyClass names the class of an op that stands for one result of an instruction whose others come later.
func earlyClass(latency int) string { return fmt.Sprint("result", latency) }

// placedOperands returns the explicit operands that stand first in an op's `use`, where forwarding can name them.
func placedOperands(form *target.Form) (operands []int) {
	for i, operand := range form.Operands {
		if i >= form.Defs && operand.Class != "" && !operand.Predicate && !operand.OptionalDef {
			operands = append(operands, i)
		}
	}
	return operands
}

func (c *cpu) classes() *classes {
	cs, byKey := &classes{byForm: map[timedForm]*class{}}, map[string]*class{}
	taken := map[string]int{}
	// A class shows its first few opcodes, and short names are the better known.
	names := slices.Sorted(maps.Keys(c.description.Opcodes))
	slices.SortStableFunc(names, func(a, b string) int { return len(a) - len(b) })
	for _, name := range names {
		opcode := c.description.Opcodes[name]
		for _, timing := range c.model.AllTimings(opcode) {
			if timing == nil || opcode.Is(target.Meta) {
				continue
			}
			known := cs.byForm[timedForm{opcode.Form, timing}]
			if known == nil {
				made := c.newClass(opcode.Form, timing)
				key := c.classKey(made)
				if known = byKey[key]; known == nil {
					made.name = c.className(made, taken)
					known, byKey[key], cs.all = made, made, append(cs.all, made)
				}
				cs.byForm[timedForm{opcode.Form, timing}] = known
			}
			known.opcodes = append(known.opcodes, name)
		}
	}
	return cs
}

func (c *cpu) newClass(form *target.Form, timing *target.Timing) *class {
	made := &class{timing: timing}
	for _, write := range timing.Writes {
		if write.Latency > made.result.Latency {
			made.result = write
		}
	}
	if c.kinds[made.result.Kind] == 0 { // no advance knows it
		made.result.Kind = 0
	}
	made.result.Latency = min(made.result.Latency, maxLatency)
	for _, operand := range placedOperands(form) {
		made.operands = append(made.operands, operand-form.Defs)
	}
	return made
}

// className joins the resources that a class holds and its latency, as in ALU_3, and then counts any others like it.
func (c *cpu) className(made *class, taken map[string]int) string {
	prefix := c.model.Resources[0].Name // which all resources share, such as CortexA55Unit
	for _, resource := range c.model.Resources {
		for !strings.HasPrefix(resource.Name, prefix) || len(prefix) == len(resource.Name) {
			prefix = prefix[:len(prefix)-1]
		}
	}
	var words []string
	for _, use := range c.model.OwnUses(made.timing) {
		words = append(words, c.model.Resources[use.Resource].Name[len(prefix):])
	}
	if len(c.model.Resources) == 1 || words == nil {
		words = []string{"op"}
	}
	name := fmt.Sprint(strings.Join(words, "_"), "_", made.result.Latency)
	if taken[name]++; taken[name] > 1 {
		name += fmt.Sprint(".", taken[name])
	}
	return name
}

func (c *cpu) classKey(made *class) string {
	key := fmt.Sprint(made.result.Kind, c.classText(made))
	for place, use := range made.operands {
		for _, advance := range made.timing.Advances {
			if advance.Use == use && advance.Cycles != 0 {
				key += fmt.Sprint(" ", place, advance.Kind, advance.Cycles)
			}
		}
	}
	return key
}

// classText returns a class as a machine file has it. A use of a group becomes an alternative for each member.
func (c *cpu) classText(made *class) string {
	const maxAlternatives = 64
	slots := min(made.timing.MicroOps, int(c.width))
	if made.timing.BeginGroup && made.timing.EndGroup {
		slots = int(c.width)
	}
	text := fmt.Sprint("latency: ", made.result.Latency)
	if slots != 1 {
		text += fmt.Sprint(", slots: ", slots)
	}
	choices := []map[int]int{{}} // by resource: the cycles for which it is held
	for _, use := range c.model.OwnUses(made.timing) {
		members := c.model.Resources[use.Resource].Members
		if len(members) == 0 {
			members = []int{use.Resource}
		}
		var grown []map[int]int
		for _, choice := range choices {
			for _, member := range members {
				next := maps.Clone(choice)
				next[member] += use.Cycles
				isKnown := slices.ContainsFunc(grown, func(other map[int]int) bool { return maps.Equal(other, next) })
				if !isKnown && len(grown) < maxAlternatives {
					grown = append(grown, next)
				}
			}
		}
		choices = grown
	}
	lists := make([]string, len(choices))
	for i, choice := range choices {
		lists[i] = c.usesText(choice)
	}
	switch {
	case len(lists) > 1:
		text += ", alternatives: [" + strings.Join(lists, ", ") + "]"
	case len(choices[0]) > 0:
		text += ", uses: " + lists[0]
	}
	return "{" + text + "}"
}

func (c *cpu) usesText(held map[int]int) string {
	var uses []string
	for _, resource := range slices.Sorted(maps.Keys(held)) {
		use := "resource: " + c.model.Resources[resource].Name
		if cycles := min(held[resource], maxHeldCycles); cycles > 1 {
			use += fmt.Sprint(", cycles: ", cycles)
		}
		uses = append(uses, "{"+use+"}")
	}
	return "[" + strings.Join(uses, ", ") + "]"
}
