package modulo

import (
	"context"
	"fmt"

	"slotwise/schedule"
	"slotwise/sim"
	"slotwise/sim/modulo"
	"slotwise/sim/view"
	"slotwise/task"
)

// A larger loop would not make a readable figure.
const mostDrawnOps, mostDrawnCycles = 3000, 3000

// picture pipelines a loop again, since an evaluation keeps only intervals, and draws its kernel above the baseline's.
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
	l, err := modulo.Lower(machine, region)
	if err != nil {
		return drawn, err
	}
	var kernels []view.Kernel
	for _, name := range []string{"policy", schedule.LoopBaseline} {
		scheduler, err := schedule.NewLoopScheduler(name, schedule.SchedulerOptions{Model: scene.Checkpoint})
		if err != nil {
			return drawn, err
		}
		made, err := scheduler.Pipeline(ctx, machine, region, l)
		if err != nil || made.II > mostDrawnCycles {
			return drawn, err
		}
		title := fmt.Sprintf("%s: interval %d, %d stages, %d registers",
			name, made.II, made.Stages(), made.Verdict.Registers)
		kernels = append(kernels,
			view.Kernel{Title: title, Machine: machine, Region: region, Loop: l, Result: made.Result})
	}
	figure, err := view.KernelSVG(true, kernels...)
	drawn.SVG = string(figure)
	return drawn, err
}
