package verify

import (
	"regexp"
	"slices"
	"strings"

	"slotwise/llvm/ir"
)

// convention is what one function owes its caller and its callees.
type convention struct {
	stackUnit cell
	unitNames []string
	survives  []uint64   // by unit: the bits that a call leaves alone
	shared    []register // what every callee sees
	preserved []register // what the caller sees, whatever the function returns
	// its caller also expects whatever else the original leaves alone, as with an interrupt handler
	keepsAll bool
}

var (
	reservation = regexp.MustCompile(`\+reserved?-([rx]\d+)`)
	unusual     = regexp.MustCompile(`"interrupt"|"cmse_nonsecure_entry"|preserve_\w+cc|` +
		`cxx_fast_tlscc|_vector_pcs|no_caller_saved`)
)

func newConvention(m *Module, f *ir.Function) *convention {
	a, attributes := m.architecture, f.Header
	for _, group := range f.Attrs {
		attributes += " " + m.ir.Attributes[group]
	}
	shared := append([]string{a.stackPointer}, a.shared...)
	for _, match := range reservation.FindAllStringSubmatch(attributes, -1) {
		shared = append(shared, "$"+strings.ToLower(match[1]))
	}
	c := &convention{
		stackUnit: a.registers[a.stackPointer].units[0], unitNames: a.units,
		survives: make([]uint64, len(a.units)), keepsAll: unusual.MatchString(attributes),
	}
	for i, name := range slices.Concat(shared, a.preserved) {
		r := a.registers[name]
		if c.preserved = append(c.preserved, r); i < len(shared) {
			c.shared = append(c.shared, r)
		}
		for _, unit := range r.units {
			c.survives[unit] |= r.mask
		}
	}
	return c
}
