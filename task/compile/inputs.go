package compile

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"slotwise/examples"
	"slotwise/internal/files"
	"slotwise/internal/randomc"
	"slotwise/llvm"
	"slotwise/llvm/backend"
	"slotwise/llvm/cpus"
	"slotwise/schema"
	"slotwise/task"
)

// frozen is a source file as llc leaves it for one CPU. Workers need no LLVM to train on it or score it.
type frozen struct {
	Name      string `json:"name"`
	CPU       string `json:"cpu"`
	MachineIR string `json:"machine_ir"`

	program *backend.Program
}

type frozenSet []frozen

func readFrozen(name string, text []byte) (frozenSet, error) {
	var set frozenSet
	if err := json.Unmarshal(text, &set); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	for i, each := range set {
		cpu, err := cpuNamed(each.CPU)
		if err == nil {
			set[i].program, err = backend.ReadProgram(cpu.Family(), each.MachineIR)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", each.Name, err)
		}
	}
	return set, nil
}

// addStructures adds each region's list of opcodes to a set.
func (set frozenSet) addStructures(structures map[string]bool) {
	for _, each := range set {
		for region := range each.program.Regions() {
			opcodes, _ := each.program.Region(region)
			structures[strings.Join(opcodes, " ")] = true
		}
	}
}

// lessons returns the regions whose structure is not held out, and how many others there are.
func (set frozenSet) lessons(heldOut map[string]bool) (lessons []lesson, dropped int) {
	total := 0.0
	for _, each := range set {
		for region := range each.program.Regions() {
			opcodes, share := each.program.Region(region)
			if heldOut[strings.Join(opcodes, " ")] {
				dropped++
				continue
			}
			total += leastShare + share
			lessons = append(lessons, lesson{each.program, region, total})
		}
	}
	return lessons, dropped
}

func cpuNamed(name string) (*cpus.CPU, error) {
	if cpu := cpus.Named(strings.TrimSpace(name)); cpu != nil {
		return cpu, nil
	}
	return nil, fmt.Errorf("%q is no in-order CPU that LLVM models%s", name, files.Suggest(name, cpus.Names()))
}

// inputs are programs, compiled when the sweep is submitted.
type inputs struct{}

func (inputs) Freeze(f *task.Freezer, p schema.Params, frozen *schema.Frozen) error {
	cpu, err := cpuNamed(p.Machine)
	if err != nil {
		return fmt.Errorf("machine: %w", err)
	}
	task.NewBlob([]byte(cpu.Name)).AddTo(frozen, "machine")
	if task.IsBuiltin(p.Test) {
		return errors.New("test: the built-in programs are for train and eval; name your own, such as programs/*.c")
	}

	heldOut := map[string]bool{}
	for _, role := range []struct{ name, patterns string }{{"eval", p.Eval}, {"test", p.Test}} {
		if role.patterns == "" {
			continue
		}
		set, blob, err := freeze(f, p, role.name, role.patterns, cpu.Name)
		if err != nil {
			return fmt.Errorf("%s: %w", role.name, err)
		}
		set.addStructures(heldOut)
		blob.AddTo(frozen, role.name)
	}
	if p.Test != "" && frozen.Spec.Inputs["test"] == frozen.Spec.Inputs["eval"] {
		return errors.New("test has the same programs as eval, which selects the models; name others")
	}

	train, blob, err := freeze(f, p, "train", p.Train, cmp.Or(strings.TrimSpace(schema.Own[Params](p).TrainCPUs), cpu.Name))
	if err != nil {
		return fmt.Errorf("train: %w", err)
	}
	lessons, dropped := train.lessons(heldOut)
	if len(lessons) == 0 {
		return fmt.Errorf("train: %s has no loop or trace to learn from that is not also in eval or test", p.Train)
	}
	if dropped > 0 && (!task.IsBuiltin(p.Train) || !task.IsBuiltin(p.Eval)) {
		const format = "dropped %d of the %d regions in %s from training: eval or test has the same structure"
		frozen.Notices = append(frozen.Notices, fmt.Sprintf(format, dropped, dropped+len(lessons), p.Train))
	}
	blob.AddTo(frozen, "train")
	return nil
}

func (inputs) Target(f *task.Freezer, p schema.Params) (programs, machine task.Blob, err error) {
	cpu, err := cpuNamed(p.Machine)
	if err != nil {
		return programs, machine, err
	}
	_, programs, err = freeze(f, p, "eval", p.Eval, cpu.Name)
	return programs, task.NewBlob([]byte(cpu.Name)), err
}

