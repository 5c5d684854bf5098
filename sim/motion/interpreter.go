package motion

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"slotwise/sim"
	"slotwise/sim/alias"
	"slotwise/sim/corpus"
)

// interpreter runs a function on made-up numbers. Each op is a hash of its own number, its operands
// and the memory that it reads, so any difference in what reaches an op shows in all that follows.
type interpreter struct {
	f      *Function
	ops    []Node
	source *listing
	succs  [][]int

	// An access goes to an object and a type that its paths cover, and to an address that its base decides.
	objects, types map[string][]string
	isValue        map[string]bool // by base: whether all of its accesses use it, as a value
}

func newInterpreter(m *sim.Machine, f *Function) (*interpreter, error) {
	in := &interpreter{f: f, succs: make([][]int, len(f.Blocks)), isValue: map[string]bool{}}
	index := map[string]int{}
	objects := map[string]bool{}
	types := map[string]bool{}
	for b, block := range f.Blocks {
		index[block.Name] = b
	}
	blocks := make([]Scheduled, len(f.Blocks))
	for b, block := range f.Blocks {
		blocks[b].Phis = block.Phis
		for _, next := range block.Next {
			in.succs[b] = append(in.succs[b], index[next.To])
		}
		for i, op := range block.Ops {
			node, err := describe(m, &block.Ops[i])
			if err != nil {
				return nil, err
			}
			node.Block = int32(b)
			blocks[b].Ops = append(blocks[b].Ops, Issued{Op: len(in.ops), Use: op.Use, Def: op.Def})
			in.ops = append(in.ops, node)
			if a := node.Access; a != nil {
				soFar, seen := in.isValue[a.Base]
				objects[a.Object] = true
				types[a.Type] = true
				in.isValue[a.Base] = (soFar || !seen) && slices.Contains(op.Use, a.Base)
			}
		}
	}
	in.source, in.objects, in.types = newListing(blocks, nil), covered(objects), covered(types)
	return in, nil
}

// listing is code to run.
type listing struct {
	blocks  []Scheduled
	onEdges map[[2]string][]Issued
	defined map[string]bool // all else is an argument
}

func newListing(blocks []Scheduled, source *listing) *listing {
	l := &listing{blocks: blocks, onEdges: map[[2]string][]Issued{}, defined: map[string]bool{}}
	if source != nil {
		maps.Copy(l.defined, source.defined)
	}
	for _, block := range blocks {
		if block.Edge != nil {
			l.onEdges[[2]string(block.Edge)] = block.Ops
		}
		for _, phi := range block.Phis {
			l.defined[phi.Def] = true
		}
		for _, op := range block.Ops {
			for _, name := range op.Def {
				l.defined[name] = true
			}
		}
	}
	return l
}

// covered returns, for each path, itself and those that start with it.
func covered(paths map[string]bool) map[string][]string {
	under := map[string][]string{}
	for _, path := range slices.Sorted(maps.Keys(paths)) {
		for prefix := path; ; prefix = prefix[:max(strings.LastIndexByte(prefix, '/'), 0)] {
			under[prefix] = append(under[prefix], path)
			if prefix == "" {
				break
			}
		}
	}
	return under
}

// outcome is the state of one run.
type outcome struct {
	*listing
	seed    uint64
	values  map[string]uint64
	missing string                // the first value that was read before its definition
	memory  map[[2]string]*object // those that have been written
	seen    uint64                // all that branches, volatile ops and the return have seen
	calls   int
	events  map[event]int
	valid   map[place]extent
}

// event is one run of an op that may not be speculated.
type event struct {
	op       int
	operands uint64
	place
}

// place is a base address, between two calls.
type place struct {
	calls int
	base  uint64
}

// extent is the offsets from a base that accesses have shown to exist.
type extent struct{ from, to int64 }

func (e extent) covers(a *alias.Access) bool {
	return a != nil && a.Base != "" && a.Size > 0 && e.from <= a.Offset && a.Offset+a.Size <= e.to
}

type object struct {
	bytes  map[int64]uint64
	digest uint64 // of the bytes
	salt   uint64 // of the writes to it as a whole
}

