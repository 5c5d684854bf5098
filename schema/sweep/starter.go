package sweep

import (
	"cmp"
	"fmt"
	"strings"

	"slotwise/schema"
)

const starter = `# A slotwise sweep. The keys are those of Weights & Biases sweeps, plus "seeds".
#   slotwise run FILE --dry-run   lists the runs, and estimates time and storage
#   slotwise run FILE             trains them; the same command resumes
# Add seeds, values, trials or iterations at any time: only the missing work is done.

# name: first-try             # the file's name unless set
method: grid                  # grid, random or bayes
metric: {name: speedup, goal: maximize}
seeds: [1, 2]                 # every configuration runs once for each seed
# run_cap: 30                 # the most configurations to try
# early_terminate: {type: halving, min_iter: 3, eta: 3}

parameters:
  network: {values: [gcn, split-gat]}
  iterations: {value: 10}
  eval_every: {value: 5}

  # Any parameter takes {value: x} or {values: [x, y]}. With random or bayes, a number also
  # takes a range, such as {distribution: log_uniform_values, min: 1e-4, max: 1e-2}.
  # Paths are relative to this file. These are the other parameters, at their defaults.
`

// Starter returns a small sweep file that runs as it is, and shows every parameter.
func Starter() []byte {
	text := []byte(starter)
	task := schema.TaskNamed(schema.DefaultParams().Task)
	for _, info := range schema.ParamInfos() {
		if strings.Contains(starter, "\n  "+info.Name+": ") {
			continue
		}
		setting := fmt.Sprintf("%s: {value: %s}", info.Name, cmp.Or(schema.FormatValue(info.Default), `""`))
		doc := info.Doc
		if len(info.OneOf) > 1 {
			doc += " One of " + info.Allowed() + "."
		}
		if task.Param(info.Name) == nil {
			doc += " Only for " + tasksThatHave(info.Name) + "."
		}
		text = fmt.Appendf(text, "  # %-34s # %s\n", setting, doc)
	}
	return text
}

func tasksThatHave(parameter string) string {
	var names []string
	for _, task := range schema.Tasks() {
		if task.Param(parameter) != nil {
			names = append(names, "task "+task.Name)
		}
	}
	return strings.Join(names, " and ")
}
