package task

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"slotwise/internal/files"
	"slotwise/models"
	"slotwise/models/learn"
	"slotwise/schedule"
	"slotwise/schema"
	"slotwise/sim"
	"slotwise/sim/corpus"
	"slotwise/sim/motion"
	motiontask "slotwise/task/motion"
)

// globalTask is the moving of ops between a function's blocks. Its corpora are functions files.
type globalTask struct{}

func (globalTask) describe(_ schema.Params, network *models.Config) { motiontask.Describe(network) }

// frozenFunctions is a functions file that has been read and checked.
type frozenFunctions struct {
	blob
	functions []*motion.Function
}

func (globalTask) freeze(f *Freezer, p schema.Params, frozen *schema.Frozen) error {
	if p.Reward != "heuristic" || strings.TrimSpace(p.TrainMachines) != "" {
		return fmt.Errorf("task %s trains on machine alone, for the cycles that it saves: leave out reward and train_machines", motiontask.Task)
	}
	machine, err := f.machine(p.Machine)
	if err != nil {
		return err
	}
	machine.addTo(frozen, "machine")
	var heldOut []*motion.Function
	for split, name := range []string{corpus.Test: p.Test, corpus.Eval: p.Eval} {
		if name == "" && corpus.Split(split) == corpus.Test {
			continue
		}
		set, err := f.functions(name, machine, corpus.Split(split), p.HeldOutRegions)
		if err != nil {
			return err
		}
		set.addTo(frozen, corpus.Split(split).String())
		heldOut = append(heldOut, set.functions...)
	}
	all, err := f.functions(p.Train, machine, corpus.Train, p.BuiltinRegions)
	if err != nil {
		return err
	}
	type key struct{ all, eval, test schema.Hash }
	train, err := once(f, key{all.hash, frozen.Spec.Inputs["eval"], frozen.Spec.Inputs["test"]}, func() (frozenFunctions, error) {
		kept := motion.Without(all.functions, heldOut)
		if len(kept) == 0 {
			return frozenFunctions{}, fmt.Errorf("%s: every function is also in eval or test, which are never trained on; give train other functions", f.path(p.Train))
		}
		return frozenFunctions{newBlob(motion.Encode(kept)), kept}, nil
	})
	if err != nil {
		return err
	}
	if dropped := len(all.functions) - len(train.functions); dropped > 0 {
		frozen.Notices = append(frozen.Notices, fmt.Sprintf("dropped %d of the %d functions in %s from training: eval or test has the same structure", dropped, len(all.functions), p.Train))
	}
	train.addTo(frozen, "train")
	return nil
}

func (globalTask) target(f *Freezer, p schema.Params, functions, machine string) (corpusBlob, machineBlob blob, err error) {
	m, err := f.machine(machine)
	if err != nil {
		return blob{}, blob{}, err
	}
	set, err := f.functions(functions, m, corpus.Eval, p.HeldOutRegions)
	return set.blob, m.blob, err
}

// functions returns a file's functions, or count of a built-in split, once all of them lower onto a machine.
func (f *Freezer) functions(name string, m frozenMachine, split corpus.Split, count int) (frozenFunctions, error) {
	type key struct {
		name, builtin string
		machine       schema.Hash
	}
	source := fmt.Sprintf("functions:%v:%d:%s", split, count, m.hash)
	return once(f, key{name, source, m.hash}, func() (set frozenFunctions, err error) {
		var text []byte
		if strings.EqualFold(name, builtin) {
			text, err = f.source(source, func() ([]byte, error) {
				functions, err := motion.Builtin(m.Machine, split, count)
				return motion.Encode(functions), err
			})
		} else {
			text, err = f.file(name, func(path string) ([]byte, error) { return files.ReadText(path, sim.MaxRegionsBytes) })
		}
		if err == nil {
			set.functions, err = motion.Parse(f.path(name), text)
		}
		if err == nil {
			_, err = motion.LowerAll(m.Machine, set.functions)
		}
		set.blob = newBlob(motion.Encode(set.functions))
		return set, err
	})
}

func loadFunctions(j *job, machine, functions schema.Hash) (*sim.Machine, []*motion.Function, error) {
	m, err := load(j, machine, sim.ParseMachine)
	if err != nil {
		return nil, nil, err
	}
	all, err := load(j, functions, motion.Parse)
	return m, all, err
}

func (globalTask) source(j *job) (learn.Source, error) {
	m, functions, err := loadFunctions(j, j.Spec.Inputs["machine"], j.Spec.Inputs["train"])
	if err != nil {
		return nil, err
	}
	// A function cannot be cut as a region can, so the long ones are passed over, unless there are no others.
	if short := slices.DeleteFunc(slices.Clone(functions), func(f *motion.Function) bool { return f.Size() > j.Spec.Params.MaxOps }); len(short) > 0 {
		functions = short
	}
	return func(seed uint64) (models.Episode, error) {
		p, err := motion.Lower(m, functions[rand.New(rand.NewPCG(seed, 0)).IntN(len(functions))])
		if err != nil {
			return nil, err
		}
		search, err := p.NewSearch(context.WithoutCancel(j.ctx)) // an episode that was cut short would be learned from
		if err != nil {
			return nil, err
		}
		return motiontask.NewEpisode(search, j.Spec.Params.ResourceEmbedding), nil
	}, nil
}

// evaluate schedules blocks by critical path. For any scheduler but "policy", the heuristic moves the ops.
func (globalTask) evaluate(j *job, checkpoint []byte) (*schema.Scores, error) {
	m, functions, err := loadFunctions(j, j.Target.Machine, j.Target.Corpus)
	if err != nil {
		return nil, err
	}
	moves := "policy"
	if !strings.EqualFold(j.Target.Scheduler, moves) {
		moves = "heuristic"
	}
	blocks, err := schedule.NewScheduler("critical-path", schedule.SchedulerOptions{})
	if err != nil {
		return nil, err
	}
	mover, err := schedule.NewMover(moves, schedule.SchedulerOptions{Model: checkpoint, Samples: j.Target.Samples})
	if err != nil {
		return nil, err
	}
	var scores schema.Scores
	var shares float64
	for _, f := range functions {
		p, err := motion.Lower(m, f)
		if err != nil {
			return nil, err
		}
		result, err := mover.Schedule(j.ctx, blocks, p)
		if err != nil {
			return nil, err
		}
		scores.Regions, scores.LowerBounds = append(scores.Regions, f.Name), append(scores.LowerBounds, 0)
		scores.Cycles, scores.HeuristicCycles = append(scores.Cycles, result.ExpectedCycles), append(scores.HeuristicCycles, result.LocalCycles)
		shares += result.ExpectedCycles / result.LocalCycles
	}
	j.metrics["saving"] = 1 - shares/float64(len(functions))
	return &scores, nil
}
