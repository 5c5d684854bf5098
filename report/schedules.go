package report

import (
	"context"
	"fmt"

	"slotwise/schema"
	"slotwise/store"
	"slotwise/task"
)

// A larger region would not make a readable figure.
const mostDrawnOps, mostDrawnCycles = 3000, 3000

// drawable reports whether the run's regions are basic blocks, which are all that drawPicture can schedule.
func drawable(run *store.RunSummary) bool { return run.Params["task"] == "block" }

// drawPicture schedules a region again, since an evaluation keeps only lengths.
func drawPicture(ctx context.Context, reader *store.Reader, _ *store.RunSummary, scored *store.ScoredRegions, index int) (*picture, error) {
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
	result := &picture{Caption: counted(len(region.Ops), "op") + "."}
	if len(region.Ops) > mostDrawnOps || max(scored.Cycles[index], scored.HeuristicCycles[index]) > mostDrawnCycles {
		return result, nil
	}
	graph, err := sim.Lower(machine, region)
	if err != nil {
		return nil, err
	}
	var pictures []view.Picture
	for _, name := range []string{"policy", "critical-path"} {
		scheduler, err := task.NewScheduler(name, task.SchedulerOptions{Model: checkpoint})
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
	figure, err := view.Comparison(pictures[0], pictures[1])
	result.SVG = string(figure)
	return result, err
}
