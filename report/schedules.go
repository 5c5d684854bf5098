package report

import (
	"context"
	"fmt"
	"html/template"

	schedulers "slotwise/schedule"
	"slotwise/sim"
	"slotwise/sim/view"
	"slotwise/store"
)

// A larger region would not make a readable figure.
const mostDrawnOps, mostDrawnCycles = 3000, 3000

// comparison is one region as the policy and the heuristic schedule it.
type comparison struct {
	Region     string
	Ops        int
	Machine    string
	Iteration  int
	LowerBound int
	Figure     template.HTML // empty if the region is too large
}

// compare schedules a region again, since an evaluation keeps only lengths.
func compare(ctx context.Context, reader *store.Reader, scored *store.ScoredRegions, index int) (*comparison, error) {
	checkpoint, machineText, corpus, err := reader.EvaluationInputs(ctx, scored.Evaluation)
	if err != nil {
		return nil, err
	}
	machine, err := sim.ParseMachine(scored.Machine, machineText)
	if err != nil {
		return nil, err
	}
	regions, err := sim.ParseRegions(scored.Corpus, corpus)
	if err != nil {
		return nil, err
	}
	region := regions[index]
	result := &comparison{Region: region.Name, Ops: len(region.Ops), Machine: scored.Machine, Iteration: scored.Iteration, LowerBound: int(scored.LowerBounds[index])}
	if len(region.Ops) > mostDrawnOps || max(scored.Cycles[index], scored.HeuristicCycles[index]) > mostDrawnCycles {
		return result, nil
	}
	graph, err := sim.Lower(machine, region)
	if err != nil {
		return nil, err
	}
	var pictures []view.Picture
	for _, name := range []string{"policy", "critical-path"} {
		scheduler, err := schedulers.NewScheduler(name, schedulers.SchedulerOptions{Model: checkpoint})
		if err != nil {
			return nil, err
		}
		made, err := scheduler.Schedule(ctx, machine, region, graph)
		if err != nil {
			return nil, err
		}
		title := fmt.Sprintf("%s: %s, %s", name, counted(made.Cycles, "cycle"), counted(made.Registers, "register"))
		pictures = append(pictures, view.Picture{Title: title, Machine: machine, Region: region, Graph: graph, Schedule: made.Schedule})
	}
	figure, err := view.SVG(pictures...)
	result.Figure = template.HTML(figure)
	return result, err
}
