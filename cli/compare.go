package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"slotwise/schedule"
	"slotwise/sim"
	"slotwise/sim/view"
)

type compareCommand struct {
	*schedulerFlags
	names          []string
	baseline, real string
	latencies      map[string]int
	json, allocate bool
}

func newCompareCommand(*settings) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare FILE...",
		Short: "Compare schedulers on the same regions",
		Long: `Compare schedulers on the regions in JSON Lines or Graphviz DOT files. The file - is standard input.
Speedup, wins, ties, losses and p are against the baseline. p comes from a paired test, clustered by function.`,
		Example: `  slotwise compare kernels.jsonl
  slotwise compare --machine dsp2 --allocate --schedulers balanced,exact --time-limit 200ms kernels.jsonl
  slotwise compare --latency load=7 kernels.jsonl`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := cmd.Flags()
	c := compareCommand{schedulerFlags: addSchedulerFlags(cmd)}
	flags.StringSliceVarP(&c.names, "schedulers", "s", []string{"source", "sethi-ullman", "balanced", "auto"}, "any of "+strings.Join(schedule.SchedulerNames(), ", "))
	flags.StringVar(&c.baseline, "baseline", "critical-path", "the scheduler that the others are measured against")
	flags.BoolVar(&c.allocate, "allocate", false, "judge by the cycles after register allocation")
	flags.StringVar(&c.real, "real", "", "also run the schedules on this `machine`, which stalls where it differs from the model")
	flags.StringToIntVar(&c.latencies, "latency", nil, "also run the schedules where classes really take so long, as in `load=7`")
	flags.BoolVar(&c.json, "json", false, "print one JSON object a scheduler")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		widenHeap()
		comparison, err := c.comparison(paths)
		if err != nil {
			return err
		}
		standings, err := comparison.Run(cmd.Context())
		if err != nil {
			return err
		}
		return c.write(cmd.OutOrStdout(), standings)
	}
	return cmd
}

func (c *compareCommand) comparison(paths []string) (comparison schedule.Comparison, err error) {
	if !c.set.Changed("schedulers") {
		c.names = append(c.names, c.implied()...)
	}
	var names []string
	for _, name := range slices.Concat([]string{c.baseline}, c.names) {
		if name = strings.ToLower(strings.TrimSpace(name)); !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	comparison.Allocate = c.allocate
	if comparison.Schedulers, err = c.schedulers(names...); err != nil {
		return comparison, err
	}
	if comparison.Machine, comparison.Regions, err = c.read(paths); err != nil {
		return comparison, err
	}
	comparison.Real, err = c.realMachine(comparison.Machine)
	return comparison, err
}

// realMachine returns the hardware to time schedules on, or nil if they would run just as written.
func (c *compareCommand) realMachine(m *sim.Machine) (_ *sim.Machine, err error) {
	if c.real == "" && len(c.latencies) == 0 && m.Predictable() {
		return nil, nil
	}
	if c.real != "" {
		if m, err = sim.LoadMachine(c.real); err != nil {
			return nil, err
		}
	}
	for _, class := range slices.Sorted(maps.Keys(c.latencies)) {
		if m, err = m.WithLatency(class, c.latencies[class]); err != nil {
			return nil, fmt.Errorf("--latency: %w", err)
		}
	}
	return m, nil
}

func (c *compareCommand) write(out io.Writer, standings []*schedule.Standing) error {
	if c.json {
		for _, standing := range standings {
			if err := json.NewEncoder(out).Encode(standing); err != nil {
				return err
			}
		}
		return nil
	}
	rows := make([][]string, 1+len(standings))
	for i, s := range standings {
		column := func(title, format string, value any) {
			if rows[1+i] = append(rows[1+i], fmt.Sprintf(format, value)); i == 0 {
				rows[0] = append(rows[0], title)
			}
		}
		column("scheduler", "%s", s.Scheduler)
		column("cycles", "%d", s.Cycles)
		if s.Allocation != nil {
			column("final", "%d", s.FinalCycles)
			column("spills", "%d", s.Spills)
		}
		column("speedup", "%.3f", s.Speedup)
		column("wins", "%d", s.Wins)
		column("ties", "%d", s.Ties)
		column("losses", "%d", s.Losses)
		column("p", "%.2g", s.P)
		column("gap", "%.1f%%", 100*s.Gap)
		column("optimal", "%d", s.Optimal)
		column("time-outs", "%d", s.Timeouts)
		column("registers", "%d", s.Registers)
		column("over", "%d", s.OverLimit)
		if s.Timing != nil {
			column("timed", "%d", s.TimedCycles)
			column("lost", "%d", s.LostCycles)
		}
		column("seconds", "%.3f", s.Seconds)
	}
	base := standings[0]
	_, err := fmt.Fprintf(out, "%s\n%d regions from %d functions. Speedup, wins and p are against %s; gap is to a lower bound of %d cycles.\n",
		view.Columns(rows), base.Regions, base.Functions, base.Scheduler, base.LowerBound)
	return err
}
