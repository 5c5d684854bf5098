package schema

import (
	"maps"
	"slices"
)

// Metric describes a number that runs log.
type Metric struct {
	Name   string
	Doc    string
	Higher bool      // it is better when higher, so nobody means to minimise it without saying so
	Needs  Condition // for a run to log it
}

const (
	withPPO    Condition = "algorithm=ppo"
	withLabels Condition = "algorithm!=ppo|warm_start!=0"
)

// commonMetrics are those of every task: of its evaluations, and then of its training.
var commonMetrics = []Metric{
	{"speedup", "The baseline's cycles over the policy's, each summed over the evaluated corpus.", true, ""},
	{"cycles", "The policy's cycles, summed over the evaluated corpus.", false, ""},
	{"wins", "The share of the evaluated corpus where the policy takes fewer cycles than the baseline.", true, ""},
	{"losses", "The share of the evaluated corpus where the policy takes more cycles than the baseline.", false, ""},

	{"reward", "The mean reward of the iteration's training episodes.", true, ""},
	{"episodes", "The episodes played in the iteration.", false, ""},
	{"steps", "The decisions made in the iteration.", false, ""},
	{"loss", "The mean loss of a decision.", false, ""},
	{"entropy", "The policy's mean entropy, in nats.", false, ""},
	{"gradient_norm", "The mean norm of the gradient, before it is limited.", false, ""},
	{"kl", "The estimated KL divergence from the policy that played the episodes.", false, withPPO},
	{"clip_fraction", "The share of decisions whose probability ratio is outside the clip range.", false, withPPO},
	{"explained_variance", "The share of the variance of the returns that the critic explains.", true, withPPO},
	{"accuracy", "The share of decisions where the greedy choice is a labelled one.", true, withLabels},
}

// CommonMetrics describes the metrics that every task has.
func CommonMetrics() []Metric { return slices.Clone(commonMetrics) }

// MetricNames lists the metrics of every task.
func MetricNames() []string {
	names := map[string]bool{}
	for _, metric := range commonMetrics {
		names[metric.Name] = true
	}
	for _, task := range tasks {
		for _, metric := range task.Metrics {
			names[metric.Name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

// MetricNamed describes a metric as all tasks have it, or else as the first task with it does.
func MetricNamed(name string) Metric {
	if metric, ok := findMetric(commonMetrics, name); ok {
		return metric
	}
	for _, task := range tasks {
		if metric, ok := findMetric(task.Metrics, name); ok {
			return metric
		}
	}
	return Metric{Name: name}
}

func findMetric(metrics []Metric, name string) (Metric, bool) {
	for _, metric := range metrics {
		if metric.Name == name {
			return metric, true
		}
	}
	return Metric{}, false
}