// freeze compiles the files that match some patterns, for some CPUs. Commas part the entries of both lists.
func freeze(f *task.Freezer, p schema.Params, role, patterns, cpuList string) (frozenSet, task.Blob, error) {
	type key struct{ kind, patterns string }
	type result struct {
		set  frozenSet
		blob task.Blob
	}
	flags := schema.Own[Params](p).ClangFlags
	kind := fmt.Sprintf("machine IR for %s with %q", cpuList, flags)
	if task.IsBuiltin(patterns) {
		kind += " of " + role
	}
	made, err := task.Once(f, key{kind, patterns}, func() (result, error) {
		text, err := f.Derived(kind, patterns, func(string) ([]byte, error) {
			if task.IsBuiltin(patterns) {
				return freezeBuiltin(role, cpuList, strings.Fields(flags))
			}
			return freezeFiles(f.Path("."), patterns, cpuList, strings.Fields(flags))
		})
		if err != nil {
			return result{}, err
		}
		set, err := readFrozen(patterns, text)
		return result{set, task.NewBlob(text)}, err
	})
	return made.set, made.blob, err
}

// The built-in training set has the example programs, and so many files of so many random ones.
const (
	randomFiles   = 4
	randomPerFile = 4
	// firstRandomSeed lies far beyond the seeds that tests use.
	firstRandomSeed = 1 << 20
)

func freezeBuiltin(role, cpuList string, flags []string) ([]byte, error) {
	folder, err := os.MkdirTemp("", "slotwise-programs-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	programs, err := fs.Sub(examples.FS, "hexagon")
	if err == nil {
		err = os.CopyFS(folder, programs)
	}
	for i := 0; role == "train" && i < randomFiles && err == nil; i++ {
		source := randomc.Source(firstRandomSeed+i*randomPerFile, randomPerFile, randomc.Options{})
		err = os.WriteFile(filepath.Join(folder, role, fmt.Sprintf("random%d.c", i)), []byte(source), 0o666)
	}
	if err != nil {
		return nil, err
	}
	return freezeFiles(filepath.Join(folder, role), "*.c", cpuList, append([]string{"-nostdlibinc"}, flags...))
}

func freezeFiles(folder, patterns, cpuList string, flags []string) ([]byte, error) {
	var paths []string
	for pattern := range strings.SplitSeq(patterns, ",") {
		if pattern = strings.TrimSpace(pattern); !filepath.IsAbs(pattern) {
			pattern = filepath.Join(folder, pattern)
		}
		matches, err := filepath.Glob(pattern)
		if err != nil || len(matches) == 0 {
			return nil, fmt.Errorf("no file matches %s; task compile takes %s, such as programs/*.c", pattern, llvm.CFiles)
		}
		paths = append(paths, matches...)
	}

	var set frozenSet
	for name := range strings.SplitSeq(cpuList, ",") {
		cpu, err := cpuNamed(name)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			each, err := freezeFile(cpu, folder, path, flags)
			if err != nil {
				return nil, err
			}
			set = append(set, each)
		}
	}
	return json.Marshal(set)
}

// freezeFile names a file as it is named from the sweep's folder, which keeps that folder's own place out of the code.
func freezeFile(cpu *cpus.CPU, folder, path string, flags []string) (frozen, error) {
	ctx := context.Background()
	if !llvm.IsC(path) {
		return frozen{}, files.Errorf(path, 0, "task compile takes %s", llvm.CFiles)
	}
	clang, err := llvm.Find(ctx, "clang")
	if err != nil {
		return frozen{}, err
	}
	if folder, err = filepath.Abs(folder); err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return frozen{}, err
	}
	name, _ := filepath.Rel(folder, path) // both are absolute
	own := []string{"-O2", "-ffreestanding", "-fno-pic", "-fno-ident", "-working-directory", folder}
	module, _, err := llvm.EmitIR(ctx, clang, path, slices.Concat(cpu.ClangFlags(), own, flags))
	if err != nil {
		return frozen{}, err
	}
	text, err := backend.Freeze(ctx, cpu.Family(), []byte(strings.ReplaceAll(string(module), path, name)))
	if err != nil {
		return frozen{}, fmt.Errorf("%s: %w", path, err)
	}
	return frozen{Name: name, CPU: cpu.Name, MachineIR: text}, nil
}
