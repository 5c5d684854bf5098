package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"

	"slotwise/llvm"
	"slotwise/llvm/codegen"
	"slotwise/llvm/driver"
	"slotwise/report"
	"slotwise/store"
)

// tell notes the functions that were declined, and prints any report that was asked for.
func (f *compileFlags) tell(out, notes io.Writer, r driver.Report) error {
	for _, function := range r.Functions {
		if !function.Understood {
			fmt.Fprintf(notes, "%s: note: %s keeps LLVM's code: %s\n", r.Input, report.Printable(function.Name), function.Kept)
		}
	}
	if f.json {
		return printOutcomesAsJSON(out, r)
	}
	if !f.report {
		return nil
	}
	for _, loop := range r.Loops {
		fmt.Fprintln(out, loop)
	}
	if len(r.Functions) == 0 {
		return nil
	}
	fmt.Fprintf(notes, "%s: cycles are modelled, for one call without callees, on estimated frequencies.\n", r.Input)
	return printOutcomes(report.NewTable(out), r.Functions)
}

// noteIdlePatterns points out each pattern of --exempt that exempted nothing.
func (f *compileFlags) noteIdlePatterns(notes io.Writer, r driver.Report) {
	for _, pattern := range splitPatterns(f.options.Exempt) {
		matches := func(function codegen.Outcome) bool {
			return function.Name == codegen.WholeModule || llvm.IsExempt(function.Name, []string{pattern})
		}
		if !slices.ContainsFunc(r.Functions, matches) {
			fmt.Fprintf(notes, "%s: note: --exempt %s matches no function that is left after inlining\n", r.Input, pattern)
		}
	}
}

func printOutcomesAsJSON(out io.Writer, r driver.Report) (err error) {
	type row struct {
		File string `json:"file"`
		codegen.Outcome
	}
	encoder := json.NewEncoder(out)
	for _, function := range r.Functions {
		err = cmp.Or(err, encoder.Encode(row{r.Input, function}))
	}
	for _, loop := range r.Loops {
		err = cmp.Or(err, encoder.Encode(loop))
	}
	return err
}

func printOutcomes(table *report.Table, functions []codegen.Outcome) error {
	columns := []store.Column{{Name: "function"}}
	for _, name := range []string{"clang's cycles", "ours", "ratio", "clang's instructions", "ours"} {
		columns = append(columns, store.Column{Name: name, Type: store.NumberCell})
	}
	err := table.Head(append(columns, store.Column{Name: "from"}))
	for _, f := range functions {
		from := cmp.Or(f.From, "llc's default")
		if f.Kept != "" {
			from = "kept: " + f.Kept
		}
		var before, after, ratio, opsBefore, opsAfter string
		if f.After > 0 {
			after, opsAfter = fmt.Sprintf("%.1f", f.After), strconv.Itoa(f.OpsAfter)
		}
		if f.Before > 0 {
			before, opsBefore = fmt.Sprintf("%.1f", f.Before), strconv.Itoa(f.OpsBefore)
			ratio = fmt.Sprintf("%.3f", f.After/f.Before)
		}
		err = cmp.Or(err, table.Add(f.Name, before, after, ratio, opsBefore, opsAfter, from))
	}
	return cmp.Or(err, table.Flush())
}
