package modulo

import (
	"slotwise/schedule"
	"slotwise/schema"
	"slotwise/sim/modulo"
	"slotwise/task"
)

// An outcome is a loop's interval under one scheduler.
type outcome struct {
	name      string
	ii, bound int32
}

const outcomeBytes = 64

// evaluate scores intervals, which stand in the results as cycles.
func evaluate(j *task.Job, checkpoint []byte) (*schema.Scores, error) {
	reference := func(name string) ([]outcome, error) {
		return task.Cached(j, name+string(j.Target.Machine+j.Target.Corpus), func() ([]outcome, int, error) {
			outcomes, err := pipelineAll(j, name, schedule.SchedulerOptions{})
			return outcomes, outcomeBytes * len(outcomes), err
		})
	}
	baseline, err := reference(schedule.LoopBaseline)
	if err != nil {
		return nil, err
	}
	rule, err := reference("repair")
	if err != nil {
		return nil, err
	}
	ours, err := pipelineAll(j, j.Target.Scheduler,
		schedule.SchedulerOptions{Model: checkpoint, Samples: j.Target.Samples})
	if err != nil {
		return nil, err
	}

	var scores schema.Scores
	var sum, ruleSum float64
	for i, o := range ours {
		scores.Add(o.name, float64(o.ii), float64(baseline[i].ii), float64(o.bound))
		sum += float64(o.ii)
		ruleSum += float64(rule[i].ii)
	}
	j.Metrics["repair_speedup"] = ruleSum / sum
	return &scores, nil
}

func pipelineAll(j *task.Job, name string, options schedule.SchedulerOptions) ([]outcome, error) {
	m, regions, err := loadTarget(j)
	if err != nil {
		return nil, err
	}
	scheduler, err := schedule.NewLoopScheduler(name, options)
	if err != nil {
		return nil, err
	}
	outcomes := make([]outcome, len(regions))
	for i, r := range regions {
		l, err := modulo.Lower(m, r)
		if err != nil {
			return nil, err
		}
		result, err := scheduler.Pipeline(j.Context, m, r, l)
		if err != nil {
			return nil, err
		}
		outcomes[i] = outcome{r.Name, result.II, result.Bounds.II}
	}
	return outcomes, nil
}
