package motion

import (
	"slotwise/sim"
	"slotwise/sim/alias"
)

// maxBlocks bounds a function. sim.MaxOps bounds its ops.
const maxBlocks = 100_000

// Program is a function lowered onto a machine. It serves one goroutine.
// Each edge from a branch to a join gets an empty block of its own. Blocks are numbered in
// reverse postorder, and ops block by block in that order.
type Program struct {
	Function *Function
	Machine  *sim.Machine // as it is expected to run: see sim.Machine.AsExpected
	Ops      []Node
	Traces   []Trace

	written *sim.Machine
	blocks  []block
	values  []value
	copies  [][][2]int32     // by edge, for its end's phis: from a value, to a value
	valueOf map[string]int32 // for the source's
	life    []int32          // by class: the most cycles that its result takes to reach anything
	spans   map[[2]int32]*span

	// A search gives these to its own copy.
	lowering *lowering
	tried    *memo
}

// Node is an op.
type Node struct {
	*Op    // as the source has it
	Class  int32
	Motion sim.Motion
	Access *alias.Access // nil if it touches no memory
	Origin int32         // the op of the source that it is, or is a copy of
	Block  int32         // in the source
	Index  int           // in that block

	// The longest latency paths along its block's trace: from the start to its issue, and from there to the end.
	Depth, Height int32

	uses, defs []int32 // values
	args       []int32 // its uses by operand, with None where a copy has a constant
}

type block struct {
	*Block
	source       int // its place in the function; edges' blocks come last
	onEdge       bool
	ops          []int32
	uses         []int32 // of its branch
	preds, succs []*edge
	likeliest    *edge   // of preds, or nil
	frequency    float64 // times it runs in a call
	hasBarrier   bool
	returns      bool // whether some path from it does
	trace        int

	idom        int32
	children    []int32
	first, last int32 // its subtree's numbers in a preorder of the dominator tree
}

type edge struct {
	id, from, to           int32
	probability, frequency float64
}

type value struct {
	name     string // or for a copy, ""
	original int32  // of a copy
	file     int32
	op       int32 // its definition, or None
	phi      int32 // the block whose phi defines it, or None
	users    []int32
	exits    []exit
}

// exit is a use at the end of a block: by its branch, or by a successor's phi.
type exit struct {
	block int32
	phi   bool
}

// Lower joins a function and a machine. It refuses a function with a mistake in it.
func Lower(m *sim.Machine, f *Function) (*Program, error) {
	switch {
	case len(f.Blocks) == 0:
		return nil, f.Errorf(`it needs at least one block under "blocks"`)
	case len(f.Blocks) > maxBlocks || f.Size() > sim.MaxOps:
		return nil, f.Errorf("%d blocks and %d ops pass the limit of %d blocks or %d ops",
			len(f.Blocks), f.Size(), maxBlocks, sim.MaxOps)
	}
	p := &Program{
		Function: f, Machine: m.AsExpected(), written: m, valueOf: map[string]int32{}, spans: map[[2]int32]*span{},
	}
	for _, pass := range []func() error{p.readEdges, p.readOps, p.readPhis, p.checkValues, p.pickTraces} {
		if err := pass(); err != nil {
			return nil, err
		}
	}
	for _, class := range p.Machine.Classes {
		p.life = append(p.life, int32(class.Latency))
	}
	for _, path := range p.Machine.Forwarding {
		p.life[path.From] = max(p.life[path.From], int32(path.Latency))
	}
	return p, nil
}

// LowerAll lowers each of functions, or returns the first mistake.
func LowerAll(m *sim.Machine, functions []*Function) ([]*Program, error) {
	return sim.Map(functions, func(f *Function) (*Program, error) { return Lower(m, f) })
}

// value numbers a value, and takes a new one to be an argument.
func (p *Program) value(name string) int32 {
	id, known := p.valueOf[name]
	if !known {
		id = int32(len(p.values))
		p.valueOf[name] = id
		p.values = append(p.values, value{name: name, op: sim.None, phi: sim.None})
	}
	return id
}

func (p *Program) define(name string, op, phi int32) (int32, error) {
	id := p.value(name)
	v := &p.values[id]
	if v.op != sim.None || v.phi != sim.None {
		return id, p.Function.Errorf("value %q is defined twice; give each definition its own name, "+
			"and join them with a phi", name)
	}
	v.op, v.phi = op, phi
	return id, nil
}

