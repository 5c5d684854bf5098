// Package simtest draws small machines and regions that use every feature, for property tests.
package simtest

import (
	"flag"
	"fmt"
	"os"
	"strings"

	"pgregory.net/rapid"

	"slotwise/sim"
)

// Property tests give the same cases on every run, unless -rapid.seed or RAPID_SEED says otherwise.
func init() {
	if os.Getenv("RAPID_SEED") == "" {
		_ = flag.Set("rapid.seed", "1") // rapid defines the flag
	}
}

// Case is a region with its machine and their graph.
type Case struct {
	Machine *sim.Machine
	Region  *sim.Region
	Graph   *sim.Graph
}

// Draw returns a case of at most maxOps ops.
func Draw(t *rapid.T, maxOps int) Case {
	m := Machine(t)
	r := Region(t, m, maxOps)
	g, err := sim.Lower(m, r)
	if err != nil {
		t.Fatalf("lowering: %v", err)
	}
	t.Logf("%s\n%s", m.Source, sim.EncodeRegions([]*sim.Region{r}))
	return Case{m, r, g}
}

// Check fails the test unless the checker accepts a schedule, with the length that the graph gives it.
func (c Case) Check(t rapid.TB, s sim.Schedule) sim.Verdict {
	t.Helper()
	verdict, err := sim.Check(c.Machine, c.Region, s)
	if err != nil {
		t.Fatalf("%v: %v", err, s)
	}
	if cycles := int(c.Graph.Cycles(s)); cycles != verdict.Cycles {
		t.Fatalf("the graph counts %d cycles and the checker %d", cycles, verdict.Cycles)
	}
	return verdict
}

func between(t *rapid.T, least, most int) int { return rapid.IntRange(least, most).Draw(t, "") }

func oneIn(t *rapid.T, n int) bool { return between(t, 1, n) == n }

// Machine draws a machine with classes c0, c1, ... and resources r0, r1, ...
func Machine(t *rapid.T) *sim.Machine {
	var text strings.Builder
	units := make([]int, between(t, 1, 4))
	fmt.Fprintf(&text, "issue_width: %d\nregisters: %d\nresources:\n", between(t, 1, 4), between(t, 4, 8))
	for i := range units {
		units[i] = between(t, 1, 3)
		fmt.Fprintf(&text, "  r%d: %d\n", i, units[i])
	}
	if oneIn(t, 8) {
		text.WriteString("buffered: [r0]\n")
	}
	choices, classes := oneIn(t, 3), between(t, 1, 4)
	text.WriteString("classes:\n")
	for class := range classes {
		latency := between(t, 0, 4)
		fmt.Fprintf(&text, "  c%d:\n    latency: %d\n    expected_latency: %d\n", class, latency, latency+between(t, 0, 2))
		if choices && oneIn(t, 2) {
			fmt.Fprintf(&text, "    alternatives: [%s, %s]\n", uses(t, units), uses(t, units))
		} else {
			fmt.Fprintf(&text, "    uses: %s\n", uses(t, units))
		}
	}
	text.WriteString("forwarding:\n")
	for range between(t, 0, 3) {
		operand := ""
		if oneIn(t, 3) {
			operand = fmt.Sprintf(", operand: %d", between(t, 0, 1))
		}
		fmt.Fprintf(&text, "  - {from: c%d, to: c%d, latency: %d%s}\n", between(t, 0, classes-1), between(t, 0, classes-1), between(t, 0, 4), operand)
	}
	m, err := sim.ParseMachine("drawn.yaml", []byte(text.String()))
	if err != nil {
		t.Fatalf("%v\n%s", err, &text)
	}
	return m
}

func uses(t *rapid.T, units []int) string {
	var list []string
	for resource, count := range units {
		for at := 0; at < 4 && between(t, 0, 1) == 0; {
			at += between(t, 0, 2)
			cycles := between(t, 1, 3)
			list = append(list, fmt.Sprintf("{resource: r%d, at: %d, cycles: %d, units: %d}", resource, at, cycles, between(t, 1, count)))
			at += cycles + 1
		}
	}
	return "[" + strings.Join(list, ", ") + "]"
}

// Region draws a region for any machine.
func Region(t *rapid.T, m *sim.Machine, maxOps int) *sim.Region {
	r := &sim.Region{Name: "drawn", Ops: []sim.Op{}}
	values, unusual := []string{"in0", "in1"}, oneIn(t, 3)
	for i := range maxOps - between(t, 0, maxOps) {
		op := sim.Op{Class: m.Classes[between(t, 0, len(m.Classes)-1)].Name}
		for range between(t, 0, 2) {
			op.Use = append(op.Use, values[len(values)-between(t, 1, len(values))])
		}
		for range (between(t, 0, 4) + 1) % 3 {
			values = append(values, fmt.Sprint("v", len(values)))
			op.Def = append(op.Def, values[len(values)-1])
		}
		if i > 0 && oneIn(t, 5) {
			r.Deps = append(r.Deps, sim.Dep{From: between(t, 0, i-1), To: i, Latency: between(t, 0, 3)})
		}
		if unusual && oneIn(t, 4) {
			op.Release, op.Pinned = between(t, 0, 4), oneIn(t, 2)
		}
		r.Ops = append(r.Ops, op)
	}
	for range between(t, 0, 2) {
		r.LiveOut = append(r.LiveOut, values[between(t, 0, len(values)-1)])
	}
	if unusual && len(m.Resources) > 1 {
		r.Held = []sim.Held{{Resource: m.Resources[between(t, 1, len(m.Resources)-1)].Name, At: between(t, 0, 2), Cycles: between(t, 1, 3)}}
	}
	return r
}
