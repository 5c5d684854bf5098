package fission

import (
	"cmp"
	"fmt"
	"slices"
)

// Graph is a loop's reduced dependence graph, with its strongly connected components collapsed.
type Graph struct {
	*Loop
	Strip      int         // the most trips that one part may run ahead of the next
	Components []Component // in a topological order

	deps          []dep
	inputs, users [][]int // by op, like the rest
	cycle, owner  []int
	holders       []Set // the components that run it
	borrowers     []Set // the other components that use its value
	hazards       []hazard
}

// Component is some statements that must share a loop.
type Component struct {
	Statements []int // each is named by an op
	// The components that it must follow, because it uses their values or shares memory with them.
	Values, Memory Set
}

// Preds returns the components that must come first, or share its loop.
func (c *Component) Preds() Set { return c.Values | c.Memory }

// NewGraph analyses a loop.
func NewGraph(l *Loop) (*Graph, error) {
	if err := l.Validate(); err != nil {
		return nil, err
	}
	g := &Graph{Loop: l, inputs: make([][]int, len(l.Ops)), users: make([][]int, len(l.Ops))}
	for op := range l.Ops {
		g.inputs[op] = l.Ops[op].inputs()
		for _, input := range g.inputs[op] {
			g.users[input] = append(g.users[input], op)
		}
	}
	g.deps, g.Strip = findDeps(l)
	g.cycle = g.findCycles()
	g.owner = g.findOwners()
	if n := len(g.statements()); n > MaxStatements {
		return nil, fmt.Errorf("it has %d statements, and the most is %d", n, MaxStatements)
	}
	g.collapse()
	feeders := g.findFeeders()
	if len(feeders) > 0 && len(g.statements())+len(feeders) <= MaxStatements {
		for _, op := range feeders {
			g.owner[op] = op
		}
		g.collapse()
	}
	return g, nil
}

// All returns the set of all components.
func (g *Graph) All() Set { return 1<<len(g.Components) - 1 }

// Ready returns the components outside a set that follow nothing outside it.
func (g *Graph) Ready(placed Set) (ready Set) {
	for c := range (g.All() &^ placed).All() {
		if g.Components[c].Preds()&^placed == 0 {
			ready |= Only(c)
		}
	}
	return ready
}

// Assumed reports whether a dependence that could not be disproved lies within some components.
func (g *Graph) Assumed(part Set) bool {
	return slices.ContainsFunc(g.deps, func(d dep) bool { return d.assumed && d.from != d.to && g.within(part, d) })
}

func (g *Graph) within(part Set, d dep) bool {
	return g.holders[d.from]&part != 0 && g.holders[d.to]&part != 0
}

func (g *Graph) statements() (names []int) {
	for op, owner := range g.owner {
		if op == owner {
			names = append(names, op)
		}
	}
	return names
}

// collapse finds the components of the statements that g.owner describes.
func (g *Graph) collapse() {
	names := g.statements()
	values, memory := g.connect(names)

	// Statements are in one component if they have the same ancestors, themselves included.
	// A component has more ancestors than any that it follows, which gives an order.
	ancestors := make([]Set, len(names))
	for s := range names {
		ancestors[s] = Only(s) | values[s] | memory[s]
	}
	for via := range names {
		for s := range names {
			if ancestors[s].Has(via) {
				ancestors[s] |= ancestors[via]
			}
		}
	}
	distinct := slices.Clone(ancestors)
	slices.SortFunc(distinct, cmp.Compare) // a superset is the greater number
	distinct = slices.Compact(distinct)
	components := func(statements Set) (set Set) {
		for s := range statements.All() {
			set |= Only(slices.Index(distinct, ancestors[s]))
		}
		return set
	}

	g.Components = make([]Component, len(distinct))
	for s, name := range names {
		self := components(Only(s))
		c := &g.Components[self.first()]
		c.Statements = append(c.Statements, name)
		c.Values |= components(values[s]) &^ self
		c.Memory |= components(memory[s]) &^ self
	}
	for op := range g.Ops {
		g.holders[op] = components(g.holders[op])
		g.borrowers[op] = components(g.borrowers[op]) &^ g.holders[op]
	}
	g.hazards = g.findHazards()
}

// connect returns the statements that each one follows, and leaves statements in g.holders and g.borrowers.
func (g *Graph) connect(names []int) (values, memory []Set) {
	g.holders = make([]Set, len(g.Ops))
	g.borrowers = make([]Set, len(g.Ops))
	values = make([]Set, len(names))
	memory = make([]Set, len(names))
	for s, name := range names {
		var owned []int
		for op, owner := range g.owner {
			if owner == name {
				owned = append(owned, op)
			}
		}
		ops, borrowed := g.slice(owned...)
		for _, op := range ops {
			g.holders[op] |= Only(s)
		}
		for _, op := range borrowed {
			g.borrowers[op] |= Only(s)
			values[s] |= Only(slices.Index(names, g.owner[op]))
		}
	}
	for _, d := range g.deps {
		for s := range g.holders[d.to].All() {
			memory[s] |= g.holders[d.from]
		}
	}
	return values, memory
}
