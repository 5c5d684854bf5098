// Package modulo pipelines loops: it finds schedules that start an iteration every II cycles.
//
// A Problem states a loop in numbers alone, and New indexes it as a Loop. Lower does both for a
// user's region. Iterative and Swing are the classic heuristics, Auto adds a short local search,
// and Exact a long one with proofs. Check judges a result against the region and machine themselves.
//
// To write another scheduler, decide a Pass for one interval, and let Climb choose the intervals.
package modulo

import (
	"errors"
	"fmt"
	"slices"

	"slotwise/sim"
)

// Limits on one loop.
const (
	MaxOps = 100_000
	// maxCells bounds a reservation table: resources times the cycles of running the ops one after another.
	maxCells = 1 << 26
	// maxReach bounds a distance times those cycles, so that times fit 32 bits.
	maxReach = 1 << 28
)

// Problem is a loop on a machine. Ops stand in program order: an edge of distance 0 leads to a later op.
type Problem struct {
	// A buffered resource queues its work, so only an iteration's total must fit the interval.
	Resources []sim.Resource
	Files     []sim.RegisterFile
	Ops       []Op
	Edges     []Edge
	Values    []Value
}

// Op is one instruction.
type Op struct {
	// Choices lists the ways to run it, at least one. It holds all of one, its issue slots included.
	Choices [][]sim.Hold
}

// Edge requires issue[To] + Distance×II ≥ issue[From] + Latency. Neither number is negative.
type Edge struct{ From, To, Latency, Distance int32 }

// Value needs a register from the issue of Def until, but not in, the cycle in which its last use issues.
// With no uses it needs one for a cycle. An invariant, whose Def is sim.None, needs one throughout.
// Each use needs an Edge too, which gives its latency.
type Value struct {
	Def, File int32
	Uses      []Use
	Name      string // for people; it may be empty
}

// Use is a read of what a value was so many iterations before.
type Use struct{ Op, Distance int32 }

// Arc is an edge between two different ops, seen from one of them.
type Arc struct {
	Op, Latency, Distance int32 // Op is the other end
	Edge                  int32 // its index in Edges
}

// Gap is the least that the later op's issue cycle exceeds the earlier's by.
func (a Arc) Gap(ii int32) int32 { return a.Latency - a.Distance*ii }

// Read is a use, seen from its op. Of an op's uses of one value it is the most distant.
type Read struct{ Value, Distance int32 }

// Loop is an indexed Problem. It never changes, and any number of goroutines may share it.
type Loop struct {
	Problem
	Preds, Succs [][]Arc   // by op
	Reads        [][]Read  // by op, without invariants
	Writes       [][]int32 // by op: the values that it defines and something uses
	Invariants   []int32   // by file
	// Component numbers the strongly connected components, by op, so that no edge leads to a lesser number.
	Component []int32

	kind  []int32 // by op: ops of one kind have the same choices and unused results
	kinds []kind
}

type kind struct {
	choices [][]sim.Hold
	unused  []int32 // the file of each result that nothing reads
	count   int32
}

// New checks and indexes a problem, which must not change afterwards.
func New(p Problem) (*Loop, error) {
	if err := p.validate(); err != nil {
		return nil, err
	}
	n := len(p.Ops)
	l := &Loop{
		Problem: p, Preds: make([][]Arc, n), Succs: make([][]Arc, n), Reads: make([][]Read, n),
		Writes: make([][]int32, n), Invariants: make([]int32, len(p.Files)), kind: make([]int32, n),
	}
	for i, e := range p.Edges {
		if e.From != e.To {
			l.Preds[e.To] = append(l.Preds[e.To], Arc{e.From, e.Latency, e.Distance, int32(i)})
			l.Succs[e.From] = append(l.Succs[e.From], Arc{e.To, e.Latency, e.Distance, int32(i)})
		}
	}
	l.groupKinds(l.indexValues())
	l.Component = components(l.Succs, l.Preds)
	if err := l.checkUses(); err != nil {
		return nil, err
	}
	return l, nil
}

// Len is the number of ops.
func (l *Loop) Len() int32 { return int32(len(l.Ops)) }

// indexValues returns, by op, the files of its unused results.
func (l *Loop) indexValues() [][]int32 {
	unused := make([][]int32, len(l.Ops))
	for i, v := range l.Values {
		switch {
		case v.Def == sim.None:
			l.Invariants[v.File]++
			continue
		case len(v.Uses) == 0:
			unused[v.Def] = append(unused[v.Def], v.File)
			continue
		}
		l.Writes[v.Def] = append(l.Writes[v.Def], int32(i))
		for _, use := range v.Uses {
			reads := l.Reads[use.Op]
			if last := len(reads) - 1; last >= 0 && reads[last].Value == int32(i) {
				reads[last].Distance = max(reads[last].Distance, use.Distance)
			} else {
				l.Reads[use.Op] = append(reads, Read{int32(i), use.Distance})
			}
		}
	}
	return unused
}

