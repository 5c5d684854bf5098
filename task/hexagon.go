package task

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"slotwise/examples"
	"slotwise/llvm"
	"slotwise/llvm/hexagon"
	"slotwise/llvm/hexagon/vliw"
	"slotwise/schema"
	"slotwise/sim"
	"slotwise/sim/corpus"
	"slotwise/sim/exact"
	"slotwise/task/block/agent"
)

// hexagonTask trains as blockTask does, on Hexagon's regions, and scores a policy by compiling whole programs with it.
type hexagonTask struct{ blockTask }

// program is a module of optimised IR.
type program struct {
	Name   string `json:"name"`
	Module string `json:"module"`
}

// Tools returns what this computer has, of the things that a spec can ask of a worker.
func Tools(ctx context.Context) []string {
	if tool, err := llvmTool(ctx); err == nil {
		return []string{tool}
	}
	return nil
}

func llvmTool(ctx context.Context) (string, error) {
	llc, err := llvm.Find(ctx, "llc")
	if err != nil {
		return "", err
	}
	version, err := llc.Version(ctx)
	return "llvm-" + version, err
}

// HexagonAdvisor returns hexagon.Options.Advisor for a model file or a checkpoint, or for nil the shipped model.
// It draws so many schedules of each region; 0 is one greedy pass.
func HexagonAdvisor(model []byte, samples int) (func() (vliw.Advisor, error), error) {
	_, err := agent.LoadPolicy(model)
	return func() (vliw.Advisor, error) {
		policy, err := agent.LoadPolicy(model)
		return func(ctx context.Context, g *sim.Graph, visit func(sim.Schedule)) error {
			return policy.Each(ctx, g, samples, func(s sim.Schedule) bool {
				visit(s)
				return true
			})
		}, err
	}, err
}

// exactAdvisor is the optimal scheduler, with about 2 µs for each op at effort 0.
func exactAdvisor(effort int) func() (vliw.Advisor, error) {
	return func() (vliw.Advisor, error) {
		return func(ctx context.Context, g *sim.Graph, visit func(sim.Schedule)) error {
			visit(exact.Solve(ctx, g, exact.Options{Work: exact.WorkPerMillisecond / 500 * int64(g.Len()) << effort}).Schedule)
			return ctx.Err()
		}, nil
	}
}

func (hexagonTask) freeze(f *Freezer, p schema.Params, frozen *schema.Frozen) error {
	machine, err := f.hexagonMachine(p.Machine)
	if err != nil {
		return err
	}
	p.Machine = hexagon.MachineName
	machine.addTo(frozen, "machine")
	tool, err := f.source("tool:llvm", func() ([]byte, error) {
		tool, err := llvmTool(context.Background())
		return []byte(tool), err
	})
	if err != nil {
		return err
	}
	frozen.Spec.Tools = string(tool)

	eval, err := f.programs(p.Eval)
	if err != nil {
		return fmt.Errorf("eval: %w", err)
	}
	eval.addTo(frozen, "eval")
	var test frozenRegions
	if isBuiltin(p.Test) {
		return errors.New("test: task hexagon's built-in programs are for eval; name your own, such as programs/*.c")
	}
	if p.Test != "" {
		if test, err = f.programs(p.Test); err != nil {
			return fmt.Errorf("test: %w", err)
		}
		test.addTo(frozen, "test")
	}
	if hexagon.IsSource(p.Train) { // the programs' regions stand in for a regions file
		if _, err := f.file(p.Train, func(string) ([]byte, error) {
			train, err := f.programs(p.Train)
			return sim.EncodeRegions(corpus.Distinct(train.regions)), err
		}); err != nil {
			return fmt.Errorf("train: %w", err)
		}
	}
	return f.freezeTraining(p, eval, test, frozen)
}

func (hexagonTask) target(f *Freezer, _ schema.Params, programs, machine string) (corpusBlob, machineBlob blob, err error) {
	m, err := f.hexagonMachine(machine)
	if err != nil {
		return blob{}, blob{}, err
	}
	frozen, err := f.programs(programs)
	return frozen.blob, m.blob, err
}

