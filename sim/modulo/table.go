package modulo

import (
	"slices"

	"slotwise/sim"
)

// Claim is what an op holds of one resource in one row of a Table, counted from the op's own row.
type Claim struct {
	Resource, At, Units int32

	base int32 // the resource's first cell
	mask int32 // 0 for a buffered resource, whose rows are all one cell
}

// Table is a modulo reservation table: a row for each cycle of the kernel, and a column for each
// resource. After those comes a column for each register file, which only a search that tracks lifetimes fills.
type Table struct {
	II   int32
	Free []int32 // by cell: the units left, below 0 if it is overfull

	loop *Loop
	ways [][][]Claim // by kind and choice
	// possible lists, by kind, the choices that fit the empty table.
	// A long reservation may clash with its own next iteration.
	possible [][]int
}

// newTable returns an empty table. If limits is not nil, unused results claim their registers.
func newTable(l *Loop, ii int32, limits []int32) *Table {
	t := &Table{II: ii, loop: l, Free: make([]int32, int(ii)*(len(l.Resources)+len(l.Files)))}
	for r, resource := range l.Resources {
		column := t.Column(int32(r))
		if resource.Buffered {
			column[0] = int32(min(int64(resource.Units)*int64(ii), unlimited))
		} else {
			fill(column, int32(resource.Units))
		}
	}
	for file, limit := range limits {
		fill(t.Registers(int32(file)), limit-l.Invariants[file])
	}
	t.ways, t.possible = make([][][]Claim, len(l.kinds)), make([][]int, len(l.kinds))
	for k, kind := range l.kinds {
		for choice, holds := range kind.choices {
			claims := t.fold(holds)
			if limits != nil {
				for _, file := range kind.unused {
					claims = t.claim(claims, sim.Hold{Resource: int32(len(l.Resources)) + file, Units: 1})
				}
			}
			t.ways[k] = append(t.ways[k], claims)
			if t.Fits(claims, 0) {
				t.possible[k] = append(t.possible[k], choice)
			}
		}
	}
	return t
}

func fill(cells []int32, value int32) {
	for i := range cells {
		cells[i] = value
	}
}

// fold wraps reservations around the kernel, so that each cell is claimed once.
func (t *Table) fold(holds []sim.Hold) []Claim {
	claims := make([]Claim, 0, len(holds))
	for _, hold := range holds {
		claims = t.claim(claims, hold)
	}
	return claims
}

func (t *Table) claim(claims []Claim, hold sim.Hold) []Claim {
	c := Claim{Resource: hold.Resource, At: hold.At % t.II, Units: hold.Units, base: hold.Resource * t.II, mask: -1}
	if t.Buffered(c.Resource) {
		c.At, c.mask = 0, 0
	}
	if i := slices.IndexFunc(claims, func(old Claim) bool { return old.base == c.base && old.At == c.At }); i >= 0 {
		claims[i].Units += c.Units
		return claims
	}
	return append(claims, c)
}

// Buffered reports whether a column is one cell, in row 0, for the whole interval.
func (t *Table) Buffered(column int32) bool {
	return int(column) < len(t.loop.Resources) && t.loop.Resources[column].Buffered
}

// Column returns the free units of a resource, by row.
func (t *Table) Column(resource int32) []int32 { return t.Free[resource*t.II:][:t.II] }

// Registers returns the free registers of a file, by row.
func (t *Table) Registers(file int32) []int32 { return t.Column(int32(len(t.loop.Resources)) + file) }

// Ways returns the claims of each of an op's choices.
func (t *Table) Ways(op int32) [][]Claim { return t.ways[t.loop.kind[op]] }

// Row returns the row in which a cycle falls.
func (t *Table) Row(cycle int32) int32 { return mod(cycle, t.II) }

// Cell returns the index in Free of a claim by an op in a row.
func (t *Table) Cell(c *Claim, row int32) int32 {
	row += c.At - t.II
	return c.base + (row+t.II&(row>>31))&c.mask
}

// Fits reports whether claims are free for an op in a row.
func (t *Table) Fits(claims []Claim, row int32) bool {
	for i := range claims {
		if c := &claims[i]; t.Free[t.Cell(c, row)] < c.Units {
			return false
		}
	}
	return true
}

// Fit returns the first of an op's choices that is free in a row, or -1.
func (t *Table) Fit(op, row int32) int {
	for choice, claims := range t.Ways(op) {
		if t.Fits(claims, row) {
			return choice
		}
	}
	return -1
}

// add takes claims if sign is 1, and gives them back if it is -1.
func (t *Table) add(claims []Claim, row, sign int32) {
	for i := range claims {
		c := &claims[i]
		t.Free[t.Cell(c, row)] -= sign * c.Units
	}
}

// admits reports whether each op fits the empty table.
func (t *Table) admits() bool {
	return !slices.ContainsFunc(t.possible, func(choices []int) bool { return len(choices) == 0 })
}

// possibleChoice returns one of an op's choices that fit the empty table. Successive turns give each.
func (t *Table) possibleChoice(op, turn int32) int {
	choices := t.possible[t.loop.kind[op]]
	return choices[int(turn)%len(choices)]
}

// addLife takes a file's register in the cycles from one up to another, or gives it back if they are reversed.
func (t *Table) addLife(file, from, to int32) {
	if from == to {
		return
	}
	sign := int32(1)
	if from > to {
		from, to, sign = to, from, -1
	}
	free, cycles := t.Registers(file), to-from
	if cycles >= t.II {
		turns := cycles / t.II
		cycles -= turns * t.II
		for row := range free {
			free[row] -= sign * turns
		}
	}
	for row := t.Row(from); cycles > 0; cycles-- {
		free[row] -= sign
		if row++; row == t.II {
			row = 0
		}
	}
}
