package corpus

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"slotwise/sim"
)

// The sizes of built-in loops, in ops.
const (
	MinLoopOps = 10
	MaxLoopOps = 160
)

// LoopFile is the path of a split's compiled loops in this package's folder. They have dsp4's classes.
func (s Split) LoopFile() string { return "compiled/" + s.String() + "-loops.jsonl.zst" }

var packedLoops = [...]func() [][]byte{
	Test: Lines(Test.LoopFile()), Eval: Lines(Eval.LoopFile()), Train: Lines(Train.LoopFile()),
}

// BuiltinLoops returns count loops of distinct structure: innermost loops of compiled C, and generated kernels.
// A smaller count gives the first of a larger one's loops.
func BuiltinLoops(m *sim.Machine, split Split, count int) []*sim.Region {
	compiled, seen := packedLoops[split](), structures{}
	loops := make([]*sim.Region, 0, count)
	for i := uint64(0); len(loops) < count; i++ {
		var r *sim.Region
		if d := newDice(Hash(uint64(split), HashText("loops")), i); len(compiled) > 0 && d.percent(compiledShare) {
			r, compiled = unpackLoop(m, compiled[0], d), compiled[1:]
		} else {
			r = generateLoop(m, d, i)
		}
		if len(r.Ops) >= MinLoopOps && len(r.Ops) <= MaxLoopOps && seen.add(Fingerprint(r)) {
			loops = append(loops, r)
		}
	}
	return loops
}

// unpackLoop gives most loops no order among their accesses, as if their pointers were declared restrict.
// Otherwise a store that may alias the next iteration's loads would leave few loops anything to decide.
func unpackLoop(m *sim.Machine, line []byte, d dice) *sim.Region {
	r := new(sim.Region)
	must(r, json.Unmarshal(line, r))
	for i := range r.Ops {
		r.Ops[i].Class, _ = Class(m, r.Ops[i].Class)
	}
	if d.style().DistinctAddresses {
		r.Deps = nil
	}
	return r
}

// PackLoops returns the content of a split's LoopFile. It drops the names of values.
func PackLoops(loops []*sim.Region) []byte {
	packed := make([]*sim.Region, len(loops))
	for i, r := range loops {
		packed[i] = renamed(r, numberer())
	}
	return Compress(sim.EncodeRegions(packed))
}

func numberer() func(string) string {
	names := map[string]string{}
	return func(name string) string {
		if names[name] == "" {
			names[name] = fmt.Sprint("v", len(names))
		}
		return names[name]
	}
}

// renamed copies a loop's structure, with other names for its values and no labels.
func renamed(r *sim.Region, name func(string) string) *sim.Region {
	each := func(values []string) (names []string) {
		for _, value := range values {
			names = append(names, name(value))
		}
		return names
	}
	loop := &sim.Region{Name: r.Name, Function: r.Function, Deps: r.Deps, Carried: []sim.Carried{}}
	for _, op := range r.Ops {
		loop.Ops = append(loop.Ops, sim.Op{Class: op.Class, Use: each(op.Use), Def: each(op.Def), Pinned: op.Pinned})
	}
	for _, c := range r.Carried {
		loop.Carried = append(loop.Carried, sim.Carried{Value: name(c.Value), From: name(c.From), Distance: c.Distance})
	}
	return loop
}

func generateLoop(m *sim.Machine, d dice, serial uint64) *sim.Region {
	name, write := drawKernel(d)
	b := newBuilder(d)
	if b.counter == Constant {
		b.counter = b.input()
	}
	write(b)
	style := d.style()
	block := b.finish(fmt.Sprintf("%s-%d", name, serial)).Select(style)
	r := block.Region(Style{DistinctAddresses: style.DistinctAddresses}, m)
	r.Carried, r.LiveOut = block.carried(), nil
	return r
}

// carried closes a kernel into a loop: each result that outlives it, but for comparisons,
// feeds the nearest input that it came from.
func (b Block) carried() []sim.Carried {
	carried, taken := []sim.Carried{}, map[Value]bool{}
	for result, in := range b.Code {
		if !in.LiveOut || in.Opcode == "icmp" {
			continue
		}
		seen := maps.Clone(taken)
		for queue := []Value{Value(result)}; len(queue) > 0; queue = queue[1:] {
			v := queue[0]
			if v < 0 {
				carried = append(carried, sim.Carried{Value: b.name(v), From: b.name(Value(result))})
				taken[v] = true
				break
			}
			// An accumulator is an op's last operand, and a loaded value owes nothing to its address.
			for _, arg := range slices.Backward(b.Code[v].Args) {
				if b.Code[v].Opcode != "load" && !seen[arg] {
					seen[arg] = true
					queue = append(queue, arg)
				}
			}
		}
	}
	return carried
}

// LongLoop returns a loop of exactly n ops: short expressions from loads to a store,
// some of them summed across iterations.
func LongLoop(m *sim.Machine, n int, seed uint64) *sim.Region {
	r := Wide(m, n, seed)
	r.Name, r.LiveOut, r.Carried = fmt.Sprint("long-", n), nil, []sim.Carried{}
	const sums = 4
	for k := range sums {
		op := &r.Ops[(2*k+1)*n/(2*sums)]
		if len(op.Def) > 0 {
			name := fmt.Sprint("sum", k)
			op.Use = append(op.Use, name)
			r.Carried = append(r.Carried, sim.Carried{Value: name, From: op.Def[0]})
		}
	}
	return r
}