func (o *object) state() uint64 { return corpus.Hash(o.digest, o.salt) }

// read gives 0 for a constant, which has no name.
func (o *outcome) read(name string) uint64 {
	v, set := o.values[name]
	if set || name == "" {
		return v
	}
	if o.defined[name] {
		o.missing = cmp.Or(o.missing, name)
	}
	return corpus.Hash(o.seed, corpus.HashText(name))
}

func (o *outcome) readAll(names []string) (hash uint64) {
	for _, name := range names {
		hash = corpus.Hash(hash, o.read(name))
	}
	return hash
}

// run follows a path of the source's blocks.
func (in *interpreter) run(path []int, code *listing, seed uint64) (*outcome, error) {
	o := &outcome{
		listing: code, seed: seed, values: map[string]uint64{}, memory: map[[2]string]*object{},
		events: map[event]int{}, valid: map[place]extent{},
	}
	previous := ""
	for _, b := range path {
		name, block := in.f.Blocks[b].Name, &code.blocks[b]
		for _, op := range code.onEdges[[2]string{previous, name}] {
			in.execute(o, op)
		}
		incoming := make([]uint64, len(block.Phis))
		for i, phi := range block.Phis {
			incoming[i] = o.read(phi.From[previous])
		}
		for i, phi := range block.Phis {
			o.values[phi.Def] = incoming[i]
		}
		for _, op := range block.Ops {
			in.execute(o, op)
		}
		o.seen = corpus.Hash(o.seen, o.readAll(in.f.Blocks[b].Use))
		previous = name
		if o.missing != "" {
			return nil, fmt.Errorf("block %q uses %q before it is defined", name, o.missing)
		}
	}
	return o, nil
}

func (in *interpreter) execute(o *outcome, op Issued) {
	node := &in.ops[op.Op]
	result := corpus.Hash(uint64(op.Op), o.readAll(op.Use))
	run := event{op.Op, result, place{calls: o.calls}}
	a := node.Access
	switch {
	case a == nil:
	case a.Base == "":
		run.base = corpus.Hash(o.seed, result)
	case in.isValue[a.Base]:
		run.base = o.read(op.Use[slices.Index(node.Use, a.Base)])
	default:
		run.base = corpus.Hash(o.seed, corpus.HashText(a.Base))
	}
	if node.Motion != sim.Free {
		o.events[run]++
	}
	if node.Motion != sim.Free && a != nil && a.Size > 0 {
		known, seen := o.valid[run.place]
		if !seen {
			known = extent{a.Offset, a.Offset}
		}
		o.valid[run.place] = extent{min(known.from, a.Offset), max(known.to, a.Offset+a.Size)}
	}
	if a != nil && !a.Constant {
		result = corpus.Hash(result, in.touch(o, a, run.base, result))
	}
	if node.isBarrier() {
		o.seen, o.calls = corpus.Hash(o.seen, result), o.calls+1
	}
	for i, name := range op.Def {
		o.values[name] = corpus.Hash(result, uint64(i))
	}
}

// touch makes an access, and returns what it reads. Bases lie close together, so that they often overlap.
func (in *interpreter) touch(o *outcome, a *alias.Access, base, written uint64) (read uint64) {
	const places, spacing, widest = 3, 4, 16
	pick := func(paths []string, salt uint64) string { return paths[corpus.Hash(base, salt)%uint64(len(paths))] }
	key := [2]string{pick(in.objects[a.Object], 0), pick(in.types[a.Type], 1)}
	target := o.memory[key]
	if target == nil {
		target = (&object{})
		if a.Write {
			target.bytes, o.memory[key] = map[int64]uint64{}, target
		}
	}
	if a.Size == 0 {
		read = target.state()
		if a.Write {
			target.salt = corpus.Hash(read, written)
		}
		return read
	}
	start := int64(base%places*spacing) + a.Offset
	for at := start; at < start+min(a.Size, widest); at++ {
		if !a.Write {
			read = corpus.Hash(read, target.bytes[at]+target.salt)
			continue
		}
		stored := corpus.Hash(written+uint64(at), target.salt)
		target.digest = target.digest ^ target.bytes[at] ^ stored
		target.bytes[at] = stored
	}
	return read
}
