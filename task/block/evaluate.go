package block

import (
	"strings"

	"slotwise/schedule"
	"slotwise/schema"
	"slotwise/sim"
	"slotwise/sim/exact"
	"slotwise/sim/sched"
	"slotwise/task"
)

// Load returns a machine and a corpus of Regions that a job names.
func Load(j *task.Job, machine, corpus schema.Hash) (*sim.Machine, []*sim.Region, error) {
	m, err := task.Load(j, machine, sim.ParseMachine)
	if err != nil {
		return nil, nil, err
	}
	regions, err := task.Load(j, corpus, sim.ParseRegions)
	return m, regions, err
}

func evaluate(j *task.Job, checkpoint []byte) (*schema.Scores, error) {
	machine, regions, err := Load(j, j.Target.Machine, j.Target.Corpus)
	if err != nil {
		return nil, err
	}
	own := schema.Own[Params](j.Spec.Params)
	options := schedule.SchedulerOptions{Model: checkpoint, Samples: j.Target.Samples}
	if strings.EqualFold(j.Target.Scheduler, "exact") { // its default is a time limit, and a job must be repeatable
		options.Work = int64(own.ExactEffort) * exact.WorkPerMillisecond
	}
	scheduler, err := schedule.NewScheduler(j.Target.Scheduler, options)
	if err != nil {
		return nil, err
	}

	scores := schema.Scores{Functions: schedule.Functions(regions)}
	var cost, heuristicCost float64 // by the reward's measure, if that is not the schedule's length
	for _, region := range regions {
		g, err := sim.Lower(machine, region)
		if err != nil {
			return nil, err
		}
		result, code, err := scheduler.Finish(j.Context, machine, region, g, own.Reward == allocated)
		if err != nil {
			return nil, err
		}
		heuristic := sched.CriticalPath(g)
		scores.Add(region.Name, float64(result.Cycles), float64(g.Cycles(heuristic)), float64(result.LowerBound))
		if code != nil {
			theirs, err := schedule.Allocate(machine, region, g, heuristic)
			if err != nil {
				return nil, err
			}
			cost += float64(code.Cycles)
			heuristicCost += float64(theirs.Cycles)
		} else if measure := costs[own.Reward]; measure != nil {
			cost += float64(measure(g, result.Schedule))
			heuristicCost += float64(measure(g, heuristic))
		}
	}

	speedup := max(heuristicCost, 1) / max(cost, 1)
	if own.Reward == allocated {
		j.Metrics["allocated_cycles"], j.Metrics["allocated_speedup"] = cost, speedup
	} else if costs[own.Reward] != nil {
		j.Metrics[own.Reward+"_cost"], j.Metrics[own.Reward+"_speedup"] = cost, speedup
	}
	return &scores, nil
}
