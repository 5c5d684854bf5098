package regalloc

import (
	"slices"

	"slotwise/sim"
	"slotwise/sim/spill"
)

// An allocator gives each step of a spill plan its locations.
type allocator struct {
	r *sim.Region
	g *sim.Graph

	// By file. Each is a queue, so a register rests as long as it can. That leaves the second pass its freedom.
	free      [][]int32
	register  []Location // by value: the last that it had
	slot      []Location
	resident  []bool
	slots     int32
	locations []Location // backs every instruction's Reads and Writes
}

func assign(m *sim.Machine, r *sim.Region, g *sim.Graph, plan *spill.Plan) (*Code, error) {
	code := &Code{Stores: plan.Stores, Reloads: plan.Reloads}
	store, canStore := m.ClassFor("store")
	load, canLoad := m.ClassFor("load")
	usesMemory := func(step spill.Step) bool { return step.Action == spill.Store || step.Action == spill.Reload }
	if (!canStore || !canLoad) && slices.ContainsFunc(plan.Steps, usesMemory) {
		return nil, r.Errorf("it needs spill code, and machine %q has no classes for that; add `maps: {load: CLASS, "+
			"store: CLASS}`", m.Name)
	}
	code.Instructions = make([]Instruction, 0, len(r.Ops)+code.Spills())
	a := newAllocator(r, g)
	for i, value := range g.Values {
		switch id := int32(i); {
		case plan.ArrivesInMemory[id]:
			code.Entry = append(code.Entry, Binding{value.Name, a.takeSlot(id)})
		case value.Def == sim.None:
			code.Entry = append(code.Entry, Binding{value.Name, a.takeRegister(id)})
		}
	}
	for _, step := range plan.Steps {
		switch id := step.ID; step.Action {
		case spill.Issue:
			code.Instructions = append(code.Instructions, a.issue(Original, id))
		case spill.Repeat:
			code.Instructions = append(code.Instructions, a.issue(Repeat, g.Values[id].Def))
		case spill.Store:
			code.Instructions = append(code.Instructions, move(Store, store, a.register[id], a.takeSlot(id)))
		case spill.Reload:
			code.Instructions = append(code.Instructions, move(Reload, load, a.slot[id], a.takeRegister(id)))
		case spill.Free:
			register := a.register[id]
			a.free[register.File] = append(a.free[register.File], register.Index)
			a.resident[id] = false
		}
	}
	for id, value := range g.Values {
		switch {
		case value.LiveOut && a.resident[id]:
			code.Exit = append(code.Exit, Binding{value.Name, a.register[id]})
		case value.LiveOut:
			code.Exit = append(code.Exit, Binding{value.Name, a.slot[id]})
		}
	}
	return code, nil
}

func newAllocator(r *sim.Region, g *sim.Graph) *allocator {
	count := len(g.Values)
	a := &allocator{r: r, g: g, free: make([][]int32, len(g.Files)), locations: make([]Location, 0, 4*len(r.Ops))}
	a.register = make([]Location, count)
	a.slot = make([]Location, count)
	a.resident = make([]bool, count)
	for _, value := range g.Values { // a file has no use for more registers than values
		if free, limit := &a.free[value.File], g.Files[value.File].Registers; limit == 0 || len(*free) < limit {
			*free = append(*free, int32(len(*free)))
		}
	}
	return a
}

func (a *allocator) issue(kind Kind, op int32) Instruction {
	start, uses := len(a.locations), a.g.Uses(op)
	for operand, name := range a.r.Ops[op].Use {
		// The graph lists a repeated operand once, which moves those after it down.
		i := min(operand, len(uses)-1)
		for a.g.Values[uses[i]].Name != name {
			i--
		}
		a.locations = append(a.locations, a.register[uses[i]])
	}
	middle := len(a.locations)
	for _, id := range a.g.Defs(op) {
		a.locations = append(a.locations, a.takeRegister(id))
	}
	return Instruction{
		Kind: kind, Op: op, Class: a.g.Nodes[op].Class, Reads: a.locations[start:middle:middle],
		Writes: slices.Clip(a.locations[middle:]),
	}
}

func move(kind Kind, class int, from, to Location) Instruction {
	return Instruction{Kind: kind, Op: sim.None, Class: int32(class), Reads: []Location{from}, Writes: []Location{to}}
}

func (a *allocator) takeRegister(id int32) Location {
	file := a.g.Values[id].File
	a.register[id] = Location{file, a.free[file][0]}
	a.free[file] = a.free[file][1:]
	a.resident[id] = true
	return a.register[id]
}

func (a *allocator) takeSlot(id int32) Location {
	a.slot[id] = Location{Memory, a.slots}
	a.slots++
	return a.slot[id]
}
