package compile

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"slotwise/examples"
	"slotwise/llvm/hexagon"
	"slotwise/schema"
	"slotwise/sim"
	"slotwise/sim/corpus"
	"slotwise/task"
	"slotwise/task/block"
)

// program is a module of optimised IR.
type program struct {
	Name   string `json:"name"`
	Module string `json:"module"`
}

// hexagonInputs are programs to evaluate on, and regions to train on, which may come from other programs.
type hexagonInputs struct{}

func (hexagonInputs) Freeze(f *task.Freezer, p schema.Params, frozen *schema.Frozen) error {
	machine, err := machineNamed(f, p.Machine)
	if err != nil {
		return err
	}
	p.Machine = hexagon.MachineName
	machine.AddTo(frozen, "machine")
	tool, err := f.Source("tool:llvm", func() ([]byte, error) {
		tool, err := llvmTool(context.Background())
		return []byte(tool), err
	})
	if err != nil {
		return err
	}
	frozen.Spec.Tools = string(tool)

	var heldOut task.HeldOut[*sim.Region]
	if heldOut.Eval, err = readPrograms(f, p.Eval); err != nil {
		return fmt.Errorf("eval: %w", err)
	}
	heldOut.Eval.AddTo(frozen, "eval")
	if task.IsBuiltin(p.Test) {
		return errors.New("test: task hexagon's built-in programs are for eval; name your own, such as programs/*.c")
	}
	if p.Test != "" {
		if heldOut.Test, err = readPrograms(f, p.Test); err != nil {
			return fmt.Errorf("test: %w", err)
		}
		heldOut.Test.AddTo(frozen, "test")
	}
	if err := block.Regions.CheckApart(f, p, machine, heldOut, frozen); err != nil {
		return err
	}
	if hexagon.IsSource(p.Train) { // the programs' regions stand in for a regions file
		_, err := f.File(p.Train, func(string) ([]byte, error) {
			train, err := readPrograms(f, p.Train)
			return sim.EncodeRegions(corpus.Distinct(train.Items)), err
		})
		if err != nil {
			return fmt.Errorf("train: %w", err)
		}
	}
	return block.FreezeTraining(f, p, heldOut, frozen)
}

func (hexagonInputs) Target(f *task.Freezer, p schema.Params) (programs, machine task.Blob, err error) {
	m, err := machineNamed(f, p.Machine)
	if err != nil {
		return task.Blob{}, task.Blob{}, err
	}
	eval, err := readPrograms(f, p.Eval)
	return eval.Blob, m.Blob, err
}

// machineNamed refuses all but the task's one machine.
func machineNamed(f *task.Freezer, name string) (task.Machine, error) {
	if !strings.EqualFold(name, hexagon.MachineName) {
		return task.Machine{}, fmt.Errorf("task hexagon needs machine: %s, not %s", hexagon.MachineName, name)
	}
	return f.Machine(hexagon.MachineName)
}

// readPrograms returns a set whose blob is the IR of the files that match a pattern, and whose items are their regions.
func readPrograms(f *task.Freezer, pattern string) (task.Set[*sim.Region], error) {
	type key struct{ pattern string }
	return task.Once(f, key{pattern}, func() (set task.Set[*sim.Region], err error) {
		list, err := f.Derived("programs", pattern, func(path string) ([]byte, error) {
			if task.IsBuiltin(pattern) {
				return builtinPrograms()
			}
			return loadPrograms(path)
		})
		if err != nil {
			return set, err
		}
		text, err := f.Source("regions of:"+pattern, func() ([]byte, error) { return regionsOfPrograms(list) })
		if err != nil {
			return set, err
		}
		set.Blob = task.NewBlob(list)
		set.Items, err = sim.ParseRegions(pattern, text)
		return set, err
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
		return nil, fmt.Errorf("no file matches %s; task hexagon evaluates on C or LLVM IR, such as programs/*.c",
			pattern)
	}
	var programs []program
	for _, path := range paths {
		// Naming the file as it is named in its folder keeps the sweep's own place out of the IR.
		module, _, err := hexagon.Load(context.Background(), path,
			[]string{"-ffreestanding", "-ffile-prefix-map=" + filepath.Dir(path) + "/="})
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
