package vliw

import (
	"maps"
	"slices"
	"strings"

	"slotwise/llvm/hexagon/isa"
	"slotwise/llvm/mir"
)

// tracker follows a function's variables through its final code, in the order of its layout.
type tracker struct {
	values   *values
	metadata map[string]string
	onEntry  map[*block]*contents
	steady   map[string][]*note   // by inlined call: see Function.steady
	stated   map[string]statement // by variable
	chances  map[string]int       // by scope: the ops still to come, or 0 once a packet stands in it

	// Within a block:
	contents contents
	inScope  map[value][]*note // the steady variables, by the first value of each
	due      map[int][]*note   // by the op before which they take effect
	current  map[string]*note
}

// statement is a record that has been written, and has not been taken back.
type statement struct {
	note  *note
	units string // where it says that the note's values are
}

// newTracker returns nil if there are no variables.
func (f *Function) newTracker() *tracker {
	if f.values == nil {
		return nil
	}
	// Other versions of the function may be using the same sets.
	own := &values{sets: slices.Clone(f.values.sets), index: maps.Clone(f.values.index)}
	t := &tracker{
		values: own, metadata: f.metadata, onEntry: own.solve(f),
		steady: map[string][]*note{}, stated: map[string]statement{}, chances: map[string]int{},
	}
	var lapped []*op
	for b := range f.blocks() {
		for _, o := range b.ops {
			if t.chances[t.scope(o.location())]++; o.laps > 0 {
				lapped = append(lapped, o)
			}
		}
	}
	for _, n := range f.steady {
		if !slices.ContainsFunc(lapped, func(o *op) bool { return n.comesFrom(own, o) }) {
			call := t.callOf(n.record.Location)
			t.steady[call] = append(t.steady[call], n)
		}
	}
	return t
}

func (t *tracker) scope(location string) string {
	_, scope, _ := strings.Cut(definition(t.metadata, location), "scope: ")
	return scope
}

// callOf returns the inlined call that a location is in, or "".
func (t *tracker) callOf(location string) string {
	return strings.TrimPrefix(inlinedAt.FindString(definition(t.metadata, location)), "inlinedAt: ")
}

// steadyIn returns the steady variables of the function itself, and of the inlined calls that a block has code of.
// To state the others too would take blocks times calls.
func (t *tracker) steadyIn(b *block) map[value][]*note {
	notes, seen := map[value][]*note{}, map[string]bool{}
	for _, o := range b.ops {
		for call := t.callOf(o.location()); !seen[call]; call = t.callOf(call) {
			seen[call] = true
			for _, n := range t.steady[call] {
				notes[n.values[0]] = append(notes[n.values[0]], n)
			}
		}
	}
	return notes
}

// location chooses a packet's place in the source from those of its ops. A scope in which no packet stands is lost,
// with its variables, so the choice goes to the scope that has the fewest chances left.
func (t *tracker) location(packet []*op) string {
	best, fewest := "", 0
	for _, o := range packet {
		scope := t.scope(o.location())
		if chances := t.chances[scope]; scope != "" && chances > 0 {
			if t.chances[scope] = max(chances-1, 1); best == "" || chances < fewest {
				best, fewest = o.location(), chances
			}
		}
	}
	t.chances[t.scope(best)] = 0
	return best
}

// enter starts a block. A note takes effect after the nearest op before it that has stayed there.
func (t *tracker) enter(b *block) {
	t.due, t.current, t.contents = map[int][]*note{}, map[string]*note{}, contents{}
	clear(t.stated) // LLVM ends every range with its block
	if t.onEntry[b] == nil {
		return
	}
	t.contents, t.inScope = *t.onEntry[b], t.steadyIn(b)
	ends, latest, start := map[int32]int{}, map[string]int{}, 0
	for first, end := range b.packets() {
		for _, o := range b.ops[first:end] {
			if o.laps == 0 && o.serial != 0 && !o.isBranch() {
				ends[o.serial] = end
			}
		}
	}
	for _, h := range b.homes {
		after, at := map[int32]int{0: start}, start
		for _, o := range h.ops {
			if end, stayed := ends[o.serial]; stayed {
				at = end
			}
			after[o.serial] = at
		}
		for _, n := range slices.Concat(h.inherited, h.notes) {
			latest[n.variable] = max(latest[n.variable], after[n.after])
			t.due[latest[n.variable]] = append(t.due[latest[n.variable]], &n)
		}
		start = at
	}
}

