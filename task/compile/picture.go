package compile

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"slotwise/llvm/hexagon"
	"slotwise/schema"
	"slotwise/task"
)

// picture lists a function as llc compiles it, beside the code that the policy leads to.
func picture(ctx context.Context, scene task.Scene) (task.Picture, error) {
	programs, err := parsePrograms("the corpus", scene.Corpus)
	if err != nil {
		return task.Picture{}, err
	}
	i := slices.IndexFunc(programs, func(p program) bool { return strings.HasPrefix(scene.Name, p.Name+":") })
	if i < 0 {
		return task.Picture{}, fmt.Errorf("no program of the corpus has %s", scene.Name)
	}
	module, function := []byte(programs[i].Module), strings.TrimPrefix(scene.Name, programs[i].Name+":")

	options := hexagon.Options{Jobs: 1, Exempt: func(string) bool { return true }}
	before, err := hexagon.Compile(ctx, module, options)
	if err != nil {
		return task.Picture{}, err
	}
	options.Effort = schema.Own[HexagonParams](scene.Params).CompileEffort
	options.Exempt = func(name string) bool { return name != function }
	if options.Advisor, err = HexagonAdvisor(scene.Checkpoint, 0); err != nil {
		return task.Picture{}, err
	}
	after, err := hexagon.Compile(ctx, module, options)
	if err != nil {
		return task.Picture{}, err
	}
	return listFunction(function, before, after)
}
