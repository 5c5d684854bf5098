package target

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// Model is the scheduling model of an in-order CPU.
type Model struct {
	IssueWidth int        `json:"issue_width"` // micro-ops a cycle
	Resources  []Resource `json:"resources"`

	Timings       []*Timing            `json:"timings"`
	OpcodeTimings []int                `json:"opcode_timings"`
	Variants      map[string][]Variant `json:"variants"` // by opcode
}

// Resource is some identical units, or a group of other resources, any of which will do.
type Resource struct {
	Name    string `json:"name"`
	Units   int    `json:"units"`
	Members []int  `json:"members"`
}

// Timing is what LLVM calls a scheduling class.
type Timing struct {
	MicroOps   int       `json:"micro_ops"`
	BeginGroup bool      `json:"begin_group"`  // it is the first to issue in its cycle
	EndGroup   bool      `json:"end_group"`    // it is the last
	OutOfOrder bool      `json:"out_of_order"` // it may write its result before earlier instructions do
	Writes     []Write   `json:"writes"`       // for each explicit result, then each implicit one
	Advances   []Advance `json:"advances"`
	Uses       []Use     `json:"uses"` // a use of a resource is also listed for each group that holds it
}

// Write is the timing of one result.
type Write struct {
	Latency int `json:"latency"`
	Kind    int `json:"kind"` // what an Advance knows it by
}

// Advance is forwarding: an operand is read some cycles after issue, or before it if they are negative.
type Advance struct {
	Use    int `json:"use"`  // the operand, counted from the first that is not a result
	Kind   int `json:"kind"` // of the writes that it applies to, or 0 for all
	Cycles int `json:"cycles"`
}

// Use holds a resource for some cycles from issue.
type Use struct {
	Resource int `json:"resource"`
	Cycles   int `json:"cycles"`
}

// Variant replaces an opcode's timing when an immediate operand has one of some values.
type Variant struct {
	Operand int     `json:"operand"`
	Values  []int64 `json:"values"`
	Timing  int     `json:"timing"`
}

// Timing returns the timing of an instruction, or nil if the model has none. immediate gives its operands.
func (m *Model) Timing(opcode *Opcode, immediate func(operand int) int64) *Timing {
	for _, variant := range m.Variants[opcode.Name] {
		if slices.Contains(variant.Values, immediate(variant.Operand)) {
			return m.Timings[variant.Timing]
		}
	}
	return m.Timings[m.OpcodeTimings[opcode.index]]
}

// AllTimings returns an opcode's usual timing, which may be nil, and then those of its variants.
func (m *Model) AllTimings(opcode *Opcode) []*Timing {
	timings := []*Timing{m.Timings[m.OpcodeTimings[opcode.index]]}
	for _, variant := range m.Variants[opcode.Name] {
		timings = append(timings, m.Timings[variant.Timing])
	}
	return timings
}

// Latency returns the cycles until the last result is written.
func (t *Timing) Latency() int {
	latency := 0
	for _, write := range t.Writes {
		latency = max(latency, write.Latency)
	}
	return latency
}

// Advance returns how many cycles early a result of some kind reaches an operand.
func (t *Timing) Advance(use, kind int) int {
	for _, advance := range t.Advances {
		if advance.Use == use && (advance.Kind == 0 || advance.Kind == kind) {
			return advance.Cycles
		}
	}
	return 0
}

// OwnUses returns a timing's uses, less those of a group that only repeat its members'.
func (m *Model) OwnUses(t *Timing) []Use {
	uses := slices.Clone(t.Uses)
	members := func(use Use) []int {
		if listed := m.Resources[use.Resource].Members; len(listed) > 0 {
			return listed
		}
		return []int{use.Resource}
	}
	slices.SortStableFunc(uses, func(a, b Use) int { return len(members(a)) - len(members(b)) })
	for i, inner := range uses {
		for j := i + 1; j < len(uses) && inner.Cycles > 0; j++ {
			isOutside := func(member int) bool { return !slices.Contains(members(uses[j]), member) }
			if !slices.ContainsFunc(members(inner), isOutside) {
				uses[j].Cycles -= inner.Cycles
			}
		}
	}
	return slices.DeleteFunc(uses, func(use Use) bool { return use.Cycles <= 0 })
}

func parseModel(line []byte, opcodes int) (*Model, error) {
	m := new(Model)
	if err := json.Unmarshal(line, m); err != nil {
		return nil, err
	}
	if m.IssueWidth < 1 {
		return nil, errors.New("the issue width must be at least 1")
	}
	if len(m.OpcodeTimings) != opcodes {
		return nil, fmt.Errorf("%d opcodes have %d timings", opcodes, len(m.OpcodeTimings))
	}

	timings := slices.Clone(m.OpcodeTimings)
	for _, variants := range m.Variants {
		for _, variant := range variants {
			timings = append(timings, variant.Timing)
		}
	}
	var resources []int
	for _, resource := range m.Resources {
		resources = append(resources, resource.Members...)
	}
	for _, timing := range m.Timings {
		for i := 0; timing != nil && i < len(timing.Uses); i++ {
			resources = append(resources, timing.Uses[i].Resource)
		}
	}
	return m, errors.Join(inRange("timing", timings, len(m.Timings)), inRange("resource", resources, len(m.Resources)))
}

func inRange(what string, indices []int, count int) error {
	for _, index := range indices {
		if index < 0 || index >= count {
			return fmt.Errorf("there is no %s %d", what, index)
		}
	}
	return nil
}
