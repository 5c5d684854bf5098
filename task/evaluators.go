package task

import (
	"slotwise/schedule"
	fissiontask "slotwise/task/fission"
)

// Evaluators lists the schedulers that an evaluation of a task can name.
func Evaluators(task string) ([]string, error) {
	switch task {
	case "global":
		return []string{"policy", "heuristic"}, nil
	case "hexagon":
		return []string{"policy", "exact"}, nil
	case fissiontask.Task:
		return fissiontask.StrategyNames, nil
	}
	_, err := taskNamed(task)
	return schedule.SchedulerNames(), err
}
