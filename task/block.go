package task

import (
	"strings"

	"slotwise/models"
	"slotwise/schedule"
	"slotwise/schema"
	"slotwise/sim"
	"slotwise/sim/exact"
	"slotwise/sim/sched"
	"slotwise/task/block/agent"
)

// blockTask is the scheduling of one region at a time.
type blockTask struct{}

func blockOptions(p schema.Params) agent.Options {
	return agent.Options{Actions: p.Actions, BottomUp: p.Direction == "bottom-up", Occupancy: p.ResourceEmbedding, Pressure: p.Reward == "allocated"}
}

func (blockTask) describe(p schema.Params, network *models.Config) { blockOptions(p).Describe(network) }

func (blockTask) evaluate(j *job, checkpoint []byte) (*schema.Scores, error) {
	machine, err := load(j, j.Target.Machine, sim.ParseMachine)
	if err != nil {
		return nil, err
	}
	regions, err := load(j, j.Target.Corpus, sim.ParseRegions)
	if err != nil {
		return nil, err
	}
	options := schedule.SchedulerOptions{Model: checkpoint, Samples: j.Target.Samples}
	if strings.EqualFold(j.Target.Scheduler, "exact") { // its default is a time limit, and a job must be repeatable
		options.Work = int64(max(j.Spec.Params.ExactEffort, 1)) * exact.WorkPerMillisecond
	}
	scheduler, err := schedule.NewScheduler(j.Target.Scheduler, options)
	if err != nil {
		return nil, err
	}
	var scores schema.Scores
	var final, heuristicFinal float64
	for _, region := range regions {
		g, err := sim.Lower(machine, region)
		if err != nil {
			return nil, err
		}
		result, code, err := scheduler.Finish(j.ctx, machine, region, g, j.Spec.Params.Reward == "allocated")
		if err != nil {
			return nil, err
		}
		heuristic := sched.CriticalPath(g)
		if code != nil {
			theirs, err := schedule.Allocate(machine, region, g, heuristic)
			if err != nil {
				return nil, err
			}
			final, heuristicFinal = final+float64(code.Cycles), heuristicFinal+float64(theirs.Cycles)
		}
		scores.Regions = append(scores.Regions, region.Name)
		scores.Cycles = append(scores.Cycles, float64(result.Cycles))
		scores.HeuristicCycles = append(scores.HeuristicCycles, float64(g.Cycles(heuristic)))
		scores.LowerBounds = append(scores.LowerBounds, float64(result.LowerBound))
	}
	if final > 0 {
		j.metrics["allocated_cycles"], j.metrics["allocated_speedup"] = final, heuristicFinal/final
	}
	return &scores, nil
}
