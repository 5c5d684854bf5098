package view

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"slotwise/sim"
	"slotwise/sim/modulo"
)

// Kernel is a legal modulo schedule with all that is needed to draw it.
type Kernel struct {
	Title   string
	Machine *sim.Machine
	Region  *sim.Region
	Loop    *modulo.Loop // Region lowered onto Machine
	modulo.Result
}

func (k Kernel) label(op int32) string { return Picture{Region: k.Region}.label(op) }

// order returns the ops by their cycle of the kernel, and then by stage.
func (k Kernel) order() []int32 {
	ops := make([]int32, k.Loop.Len())
	for op := range ops {
		ops[op] = int32(op)
	}
	slices.SortStableFunc(ops, func(a, b int32) int {
		return cmp.Or(cmp.Compare(k.Issue[a]%k.II, k.Issue[b]%k.II), cmp.Compare(k.Issue[a], k.Issue[b]))
	})
	return ops
}

// critical marks the ops of the tightest recurrence, if that is what bounds the interval.
func (k Kernel) critical() []bool {
	critical := make([]bool, k.Loop.Len())
	for _, op := range k.Bounds.Cycle {
		critical[op] = k.Bounds.Recurrence == k.Bounds.II
	}
	return critical
}

// Bound says in a sentence what bounds the interval.
func (k Kernel) Bound() string {
	return Printable(fmt.Sprintf("Lower bound %d, by %s: %s.", k.Bounds.II, k.Bounds.Cause, k.Bounds.Reason))
}

// Table shows the kernel cycle by cycle: the values live in each register file, and the ops that issue, each after
// its stage. A star marks a recurrence that binds. Idle cycles in a row share a line.
func (k Kernel) Table() string {
	pressure, order, critical := k.Loop.Pressure(k.Schedule), k.order(), k.critical()
	header := []string{"cycle"}
	for _, file := range k.Loop.Files {
		title := "live"
		if len(pressure) > 1 {
			title += " " + Printable(file.Name)
		}
		header = append(header, title)
	}
	rows := [][]string{append(header, " [stage] op")}
	for cycle := int32(0); cycle < k.II; cycle++ {
		row := []string{strconv.Itoa(int(cycle))}
		for _, live := range pressure {
			row = append(row, strconv.Itoa(int(live[cycle])))
		}
		var labels []string
		for ; len(order) > 0 && k.Issue[order[0]]%k.II == cycle; order = order[1:] {
			op, mark := order[0], " "
			if critical[op] {
				mark = "*"
			}
			labels = append(labels, fmt.Sprintf("%s[%d] %s", mark, k.Issue[op]/k.II, shorten(k.label(op), labelWidth)))
		}
		if len(labels) == 0 {
			last := k.II - 1
			if len(order) > 0 {
				last = k.Issue[order[0]]%k.II - 1
			}
			if last > cycle {
				row[0] = fmt.Sprintf("%d-%d", cycle, last)
				cycle = last
			}
			labels = []string{" ."}
		}
		for line := range slices.Chunk(labels, opsInALine) {
			rows = append(rows, slices.Concat(row, line))
			clear(row)
		}
	}
	return Columns(rows) + k.Bound() + "\n"
}

// Explain says what keeps each op out of the cycle before its own, in order of issue.
func (k Kernel) Explain() []Explanation {
	table := k.Loop.TableOf(k.Schedule)
	explanations := make([]Explanation, k.Loop.Len())
	for op := range k.Loop.Len() {
		explanations[op] = Explanation{Op: op, Cycle: k.Issue[op], HeldBy: k.heldBy(table, op)}
	}
	slices.SortStableFunc(explanations, func(a, b Explanation) int { return cmp.Compare(a.Cycle, b.Cycle) })
	return explanations
}

func (k Kernel) heldBy(table *modulo.Table, op int32) string {
	cycle := k.Issue[op]
	for _, a := range k.Loop.Preds[op] {
		switch {
		case k.Issue[a.Op]+a.Gap(k.II) != cycle:
		case a.Distance > 0:
			return fmt.Sprintf("op %d at distance %d, latency %d", a.Op, a.Distance, a.Latency)
		default:
			return fmt.Sprintf("op %d, latency %d", a.Op, a.Latency)
		}
	}
	if cycle == 0 {
		return "the start"
	}
	if resource, row, blocked := table.Blocker(k.Schedule, op, cycle-1); blocked {
		return fmt.Sprintf("%s, full in cycle %d of the kernel", k.Loop.Resources[resource].Name, row)
	}
	return "only the scheduler's choice"
}

// ExplanationTable shows the three bounds, the registers, and explanations, one a line.
func (k Kernel) ExplanationTable(explanations []Explanation) string {
	var files []string
	for i, peak := range k.Loop.Registers(k.Schedule) {
		file := k.Loop.Files[i]
		text := fmt.Sprint(peak)
		if file.Registers > 0 {
			text += fmt.Sprint(" of ", file.Registers)
		}
		files = append(files,
			fmt.Sprintf("%s in %s, %d of them invariant", text, Printable(file.Name), k.Loop.Invariants[i]))
	}
	registers := "no more"
	if k.Bounds.Registers > 1 {
		registers = fmt.Sprint(k.Bounds.Registers)
	}
	rows := [][]string{{"cycle", "stage", "op", "held back by"}}
	for _, e := range explanations {
		label := shorten(k.label(e.Op), labelWidth)
		rows = append(rows, []string{fmt.Sprint(e.Cycle), fmt.Sprint(e.Cycle / k.II), label, Printable(e.HeldBy)})
	}
	return fmt.Sprintf("Resources need an interval of %d, recurrences %d, and registers %s.\nRegisters: %s.\n%s",
		k.Bounds.Resources, k.Bounds.Recurrence, registers, strings.Join(files, "; "), Columns(rows))
}
