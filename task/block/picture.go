package block

import (
	"context"
	"fmt"

	"slotwise/schedule"
	"slotwise/sim"
	"slotwise/sim/view"
	"slotwise/task"
)

// A larger region would not make a readable figure.
const mostDrawnOps, mostDrawnCycles = 3000, 3000

// picture schedules a region again, since an evaluation keeps only lengths,
// and draws it beside the baseline's schedule.
func picture(ctx context.Context, scene task.Scene) (task.Picture, error) {
	machine, err := sim.ParseMachine("the machine", scene.Machine)
	if err != nil {
		return task.Picture{}, err
	}
	regions, err := sim.ParseRegions("the corpus", scene.Corpus)
	if err != nil {
		return task.Picture{}, err
	}
	region := regions[scene.Index]
	drawn := task.Picture{Caption: fmt.Sprintf("%d ops", len(region.Ops))}
	if len(region.Ops) > mostDrawnOps {
		return drawn, nil
	}
	graph, err := sim.Lower(machine, region)
	if err != nil {
		return drawn, err
	}
	var panels []view.Picture
	for _, name := range []string{"policy", "critical-path"} {
		scheduler, err := schedule.NewScheduler(name, schedule.SchedulerOptions{Model: scene.Checkpoint})
		if err != nil {
			return drawn, err
		}
		made, err := scheduler.Schedule(ctx, machine, region, graph)
		if err != nil || made.Cycles > mostDrawnCycles {
			return drawn, err
		}
		panels = append(panels, view.Picture{
			Title:   fmt.Sprintf("%s (cycles: %d, registers: %d)", name, made.Cycles, made.Registers),
			Machine: machine, Region: region, Graph: graph, Schedule: made.Schedule,
		})
	}
	figure, err := view.Comparison(panels[0], panels[1])
	drawn.SVG = string(figure)
	return drawn, err
}