// hexagonMachine returns the task's one machine, for which the parameter's default stands too.
func (f *Freezer) hexagonMachine(name string) (frozenMachine, error) {
	if name != schema.DefaultParams().Machine && !strings.EqualFold(name, hexagon.MachineName) {
		return frozenMachine{}, fmt.Errorf("task hexagon needs machine: %s, not %s", hexagon.MachineName, name)
	}
	return f.machine(hexagon.MachineName)
}

// programs returns the files that match a pattern as IR, with the regions in them, which are not to be trained on.
func (f *Freezer) programs(pattern string) (frozenRegions, error) {
	type key struct{ pattern string }
	return once(f, key{pattern}, func() (r frozenRegions, err error) {
		list, err := f.source("programs:"+pattern, func() ([]byte, error) {
			if f.restored {
				return nil, fmt.Errorf("%s was not submitted with the sweep", pattern)
			}
			if isBuiltin(pattern) {
				return builtinPrograms()
			}
			return loadPrograms(f.path(pattern))
		})
		if err != nil {
			return r, err
		}
		text, err := f.source("regions of:"+pattern, func() ([]byte, error) { return regionsOfPrograms(list) })
		if r.blob = newBlob(list); err == nil {
			r.regions, err = sim.ParseRegions(pattern, text)
		}
		return r, err
	})
}

// builtinPrograms are those on which examples/hexagon.yaml evaluates.
func builtinPrograms() ([]byte, error) {
	dir, err := os.MkdirTemp("", "slotwise-programs-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, examples.FS); err != nil {
		return nil, err
	}
	return loadPrograms(filepath.Join(dir, "hexagon", "eval", "*.c"))
}

func loadPrograms(pattern string) ([]byte, error) {
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		return nil, fmt.Errorf("no file matches %s; task hexagon evaluates on C or LLVM IR, such as programs/*.c", pattern)
	}
	var programs []program
	for _, path := range paths {
		// Naming the file as it is named in its folder keeps the sweep's own place out of the IR.
		module, _, err := hexagon.Load(context.Background(), path, []string{"-ffreestanding", "-ffile-prefix-map=" + filepath.Dir(path) + "/="})
		if err != nil {
			return nil, err
		}
		name := filepath.Base(path)
		programs = append(programs, program{name, strings.ReplaceAll(string(module), path, name)})
	}
	return json.Marshal(programs)
}

func parsePrograms(name string, list []byte) ([]program, error) {
	var programs []program
	if err := json.Unmarshal(list, &programs); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return programs, nil
}

func regionsOfPrograms(list []byte) ([]byte, error) {
	programs, err := parsePrograms("the programs", list)
	if err != nil {
		return nil, err
	}
	var all []*sim.Region
	for i, p := range programs {
		regions, err := hexagon.Regions(context.Background(), fmt.Sprint(i, ":", p.Name), []byte(p.Module))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name, err)
		}
		all = append(all, regions...)
	}
	return sim.EncodeRegions(all), nil
}

// evaluate gives a row for each function that the back end understands. Its baseline is llc's own code.
// The scheduler that is asked for is the compiler's advisor.
func (hexagonTask) evaluate(j *job, checkpoint []byte) (*schema.Scores, error) {
	programs, err := load(j, j.Target.Corpus, parsePrograms)
	if err != nil {
		return nil, err
	}
	options := hexagon.Options{Effort: j.Spec.Params.CompileEffort, Jobs: 1}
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
		result, err := hexagon.Compile(j.ctx, []byte(p.Module), options)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.Name, err)
		}
		for _, f := range result.Functions {
			if f.Name == hexagon.WholeModule {
				return nil, fmt.Errorf("%s: %s", p.Name, f.Kept)
			}
			if f.Before > 0 {
				scores.Regions = append(scores.Regions, p.Name+":"+f.Name)
				scores.Cycles, scores.HeuristicCycles = append(scores.Cycles, f.After), append(scores.HeuristicCycles, f.Before)
				scores.LowerBounds = append(scores.LowerBounds, 0)
			}
		}
	}
	return &scores, nil
}
