package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"slotwise/schedule"
	"slotwise/sim"
	"slotwise/sim/modulo"
	"slotwise/sim/view"
)

// loopOutcome is what schedule prints for one loop. The manual's page on loops describes the keys.
type loopOutcome struct {
	Name       string  `json:"name"`
	II         int32   `json:"ii"`
	Registers  int     `json:"registers"`
	LowerBound int32   `json:"lower_bound"`
	Optimal    bool    `json:"optimal"`
	Seconds    float64 `json:"seconds"`
	Issue      []int32 `json:"issue"`

	Stages          int            `json:"stages"`
	Fits            bool           `json:"fits"`
	BoundBy         modulo.Cause   `json:"bound_by"`
	Choices         []int          `json:"choices,omitempty"`
	RegistersByFile map[string]int `json:"registers_by_file,omitempty"`
	*loopExplanation

	kernel  view.Kernel
	printed bytes.Buffer
}

type loopExplanation struct {
	ResourceBound   int32              `json:"resource_bound"`
	RecurrenceBound int32              `json:"recurrence_bound"`
	RegisterBound   int32              `json:"register_bound"`
	Reason          string             `json:"reason"`
	Explain         []view.Explanation `json:"explain"`
}

// refuseForLoops returns an error for a flag that these regions cannot honour, since some are loops.
func (c *scheduleCommand) refuseForLoops(regions []*sim.Region) error {
	switch blocks, loops := schedule.Kinds(regions); {
	case loops && c.allocate:
		return errors.New("--allocate is for blocks; a loop's schedule keeps within the registers, and has no spills")
	case loops && blocks && c.svg != "":
		return errors.New("--svg draws blocks or loops, and there are both; choose a region with --region")
	}
	return nil
}

func (c *scheduleCommand) pipeline(
	ctx context.Context, scheduler *schedule.Scheduler, m *sim.Machine, r *sim.Region, l *modulo.Loop,
) (*loopOutcome, error) {
	result, err := scheduler.Pipeline(ctx, m, r, l)
	if err != nil {
		return nil, err
	}
	bounds := result.Bounds
	o := &loopOutcome{
		Name: r.Name, II: result.II, Registers: result.Verdict.Registers,
		LowerBound: bounds.II, Optimal: result.Optimal(),
		Seconds: result.Elapsed.Seconds(), Issue: result.Issue, Stages: result.Verdict.Stages, Fits: result.Fits,
		BoundBy: bounds.Cause, RegistersByFile: registersByFile(m, result.Verdict.ByFile),
	}
	o.kernel = view.Kernel{Title: o.headline(), Machine: m, Region: r, Loop: l, Result: result.Result}
	if m.Pipeline().HasChoices {
		o.Choices = choiceNumbers(result.Choices)
	}
	if c.explain {
		o.loopExplanation = &loopExplanation{
			bounds.Resources, bounds.Recurrence, bounds.Registers, bounds.Reason, o.kernel.Explain(),
		}
	}
	if c.json {
		encoder := json.NewEncoder(&o.printed)
		encoder.SetEscapeHTML(false)
		return o, encoder.Encode(o)
	}
	fmt.Fprintln(&o.printed, o.kernel.Title)
	if !c.summary {
		fmt.Fprintln(&o.printed, o.kernel.Table())
	}
	if c.explain {
		fmt.Fprintln(&o.printed, o.kernel.ExplanationTable(o.Explain))
	}
	return o, nil
}

func (o *loopOutcome) headline() string {
	bound := fmt.Sprint("lower bound ", o.LowerBound)
	if o.Optimal {
		bound = "optimal"
	}
	stages := fmt.Sprint(o.Stages, " stages")
	if o.Stages == 1 {
		stages = "1 stage"
	}
	line := fmt.Sprintf("%s: interval %d (%s), %s, %d registers", view.Printable(o.Name),
		o.II, bound, stages, o.Registers)
	if !o.Fits {
		line += ", more than the machine has"
	}
	return line
}

type loopTotals struct{ loops, ii, bound, optimal, unfit int }

func (t *loopTotals) add(o *loopOutcome) {
	t.loops++
	t.ii += int(o.II)
	t.bound += int(o.LowerBound)
	if o.Optimal {
		t.optimal++
	}
	if !o.Fits {
		t.unfit++
	}
}

func (t *loopTotals) line() string {
	line := fmt.Sprintf("%d loops: intervals of %d cycles (lower bound %d), %d proved optimal",
		t.loops, t.ii, t.bound, t.optimal)
	if t.unfit > 0 {
		line += fmt.Sprintf(", %d with more registers than the machine has", t.unfit)
	}
	return line
}