func (p *Program) readOps() error {
	for b := range p.blocks {
		home := &p.blocks[b]
		for i := range home.Ops {
			op := int32(len(p.Ops))
			node, err := describe(p.Machine, &home.Ops[i])
			if err != nil {
				return p.Function.Errorf("block %q, op %d: %v", home.Name, i, err)
			}
			node.Origin, node.Block, node.Index = op, int32(b), i
			for _, name := range node.Use {
				id := p.value(name)
				node.uses = append(node.uses, id)
				p.values[id].users = append(p.values[id].users, op)
			}
			for _, name := range node.Def {
				id, err := p.define(name, op, sim.None)
				if err != nil {
					return err
				}
				node.defs = append(node.defs, id)
				p.values[id].file = int32(p.Machine.Classes[node.Class].File)
			}
			node.args, home.hasBarrier = node.uses, home.hasBarrier || node.isBarrier()
			p.Ops, home.ops = append(p.Ops, node), append(home.ops, op)
		}
		for _, name := range home.Use {
			id := p.value(name)
			home.uses = append(home.uses, id)
			p.values[id].exits = append(p.values[id].exits, exit{block: int32(b)})
		}
	}
	return nil
}

func (p *Program) readPhis() error {
	for b, home := range p.blocks {
		for _, phi := range home.Phis {
			def, err := p.define(phi.Def, sim.None, int32(b))
			if err != nil {
				return err
			}
			found := 0
			for _, e := range home.preds {
				if name, given := phi.From[p.sourceOf(e).Name]; given {
					id := p.value(name)
					p.copies[e.id] = append(p.copies[e.id], [2]int32{id, def})
					p.values[id].exits = append(p.values[id].exits, exit{e.from, true})
					p.values[def].file = max(p.values[def].file, p.values[id].file)
					found++
				}
			}
			if found < len(phi.From) {
				return p.Function.Errorf("block %q: the phi of %q names a block that does not lead there",
					home.Name, phi.Def)
			}
		}
	}
	return nil
}

// checkValues requires each definition to dominate its uses.
func (p *Program) checkValues() error {
	for _, v := range p.values {
		if v.name == "" {
			return p.Function.Errorf("a value has no name")
		}
		defined := max(v.phi, 0)
		if v.op != sim.None {
			defined = p.Ops[v.op].Block
		}
		unsure := func(b int32) error {
			return p.Function.Errorf("block %q uses %q, which is not defined on every path to that point",
				p.blocks[b].Name, v.name)
		}
		for _, user := range v.users {
			if b := p.Ops[user].Block; user <= v.op || !p.dominates(defined, b) {
				return unsure(b)
			}
		}
		for _, use := range v.exits {
			if !p.dominates(defined, use.block) {
				return unsure(use.block)
			}
		}
	}
	return nil
}

// Preds calls visit with each op whose result an op reads, directly or through one phi.
func (p *Program) Preds(op int32, visit func(pred int32, throughPhi bool)) {
	for _, id := range p.Ops[op].uses {
		switch v := p.values[id]; {
		case v.op != sim.None:
			visit(v.op, false)
		case v.phi != sim.None:
			for _, e := range p.blocks[v.phi].preds {
				if source := p.incoming(e, id); source != sim.None && p.values[source].op != sim.None {
					visit(p.values[source].op, true)
				}
			}
		}
	}
}

// Frequency returns how many times a block runs in one call of the function.
func (p *Program) Frequency(block int32) float64 { return p.blocks[block].frequency }

// IsOnEdge reports whether a block is one that lowering put on an edge.
func (p *Program) IsOnEdge(block int32) bool { return p.blocks[block].onEdge }

// TraceOf returns the trace that a block lies on.
func (p *Program) TraceOf(block int32) *Trace { return &p.Traces[p.blocks[block].trace] }

// Exits reports whether a branch reads one of an op's results, and whether a phi does.
func (p *Program) Exits(op int32) (branch, phi bool) {
	for _, id := range p.Ops[op].defs {
		for _, use := range p.values[id].exits {
			branch, phi = branch || !use.phi, phi || use.phi
		}
	}
	return branch, phi
}
