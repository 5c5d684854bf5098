package compile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"slotwise/llvm"
	"slotwise/llvm/hexagon"
	"slotwise/schema"
	"slotwise/task"
	"slotwise/task/block"
)

// HexagonParams are task hexagon's own parameters, beside block's.
type HexagonParams struct {
	CompileEffort int `json:"compile_effort" default:"2" min:"0" max:"9" defines:"scores" doc:"The effort with which evaluations compile their programs."`
}

// Hexagon trains as block does, on Hexagon's regions, and scores a policy as the compiler's advisor.
var Hexagon = &task.Task{
	TaskInfo: schema.TaskInfo{
		Name: "hexagon", Summary: "to schedule the regions of Hexagon programs",
		Params:  slices.Concat(block.Task.Params, schema.ParamsOf[HexagonParams]()),
		Ignores: []string{"held_out_regions"},
		Machine: hexagon.MachineName,
		Item:    "function", Baseline: "llc",
		Usage: "compile --model MODEL FILE.c -o FILE.s",
	},
	Inputs:   hexagonInputs{},
	Describe: block.Task.Describe,
	Episodes: block.Task.Episodes,
	Evaluate: evaluateHexagon,
	Picture:  picture,

	Shipped:    block.Task.Shipped,
	Schedulers: func() []string { return []string{"policy", "exact"} },
	Check:      block.Task.Check,
	Inherit:    block.Task.Inherit,
	Tool:       llvmTool,
}

func llvmTool(ctx context.Context) (string, error) {
	llc, err := llvm.Find(ctx, "llc")
	if err != nil {
		return "", err
	}
	version, err := llc.Version(ctx)
	return "llvm-" + version, err
}

// evaluateHexagon gives a row for each function that the back end understands. Its baseline is llc's own code.
// The scheduler that is asked for is the compiler's advisor.
func evaluateHexagon(j *task.Job, checkpoint []byte) (*schema.Scores, error) {
	programs, err := task.Load(j, j.Target.Corpus, parsePrograms)
	if err != nil {
		return nil, err
	}
	options := hexagon.Options{Effort: schema.Own[HexagonParams](j.Spec.Params).CompileEffort, Jobs: 1}
	switch strings.ToLower(j.Target.Scheduler) {
	case "policy":
		if options.Advisor, err = HexagonAdvisor(checkpoint, j.Target.Samples); err != nil {
			return nil, err
		}
	case "exact":
		options.Advisor = exactAdvisor(options.Effort)
	default:
		return nil, fmt.Errorf("task hexagon compiles with the scheduler policy or exact, not %s", j.Target.Scheduler)
	}
	var scores schema.Scores
	for _, p := range programs {
		result, err := hexagon.Compile(j.Context, []byte(p.Module), options)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name, err)
		}
		for _, f := range result.Functions {
			if f.Name == hexagon.WholeModule {
				return nil, fmt.Errorf("%s: %s", p.Name, f.Kept)
			}
			if f.Before > 0 {
				scores.Add(p.Name+":"+f.Name, f.After, f.Before, 0)
			}
		}
	}
	return &scores, nil
}
