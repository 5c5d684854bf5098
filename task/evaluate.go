package task

import (
	"cmp"
	"errors"
	"maps"

	"slotwise/internal/paired"
	"slotwise/schema"
)

func (j *Job) evaluate() (schema.Output, error) {
	if j.Target == nil {
		return schema.Output{}, errors.New("an evaluation needs a target")
	}
	var checkpoint []byte
	if j.Target.Scheduler == "policy" && j.State != "" {
		var err error
		if checkpoint, err = j.fetch(j.Context, j.State); err != nil {
			return schema.Output{}, err
		}
	}
	j.Metrics = map[string]float64{}
	scores, err := j.task.Evaluate(j, checkpoint)
	if err != nil {
		return schema.Output{}, err
	}
	scores.Baseline = cmp.Or(scores.Baseline, j.task.Baseline)
	metrics := summarise(scores)
	maps.Copy(metrics, j.Metrics)
	if j.Target.Split != "eval" { // scores that select models test nothing
		metrics[PValue] = significance(scores)
	}
	return schema.Output{Scores: scores, Metrics: metrics}, nil
}

// summarise returns the metrics that every evaluation has. schema.CommonMetrics explains them.
func summarise(s *schema.Scores) map[string]float64 {
	var cycles, baseline, wins, losses float64
	for i, ours := range s.Cycles {
		cycles += ours
		baseline += s.HeuristicCycles[i]
		if ours < s.HeuristicCycles[i] {
			wins++
		} else if ours > s.HeuristicCycles[i] {
			losses++
		}
	}
	speedup, regions := 1.0, float64(max(len(s.Cycles), 1))
	if cycles > 0 {
		speedup = baseline / cycles
	}
	return map[string]float64{"speedup": speedup, "cycles": cycles, "wins": wins / regions, "losses": losses / regions}
}

// PValue names the result of the paired test against the baseline, among a requested evaluation's metrics.
const PValue = "p_value"

func significance(s *schema.Scores) float64 {
	differences := make([]float64, len(s.Cycles))
	for i, ours := range s.Cycles {
		differences[i] = s.HeuristicCycles[i] - ours
	}
	groups := s.Functions
	if groups == nil {
		groups = s.Regions
	}
	p, _ := paired.TestFractions(groups, differences)
	return p
}