// before returns the records to write before the packet that starts with some op.
func (t *tracker) before(first int) []*mir.Instruction {
	for _, n := range t.due[first] {
		t.current[n.variable] = n
	}
	for _, v := range t.contents {
		for _, n := range t.inScope[v] {
			t.current[n.variable] = n
		}
	}
	var lost, found []string
	for variable, s := range t.stated {
		if t.current[variable] == nil {
			lost = append(lost, s.note.nowhere())
			delete(t.stated, variable)
		}
	}
	for variable, n := range t.current {
		s, wasStated := t.stated[variable]
		units, located := n.locate(&t.contents, s.units)
		switch {
		case located:
			if !wasStated || s.units != units || s.note.record.Text != n.record.Text {
				found = append(found, n.at(units))
			}
			t.stated[variable] = statement{note: n, units: units}
		case wasStated:
			lost = append(lost, s.note.nowhere())
			delete(t.stated, variable)
		}
	}
	slices.Sort(lost)
	slices.Sort(found)
	var records []*mir.Instruction
	for _, text := range slices.Concat(lost, found) {
		records = append(records, &mir.Instruction{Text: text})
	}
	return records
}

// run goes past a packet. Once an op has computed a value anew, a note of the old one is void.
func (t *tracker) run(packet []*op) {
	for _, o := range packet {
		t.values.step(&t.contents, o)
		for variable, n := range t.current {
			if n.comesFrom(t.values, o) && (t.stated[variable].note == n || !n.fresh || o.laps > 0) {
				delete(t.current, variable)
			}
		}
	}
}

// locate returns the lowest unit of a register for each that a note names, a byte each. It prefers some earlier ones.
func (n *note) locate(c *contents, earlier string) (units string, ok bool) {
	if n.values == nil {
		return "", false
	}
	var found []byte
	values := n.values
	for _, kind := range n.kinds {
		size := 1
		if kind == isa.Pair {
			size = 2
		}
		holds := func(r int) bool { return r%size == 0 && slices.Equal(c[r:r+size], values[:size]) }
		// Of several, one that outlives calls is likely to hold the value for longest.
		r := len(c) - 1
		for r >= 0 && !holds(r) {
			r--
		}
		if i := len(found); i < len(earlier) && holds(int(earlier[i])) && (r < 16 || r > 27) {
			r = int(earlier[i])
		}
		if r < 0 {
			return "", false
		}
		found, values = append(found, byte(r)), values[size:]
	}
	return string(found), true
}

// at returns a note's record with other registers.
func (n *note) at(units string) string {
	next := 0
	return n.with(func(place mir.Operand) string {
		if place.Register == "" {
			return place.Text
		}
		next++
		return registerName(n.kinds[next-1], int32(units[next-1]))
	})
}

// nowhere returns a record that says that a note's variable has no location.
func (n *note) nowhere() string { return n.with(func(mir.Operand) string { return "$noreg" }) }

func (n *note) with(replace func(place mir.Operand) string) string {
	var operands []string
	for _, operand := range n.record.Operands {
		operands = append(operands, operand.Text)
	}
	first, end := places(n.record)
	for i := first; i < end; i++ {
		operands[i] = replace(n.record.Operands[i])
	}
	return n.record.Opcode + " " + strings.Join(append(operands, n.record.Location), ", ")
}