func (l *Loop) groupKinds(unused [][]int32) {
	for op := range l.Ops {
		choices := l.Ops[op].Choices
		k := slices.IndexFunc(l.kinds, func(k kind) bool {
			return slices.Equal(k.unused, unused[op]) && slices.EqualFunc(k.choices, choices, slices.Equal)
		})
		if k < 0 {
			k = len(l.kinds)
			l.kinds = append(l.kinds, kind{choices: choices, unused: unused[op]})
		}
		l.kind[op] = int32(k)
		l.kinds[k].count++
	}
}

// checkUses makes sure that no lifetime can be negative.
func (l *Loop) checkUses() error {
	for op, reads := range l.Reads {
		for _, read := range reads {
			def := l.Values[read.Value].Def
			orders := func(a Arc) bool { return a.Op == def && a.Distance <= read.Distance }
			if def != int32(op) && !slices.ContainsFunc(l.Preds[op], orders) {
				return fmt.Errorf("op %d uses a value of op %d, and no edge joins them", op, def)
			}
		}
	}
	return nil
}

func (p *Problem) validate() error {
	if len(p.Ops) == 0 {
		return errors.New("a loop needs at least one op")
	}
	if len(p.Ops) > MaxOps {
		return fmt.Errorf("%d ops are more than the limit of %d for a loop", len(p.Ops), MaxOps)
	}
	isOp := func(op int32) bool { return op >= 0 && int(op) < len(p.Ops) }
	wait := make([]int32, len(p.Ops)) // by op: the longest that it can hold up the next
	for op := range p.Ops {
		span, err := p.span(p.Ops[op])
		if err != nil {
			return fmt.Errorf("op %d: %w", op, err)
		}
		wait[op] = span
	}
	var distance int32
	for i, e := range p.Edges {
		if !isOp(e.From) || !isOp(e.To) || min(e.Latency, e.Distance) < 0 || e.Distance == 0 && e.From >= e.To {
			return fmt.Errorf("edge %d, %+v, must join two ops, have no negative number, "+
				"and lead forward or have a distance", i, e)
		}
		wait[e.From] = max(wait[e.From], e.Latency)
		distance = max(distance, e.Distance)
	}
	for i, v := range p.Values {
		badUse := func(u Use) bool { return !isOp(u.Op) || u.Distance < 0 }
		if v.Def != sim.None && !isOp(v.Def) || v.File < 0 || int(v.File) >= len(p.Files) ||
			slices.ContainsFunc(v.Uses, badUse) {
			return fmt.Errorf("value %d names an op or a register file that the loop lacks", i)
		}
	}
	var serial int64
	for _, cycles := range wait {
		serial += int64(cycles)
	}
	limit := min(maxCells/int64(len(p.Resources)+len(p.Files)+1), maxReach/int64(distance+1))
	if serial > limit {
		return fmt.Errorf("its ops could take %d cycles one after another, more than the limit of %d", serial, limit)
	}
	return nil
}

// span returns the cycles from an op's issue to the end of its last reservation, and at least 1.
func (p *Problem) span(op Op) (int32, error) {
	if len(op.Choices) == 0 || len(op.Choices) > 256 {
		return 0, errors.New("it needs from 1 to 256 choices")
	}
	span := int32(1)
	for _, holds := range op.Choices {
		for i, hold := range holds {
			if hold.Resource < 0 || int(hold.Resource) >= len(p.Resources) || hold.At < 0 || hold.Units < 0 {
				return 0, fmt.Errorf("%+v is not a reservation of this machine", hold)
			}
			units := 0
			for _, other := range holds[:i+1] {
				if other.Resource == hold.Resource && other.At == hold.At {
					units += int(other.Units)
				}
			}
			if has := p.Resources[hold.Resource].Units; units > has {
				return 0, fmt.Errorf("it holds %d of resource %d at once, and there are %d", units, hold.Resource, has)
			}
			span = max(span, hold.At+1)
		}
	}
	return span, nil
}

// components numbers a graph's strongly connected components in topological order, by Kosaraju's method.
func components(succs, preds [][]Arc) []int32 {
	seen := make([]bool, len(succs))
	finished := make([]int32, 0, len(succs))
	var descend func(op int32)
	descend = func(op int32) {
		if seen[op] {
			return
		}
		seen[op] = true
		for _, a := range succs[op] {
			descend(a.Op)
		}
		finished = append(finished, op)
	}
	for op := range succs {
		descend(int32(op))
	}

	component := slices.Repeat([]int32{sim.None}, len(succs))
	var count int32
	var claim func(op int32)
	claim = func(op int32) {
		component[op] = count
		for _, a := range preds[op] {
			if component[a.Op] == sim.None {
				claim(a.Op)
			}
		}
	}
	for _, op := range slices.Backward(finished) {
		if component[op] == sim.None {
			claim(op)
			count++
		}
	}
	return component
}

// members lists the ops of each component, in program order.
func members(component []int32) [][]int32 {
	groups := make([][]int32, slices.Max(component)+1)
	for op, c := range component {
		groups[c] = append(groups[c], int32(op))
	}
	return groups
}

// mod is the remainder that is never negative.
func mod(a, b int32) int32 {
	r := a % b
	return r + b&(r>>31)
}

// ceilDiv rounds a quotient up, for a positive divisor.
func ceilDiv[T int32 | int64](a, b T) T {
	if a > 0 {
		return (a + b - 1) / b
	}
	return a / b
}
