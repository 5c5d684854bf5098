package cli

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"slotwise/internal/files"
	"slotwise/schedule"
	"slotwise/sim"
	"slotwise/sim/view"
)

type scheduleCommand struct {
	*schedulerFlags
	globalFlags
	scheduler, region, svg           string
	json, summary, explain, allocate bool
}

func newScheduleCommand(*settings) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "schedule FILE...",
		Short: "Schedule regions",
		Long:  "Schedule the regions in JSON Lines or Graphviz DOT files. The file - is standard input.",
		Example: `  slotwise schedule kernels.jsonl
  slotwise schedule --machine dsp2 --scheduler balanced --allocate --summary kernels.jsonl
  slotwise schedule --region fir --explain --svg fir.svg kernels.jsonl`,
		Args: cobra.MinimumNArgs(1),
	}
	flags := cmd.Flags()
	c := scheduleCommand{schedulerFlags: addSchedulerFlags(cmd)}
	flags.StringVarP(&c.scheduler, "scheduler", "s", schedule.DefaultScheduler, "one of "+strings.Join(schedule.SchedulerNames(), ", "))
	flags.StringVar(&c.model, "model", "", "policy: a model `file` (default: the shipped model)")
	flags.StringVar(&c.region, "region", "", "schedule only the region with this `name`")
	flags.BoolVar(&c.allocate, "allocate", false, "allocate registers, add spill code and schedule again")
	flags.BoolVar(&c.json, "json", false, "print one JSON object a region")
	flags.BoolVar(&c.summary, "summary", false, "print one line a region, without its table")
	flags.BoolVar(&c.explain, "explain", false, "say why each op stands where it does")
	flags.StringVar(&c.svg, "svg", "", "draw reservations, live ranges and the critical path into this `file`")
	cmd.MarkFlagsMutuallyExclusive("json", "summary")
	c.addGlobalFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		widenHeap()
		if c.global || flags.Changed("moves") {
			return c.runGlobal(cmd.Context(), cmd.OutOrStdout(), paths)
		}
		c.implyScheduler()
		return c.run(cmd.Context(), cmd.OutOrStdout(), paths)
	}
	return cmd
}

func (c *scheduleCommand) implyScheduler() {
	if implied := c.implied(); len(implied) > 0 && !c.set.Changed("scheduler") {
		c.scheduler = implied[0]
	}
}

func (c *scheduleCommand) run(ctx context.Context, stdout io.Writer, paths []string) error {
	if c.set.Changed("svg") && !strings.HasSuffix(strings.ToLower(c.svg), ".svg") {
		// Read as a switch, --svg would swallow the first input and overwrite it.
		return fmt.Errorf("--svg needs the name of a file to write, ending in .svg, not %q", c.svg)
	}
	schedulers, err := c.schedulers(c.scheduler)
	if err != nil {
		return err
	}
	m, regions, err := c.read(paths)
	if err != nil {
		return err
	}
	if regions, err = c.selectRegions(regions); err != nil {
		return err
	}
	graphs, err := sim.LowerAll(m, regions)
	if err != nil {
		return err
	}
	var pictures []view.Picture
	var total outcomeTotals
	err = schedule.InOrder(ctx, schedulers[0], len(regions), func(ctx context.Context, scheduler *schedule.Scheduler, i int) (*outcome, error) {
		return c.schedule(ctx, scheduler, m, regions[i], graphs[i])
	}, func(i int, o *outcome) error {
		if total.add(o); c.svg != "" {
			pictures = append(pictures, o.final)
		}
		graphs[i] = nil // its memory can serve the regions to come
		_, err := o.printed.WriteTo(stdout)
		return err
	})
	if err == nil && !c.json && len(regions) > 1 {
		_, err = fmt.Fprintln(stdout, total.line(c.allocate))
	}
	if err != nil || c.svg == "" {
		return err
	}
	drawing, err := view.SVG(pictures...)
	if err != nil {
		return err
	}
	return files.WriteAtomic(c.svg, drawing, 0o666)
}

// selectNamed returns the one item that --region names, or without that flag all of them.
func selectNamed[T any](c *scheduleCommand, noun string, items []T, name func(T) string) ([]T, error) {
	if !c.set.Changed("region") {
		return items, nil
	}
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	i := files.Match(c.region, names)
	if i < 0 {
		return nil, fmt.Errorf("no %s is named %q%s", noun, c.region, view.Printable(files.Suggest(c.region, names)))
	}
	return items[i : i+1], nil
}

func (c *scheduleCommand) selectRegions(regions []*sim.Region) ([]*sim.Region, error) {
	regions, err := selectNamed(c, "region", regions, func(r *sim.Region) string { return r.Name })
	if err != nil {
		return nil, err
	}
	ops := 0
	for _, r := range regions {
		ops += len(r.Ops)
	}
	if c.svg != "" && ops > view.MaxDrawnOps {
		return nil, fmt.Errorf("--svg draws at most %d ops, and there are %d; choose a region with --region", view.MaxDrawnOps, ops)
	}
	return regions, nil
}

func (c *scheduleCommand) schedule(ctx context.Context, scheduler *schedule.Scheduler, m *sim.Machine, r *sim.Region, g *sim.Graph) (*outcome, error) {
	result, code, err := scheduler.Finish(ctx, m, r, g, c.allocate)
	if err != nil {
		return nil, err
	}
	o := newOutcome(m, r, g, result)
	if c.explain {
		o.Explain = o.first.Explain(scheduler.Decisions(g))
	}
	if code != nil {
		o.finalCode = newFinalCode(m, code)
	}
	if drawn := c.svg != "" || !c.json && !c.summary; code != nil && drawn {
		if o.final, err = view.Allocated("", m, r, code); err != nil {
			return nil, err
		}
	}
	if o.final.Title = o.headline(); c.json {
		return o, o.writeJSON(&o.printed)
	}
	o.writeText(&o.printed, !c.summary)
	return o, nil
}
