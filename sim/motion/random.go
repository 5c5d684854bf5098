package motion

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	"slotwise/sim"
	"slotwise/sim/alias"
	"slotwise/sim/corpus"
)

// Random returns a function of so many blocks, with branches, early returns, loops (some with
// several entries), calls and pointers that alias. The seed decides it, on every CPU.
func Random(m *sim.Machine, seed uint64, blocks int) *Function {
	g := generator{Rand: rand.New(rand.NewPCG(seed, uint64(blocks))), m: m}
	f := &Function{Name: fmt.Sprint("random-", seed), Blocks: g.graph(blocks)}
	skeleton, err := Lower(m, f)
	if err != nil {
		panic(err) // each block follows an earlier one, and its probabilities sum to 1
	}
	visible := make([][]string, len(skeleton.blocks)) // at each block's end, the latest last
	for b, block := range skeleton.blocks {
		g.values = []string{"a", "b", "c"}
		if b > 0 {
			g.values = slices.Clone(latest(visible[block.idom]))
		}
		if !block.onEdge {
			g.fill(&f.Blocks[block.source], len(block.preds) > 1)
		}
		visible[b] = g.values
	}
	for _, block := range skeleton.blocks {
		if block.onEdge {
			continue
		}
		for _, phi := range f.Blocks[block.source].Phis {
			for _, e := range block.preds {
				g.values = visible[e.from]
				if g.IntN(8) > 0 {
					phi.From[skeleton.sourceOf(e).Name] = g.operand()
				}
			}
		}
	}
	return f
}

func latest(values []string) []string { return values[max(len(values)-12, 0):] }

type generator struct {
	*rand.Rand
	m      *sim.Machine
	values []string
	names  int
}

func (g *generator) graph(count int) []Block {
	blocks := make([]Block, count)
	name := func(b int) string { return "b" + strconv.Itoa(min(b, count-1)) }
	skipped := false // whether an earlier block leads to the next one
	for b := range blocks {
		block := &blocks[b]
		block.Name = name(b)
		next := Edge{name(b + 1), 1}
		chance := float64(1+g.IntN(15)) / 16
		wasSkipped := skipped
		skipped = false
		switch draw := g.IntN(10); {
		case b == count-1, wasSkipped && draw == 0:
		case wasSkipped && draw < 6:
			block.Next = []Edge{{name(b + 2), 1}}
		case draw < 3 && b > 0:
			block.Next = []Edge{{name(max(1, b-g.IntN(4))), 15.0 / 16}, {next.To, 1.0 / 16}}
		case draw < 9:
			distance := 2 + g.IntN(4)/3*g.IntN(4)
			block.Next = []Edge{{next.To, chance}, {name(b + distance), 1 - chance}}
			skipped = distance == 2
		default:
			block.Next = []Edge{next}
		}
	}
	return blocks
}

func (g *generator) operand() string {
	return g.values[len(g.values)-1-g.IntN(1+g.IntN(len(latest(g.values))))]
}

func (g *generator) define() string {
	g.names++
	g.values = append(g.values, "v"+strconv.Itoa(g.names))
	return g.values[len(g.values)-1]
}

func (g *generator) fill(block *Block, isJoin bool) {
	for isJoin && g.IntN(2) == 0 {
		block.Phis = append(block.Phis, Phi{Def: g.define(), From: map[string]string{}})
	}
	opcodes := []string{
		"add", "add", "add", "add", "add", "shl", "mul", "mac", "fadd",
		"load", "load", "load", "store", "store", "rare",
	}
	for range g.IntN(9) {
		opcode := opcodes[g.IntN(len(opcodes))]
		if opcode == "rare" {
			opcode = []string{"sdiv", "fdiv", "call"}[g.IntN(3)]
		}
		op := Op{Use: []string{g.operand(), g.operand()}, Safe: opcode == "fdiv", Call: opcode == "call"}
		op.Class, _ = corpus.Class(g.m, opcode)
		if opcode == "load" || opcode == "store" {
			if g.IntN(2) == 0 {
				op.Use[0] = []string{"p", "q"}[g.IntN(2)]
			}
			object := []string{"", "x", "x/1", "x/2", "y"}[corpus.HashText(op.Use[0])%5]
			op.Memory = &alias.Access{
				Write: opcode == "store", Volatile: g.IntN(30) == 0, Object: object,
				Base: op.Use[0], Offset: 4 * g.Int64N(3), Size: 4 << g.IntN(2),
			}
			if opcode == "load" {
				op.Use, op.Safe = op.Use[:1], g.IntN(4) == 0
			}
		}
		if opcode != "store" {
			op.Def = []string{g.define()}
		}
		block.Ops = append(block.Ops, op)
	}
	if len(block.Next) != 1 {
		block.Use = []string{g.operand()}
	}
}
