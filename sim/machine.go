// Package sim models a DSP's pipeline and the regions of code that run on it.
//
// A Machine and a Region are what users write. Lower joins them into a Graph, which is all
// that a scheduler sees. An Env builds a Schedule on a Graph one action at a time, and
// Check judges the result against the Machine and Region themselves.
package sim

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"slotwise/internal/files"
)

// Machine is a DSP as its file describes it. It comes from ParseMachine and never changes.
type Machine struct {
	Name       string
	Resources  []Resource // IssueSlots first
	Classes    []Class
	Forwarding []Forward
	Files      []RegisterFile // at least one
	Source     []byte         // the text it was read from

	classNames []string
	classIndex map[string]int
	maps       map[string]int // keys in lower case
	pipeline   *Pipeline
}

// IssueSlots is the resource whose units are the issue width. Each op holds one as it issues.
const IssueSlots = 0

// Resource is a pool of like units.
type Resource struct {
	Name  string
	Units int
	// Buffered resources queue their work and never hold up issue. The others are interlocked.
	Buffered bool
}

// RegisterFile is a set of like registers.
type RegisterFile struct {
	Name      string
	Registers int // 0 for no limit
}

// Use is a reservation: Units of a resource, for Cycles cycles, starting At cycles after issue.
type Use struct{ Resource, At, Cycles, Units int }

// Class is the timing that a kind of op shares.
type Class struct {
	Name     string
	Latency  int // the least number of cycles from issue until the result can be used
	Expected int // how many it usually takes: at least Latency
	File     int // the register file of its results
	Operands []string
	Motion   Motion
	// Choices lists the ways to run it, at least one. An op holds all the reservations of one.
	Choices [][]Use
}

// AnyOperand makes a forwarding path serve every operand of its consumer.
const AnyOperand = -1

// Forward is a bypass from one class's result to another's operand.
type Forward struct{ From, To, Operand, Latency int }

// IssueWidth is the most ops that issue in one cycle.
func (m *Machine) IssueWidth() int { return m.Resources[IssueSlots].Units }

// ClassNames lists the classes. The caller must not change it.
func (m *Machine) ClassNames() []string { return m.classNames }

// Pipeline is the machine as schedulers see it.
func (m *Machine) Pipeline() *Pipeline { return m.pipeline }

// Latency returns the cycles from one class's issue until its result reaches an operand of another:
// the least among the forwarding paths, if there are any.
func (m *Machine) Latency(from, to int32, operand int) int32 {
	latency, forwarded := m.Classes[from].Latency, false
	for _, path := range m.pipeline.bypasses.of(from*int32(len(m.Classes)) + to) {
		if (path.Operand == AnyOperand || path.Operand == operand) && (!forwarded || path.Latency < latency) {
			latency, forwarded = path.Latency, true
		}
	}
	return int32(latency)
}

// WithLatency returns a copy of the machine on which a class's results turn out to take so many cycles.
// If that is more than before, its forwarded results are late by as much. The copy has no Source.
func (m *Machine) WithLatency(name string, cycles int) (*Machine, error) {
	class := files.Match(strings.TrimSpace(name), m.classNames)
	if class < 0 {
		return nil, fmt.Errorf("machine %q has no class %q%s", m.Name, name, files.Suggest(name, m.classNames))
	}
	if cycles < 0 || cycles > MaxLatency {
		return nil, fmt.Errorf("a latency must be from 0 to %d, not %d", MaxLatency, cycles)
	}
	changed := *m
	changed.Source, changed.Classes = nil, slices.Clone(m.Classes)
	c := &changed.Classes[class]
	c.Latency, c.Expected = min(c.Latency, cycles), cycles
	return &changed, nil
}

// MapKeys lists the keys of `maps`, in lower case.
func (m *Machine) MapKeys() []string { return slices.Sorted(maps.Keys(m.maps)) }

// MappedClass returns the index of the class that `maps` gives for the first of names that it lists.
func (m *Machine) MappedClass(names ...string) (int, bool) {
	for _, name := range names {
		if class, ok := m.maps[strings.ToLower(name)]; ok {
			return class, true
		}
	}
	return 0, false
}

// ClassFor returns the index of the class that serves the first of names that the machine knows:
// dsp4's classes or LLVM's opcodes. `maps` decides, else a class of the same name, and else `maps.default`.
func (m *Machine) ClassFor(names ...string) (int, bool) {
	for _, name := range names {
		if class, ok := m.MappedClass(name); ok {
			return class, true
		}
		if class := files.Match(name, m.classNames); class >= 0 {
			return class, true
		}
	}
	class, ok := m.maps["default"]
	return class, ok
}

// ClassNamed returns the index of the class that a region means by name:
// the machine's own if it has one, and else as ClassFor says.
func (m *Machine) ClassNamed(name string) (int, bool) {
	if class, ok := m.classIndex[name]; ok {
		return class, true
	}
	if class := files.Match(name, m.classNames); class >= 0 {
		return class, true
	}
	return m.ClassFor(name)
}

//go:embed machines/*.yaml
var builtinMachines embed.FS

// BuiltinMachines returns the names of the machines inside the binary.
func BuiltinMachines() []string {
	entries, _ := builtinMachines.ReadDir("machines") // the pattern above guarantees the folder
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = strings.TrimSuffix(entry.Name(), ".yaml")
	}
	return names
}

// CPUs is a source of machines beyond those in this package.
type CPUs struct {
	Names func() []string
	Has   func(name string) bool
	File  func(name string) ([]byte, error) // of one that it has
}

var cpus = CPUs{Names: func() []string { return nil }, Has: func(string) bool { return false }}

// RegisterCPUs makes some more machines count as built in. Call it before any is loaded.
func RegisterCPUs(more CPUs) { cpus = more }

// IsBuiltinMachine reports whether LoadMachine takes name for a built-in machine.
func IsBuiltinMachine(name string) bool {
	return files.Match(name, BuiltinMachines()) >= 0 || cpus.Has(name)
}

func builtinText(name string) ([]byte, error) {
	if files.Match(name, BuiltinMachines()) < 0 {
		return cpus.File(name)
	}
	return builtinMachines.ReadFile("machines/" + strings.ToLower(name) + ".yaml")
}

// LoadMachine returns a built-in machine by name, or else reads a file.
func LoadMachine(nameOrPath string) (*Machine, error) {
	if IsBuiltinMachine(nameOrPath) {
		text, err := builtinText(nameOrPath)
		if err != nil {
			return nil, err
		}
		return ParseMachine(strings.ToLower(nameOrPath)+".yaml", text)
	}
	text, err := files.ReadText(nameOrPath, maxMachineBytes)
	if errors.Is(err, fs.ErrNotExist) {
		hint := files.Suggest(nameOrPath, cpus.Names())
		if !strings.HasSuffix(hint, "?") { // the CPUs are too many to list
			hint = files.Suggest(nameOrPath, BuiltinMachines())
		}
		return nil, fmt.Errorf("machine %q is neither a file nor built in%s", nameOrPath, hint)
	}
	if err != nil {
		return nil, err
	}
	return ParseMachine(nameOrPath, text)
}
