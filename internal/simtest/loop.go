package simtest

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"

	"slotwise/sim"
)

// LoopMachine draws a machine as Machine does, but with few registers, and sometimes two files of them.
func LoopMachine(t *rapid.T) *sim.Machine {
	lines := strings.Split(string(Machine(t).Source), "\n")
	lines[1] = fmt.Sprint("registers: ", between(t, 2, 6))
	text := strings.Join(lines, "\n")
	if oneIn(t, 3) {
		lines[1] = fmt.Sprintf("registers: {r: %d, acc: %d}", between(t, 2, 5), between(t, 1, 3))
		text = strings.Replace(strings.Join(lines, "\n"), "  c0:\n", "  c0:\n    file: acc\n", 1)
	}
	m, err := sim.ParseMachine("drawn.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return m
}

// Loop draws a loop of 1 to maxOps ops for any machine.
func Loop(t *rapid.T, m *sim.Machine, maxOps int) *sim.Region {
	r := &sim.Region{Name: "drawn", Carried: []sim.Carried{}}
	count, pins := maxOps-between(t, 0, maxOps-1), oneIn(t, 8)
	values := []string{"invariant"}
	for i := range between(t, 0, 2) {
		c := sim.Carried{
			Value: fmt.Sprint("old", i), From: fmt.Sprint("v", between(t, 0, count-1)), Distance: between(t, 0, 2),
		}
		if i > 0 && oneIn(t, 4) {
			c.From = "old0"
		}
		r.Carried, values = append(r.Carried, c), append(values, c.Value)
	}
	for i := range count {
		op := sim.Op{Class: m.Classes[between(t, 0, len(m.Classes)-1)].Name, Pinned: pins && oneIn(t, 3)}
		for range 2 - between(t, 0, 2) {
			op.Use = append(op.Use, values[len(values)-between(t, 1, len(values))])
		}
		op.Def = []string{fmt.Sprint("v", i)}
		if oneIn(t, 8) {
			op.Def = append(op.Def, fmt.Sprint("w", i))
		}
		values, r.Ops = append(values, op.Def...), append(r.Ops, op)
		if oneIn(t, 5) {
			dep := sim.Dep{From: between(t, 0, count-1), To: i, Latency: between(t, 0, 4), Distance: between(t, 0, 2)}
			if dep.From >= dep.To {
				dep.Distance = max(dep.Distance, 1)
			}
			r.Deps = append(r.Deps, dep)
		}
	}
	return r
}
