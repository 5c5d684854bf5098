package target

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"
)

// Unit is the smallest piece of register storage that can be named. Two registers overlap if they share one.
type Unit int

// MaxUnits is the most units that a description may have.
const MaxUnits = 256

// Units is a set of units.
type Units [MaxUnits / 64]uint64

// Has reports whether u is in the set.
func (s Units) Has(u Unit) bool { return s[u/64]>>(u%64)&1 == 1 }

// With returns the set with u in it.
func (s Units) With(u Unit) Units {
	s[u/64] |= 1 << (u % 64)
	return s
}

// Union returns the units in either set.
func (s Units) Union(t Units) Units {
	return Units{s[0] | t[0], s[1] | t[1], s[2] | t[2], s[3] | t[3]}
}

// Intersection returns the units in both sets.
func (s Units) Intersection(t Units) Units {
	return Units{s[0] & t[0], s[1] & t[1], s[2] & t[2], s[3] & t[3]}
}

// Minus returns the units that are not in t.
func (s Units) Minus(t Units) Units {
	return Units{s[0] &^ t[0], s[1] &^ t[1], s[2] &^ t[2], s[3] &^ t[3]}
}

// Overlaps reports whether the sets share a unit.
func (s Units) Overlaps(t Units) bool { return s.Intersection(t) != Units{} }

// Contains reports whether all of t is in the set.
func (s Units) Contains(t Units) bool { return t.Minus(s) == Units{} }

// All yields the units in order.
func (s Units) All() iter.Seq[Unit] {
	return func(yield func(Unit) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(Unit(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// Register is a physical register.
type Register struct {
	Name     string `json:"name"`     // as machine IR spells it, without the $
	Units    []Unit `json:"units"`    // in order
	Constant bool   `json:"constant"` // writes to it are lost
	Set      Units  `json:"-"`        // Units, as a set
	Widest   *Class `json:"-"`        // the class with the most registers that holds it, or nil
}

// Class is a set of registers that an operand may name.
type Class struct {
	Name      string
	Registers []*Register

	bySet map[Units]*Register
}

// Shifted returns the register of the class whose units lie some distance from r's, or nil.
func (c *Class) Shifted(r *Register, distance int) *Register {
	var set Units
	for _, unit := range r.Units {
		unit += Unit(distance)
		if unit < 0 || unit >= MaxUnits {
			return nil
		}
		set = set.With(unit)
	}
	return c.bySet[set]
}

// Set returns the units of some registers. Names that the description lacks are passed over.
func (d *Description) Set(names ...string) Units {
	var set Units
	for _, name := range names {
		if register := d.Registers[name]; register != nil {
			set = set.Union(register.Set)
		}
	}
	return set
}

func (d *Description) addRegisters(h *header) error {
	d.Registers = make(map[string]*Register, len(h.Registers))
	for _, register := range slices.DeleteFunc(h.Registers, func(r *Register) bool { return r == nil }) {
		slices.Sort(register.Units)
		for _, unit := range register.Units {
			if unit < 0 || unit >= MaxUnits {
				return fmt.Errorf("register %s has unit %d, and the limit is %d", register.Name, unit, MaxUnits-1)
			}
			register.Set = register.Set.With(unit)
		}
		d.Registers[register.Name] = register
	}

	d.Classes = make(map[string]*Class, len(h.Classes))
	for _, listed := range h.Classes {
		class := &Class{Name: listed.Name, bySet: make(map[Units]*Register, len(listed.Registers))}
		for _, name := range listed.Registers {
			if register := d.Registers[name]; register != nil {
				class.Registers = append(class.Registers, register)
				class.bySet[register.Set] = register
			}
		}
		for _, register := range class.Registers {
			if register.Widest == nil || len(register.Widest.Registers) < len(class.Registers) {
				register.Widest = class
			}
		}
		d.Classes[class.Name] = class
	}
	return nil
}
