// Package regalloc allocates registers for a scheduled region, and schedules it again.
//
// Allocate gives each value a register, with the spill code that package spill plans where
// they run out. Reusing a register orders ops that were independent, so the code is then lowered
// and scheduled once more. Check runs the result on symbolic values, and shares no logic with either step.
package regalloc

import (
	"strconv"

	"slotwise/sim"
	"slotwise/sim/spill"
)

// Memory is the File of a spill slot.
const Memory = -1

// Location is a register, or a spill slot.
type Location struct{ File, Index int32 }

// Kind says where an instruction came from.
type Kind uint8

// The kinds of instruction.
const (
	Original Kind = iota // one of the region's ops
	Store                // stores a register to a slot
	Reload               // loads a register from a slot
	Repeat               // runs one of the region's ops again, in place of a reload
)

func (k Kind) String() string { return [...]string{"op", "spill", "reload", "repeat"}[k] }

// Instruction is an op on physical locations.
type Instruction struct {
	Kind   Kind
	Op     int32 // its number in the region, or None for a store or a reload
	Class  int32
	Reads  []Location // one for each operand, as the region lists them
	Writes []Location
}

// Code is a region after allocation and the second scheduling pass.
type Code struct {
	Instructions []Instruction // in an order that can run one at a time
	Schedule     sim.Schedule  // of Instructions
	Entry, Exit  []Binding     // where the values live on entry and on exit are
	Cycles       int
	Stores       int // instructions of kind Store
	Reloads      int // and of kinds Reload and Repeat
}

// Binding says where one of the region's values is.
type Binding struct {
	Value    string
	Location Location
}

// Spills counts the spill code: stores, reloads and repeats.
func (c *Code) Spills() int { return c.Stores + c.Reloads }

// Name writes a location as r3, or a slot as [3].
func (l Location) Name(m *sim.Machine) string {
	if l.File == Memory {
		return "[" + strconv.Itoa(int(l.Index)) + "]"
	}
	return m.Files[l.File].Name + strconv.Itoa(int(l.Index))
}

// Names returns the Name of each location.
func Names(m *sim.Machine, locations []Location) []string {
	names := make([]string, len(locations))
	for i, location := range locations {
		names[i] = location.Name(m)
	}
	return names
}

// Allocate finishes a legal schedule of g, which is r lowered onto m. It is deterministic and
// near linear. It fails only if the machine cannot run the region: one op needs more registers than
// a file has, or there are spills and no classes for them.
func Allocate(m *sim.Machine, r *sim.Region, g *sim.Graph, s sim.Schedule) (*Code, error) {
	plan, err := spill.New(g, s)
	if err != nil {
		return nil, r.Errorf("%v", err)
	}
	code, err := assign(m, r, g, plan)
	if err != nil {
		return nil, err
	}
	physical, err := sim.Lower(m, code.Region(m, r))
	if err != nil {
		return nil, err
	}
	code.Schedule = reschedule(physical, code, s)
	code.Cycles = int(physical.Cycles(code.Schedule))
	return code, nil
}
