package report

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"

	"slotwise/schema"
	"slotwise/store"
)

// board is the configurations of a sweep that are ranked against each other, best first.
type board struct {
	Trials []store.Standing
	Varied []schema.Parameter
	Metric string
	Tested bool // the winner has a score on the test corpus
}

func boards(sweep *store.SweepSummary, standings []store.Standing) []board {
	var all []board
	for i, trial := range standings {
		if i == 0 || trial.Board != standings[i-1].Board {
			all = append(all, board{Metric: sweep.Definition.Metric.Name})
		}
		b := &all[len(all)-1]
		b.Trials = append(b.Trials, trial)
		b.Tested = b.Tested || trial.Test.Mean != nil
	}
	for i, b := range all {
		// The heading gives these, and they are the same throughout.
		all[i].Varied = slices.DeleteFunc(sweep.Definition.Varied(), func(p schema.Parameter) bool {
			return slices.Contains([]string{"task", "machine", "eval"}, p.Name) &&
				!slices.ContainsFunc(b.Trials, func(t store.Standing) bool { return t.Varied[p.Name] != b.Trials[0].Varied[p.Name] })
		})
	}
	return all
}

// Heading says what the board's scores were measured on.
func (b board) Heading() string {
	first := b.Trials[0]
	return fmt.Sprintf("task %s, machine %s, regions %s", first.Task, first.Machine, first.Corpus)
}

func optional(number *int) string {
	if number == nil {
		return ""
	}
	return strconv.Itoa(*number)
}

// PrintLeaderboardJSON prints the rows that PrintLeaderboard would, as one object each.
func PrintLeaderboardJSON(ctx context.Context, out io.Writer, reader *store.Reader, name string, top int) error {
	sweep, err := reader.Sweep(ctx, name)
	if err != nil {
		return err
	}
	rows, err := reader.LeaderboardJSON(ctx, sweep.Name, top)
	if err != nil {
		return err
	}
	return printLines(out, rows)
}

// PrintLeaderboard prints up to top rows of each of a sweep's rankings, or the newest sweep's
// if the name is empty. It returns the winner of the first ranking, if that has one.
func PrintLeaderboard(ctx context.Context, out io.Writer, reader *store.Reader, name string, top int) (*store.Standing, error) {
	sweep, err := reader.Sweep(ctx, name)
	if err != nil {
		return nil, err
	}
	standings, err := reader.Leaderboard(ctx, sweep.Name)
	if err != nil {
		return nil, err
	}
	for _, b := range boards(sweep, standings) {
		fmt.Fprintf(out, "\nLeaderboard of %s: %s\n\n", Printable(sweep.Name), Printable(b.Heading()))
		columns := []store.Column{{Name: "rank", Type: store.NumberCell}, {Name: "trial", Type: store.NumberCell}}
		for _, parameter := range b.Varied {
			columns = append(columns, store.Column{Name: parameter.Name})
		}
		table := NewTable(out)
		_ = table.Head(append(columns, // Flush reports any error
			store.Column{Name: sweep.Definition.Metric.Name, Type: store.NumberCell}, store.Column{Name: "95% interval"},
			store.Column{Name: "seeds", Type: store.NumberCell}, store.Column{Name: "iteration", Type: store.NumberCell}, store.Column{Name: "state"}))
		for _, trial := range b.Trials[:min(top, len(b.Trials))] {
			state := trial.State
			if trial.FailedSeeds > 0 {
				state = counted(trial.FailedSeeds, "seed") + " failed"
			}
			_ = table.Add(slices.Concat([]string{optional(trial.Rank), strconv.Itoa(trial.Trial)}, settings(b.Varied, trial.Varied),
				[]string{score(trial.Eval.Mean), interval(trial.Eval), strconv.Itoa(trial.Seeds), optional(trial.Iteration), state})...)
		}
		if err := table.Flush(); err != nil {
			return nil, err
		}
		if more := len(b.Trials) - top; more > 0 {
			fmt.Fprintf(out, "and %s more\n", thousands(more))
		}
		for _, line := range b.Verdict() {
			fmt.Fprintln(out, line)
		}
	}
	if len(standings) == 0 || standings[0].Rank == nil {
		return nil, nil
	}
	return &standings[0], nil
}
