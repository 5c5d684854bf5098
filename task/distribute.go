package task

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"slotwise/internal/files"
	"slotwise/models"
	"slotwise/models/learn"
	"slotwise/schema"
	"slotwise/sim/fission"
	fissiontask "slotwise/task/fission"
)

// distributeTask is the distribution of one loop at a time. Its machines are vector units, frozen by name.
type distributeTask struct{}

func (distributeTask) describe(_ schema.Params, network *models.Config) {
	fissiontask.Describe(network)
}

func (distributeTask) freeze(f *Freezer, p schema.Params, frozen *schema.Frozen) error {
	machine, err := vectorUnits(p.Machine)
	if err != nil {
		return err
	}
	if strings.Contains(p.Machine, ",") {
		return fmt.Errorf("machine is %q; name one, and any others in train_machines", p.Machine)
	}
	machine.addTo(frozen, "machine")
	if strings.TrimSpace(p.TrainMachines) != "" {
		if machine, err = vectorUnits(p.TrainMachines); err != nil {
			return fmt.Errorf("train_machines: %w", err)
		}
	}
	machine.addTo(frozen, "train_machines")

	heldOut := map[string]bool{}
	for _, input := range [][2]string{{"eval", p.Eval}, {"test", p.Test}} {
		if input[1] == "" {
			continue
		}
		set, err := f.loops(input[1], input[0], p.HeldOutRegions)
		if err != nil {
			return err
		}
		newBlob(fission.EncodeLoops(set)).addTo(frozen, input[0])
		for _, l := range set {
			heldOut[l.Structure()] = true
		}
	}
	all, err := f.loops(p.Train, "train", p.BuiltinRegions)
	if err != nil {
		return err
	}
	train := slices.DeleteFunc(slices.Clone(all), func(l *fission.Loop) bool { return heldOut[l.Structure()] })
	if len(train) == 0 {
		return fmt.Errorf("%s: every loop is also in eval or test, which are never trained on; give train other loops", f.path(p.Train))
	}
	if dropped := len(all) - len(train); dropped > 0 {
		frozen.Notices = append(frozen.Notices, fmt.Sprintf("dropped %d of the %d loops in %s from training: eval or test has the same structure", dropped, len(all), p.Train))
	}
	newBlob(fission.EncodeLoops(train)).addTo(frozen, "train")
	return nil
}

func (distributeTask) target(f *Freezer, p schema.Params, corpus, machine string) (corpusBlob, machineBlob blob, err error) {
	if machineBlob, err = vectorUnits(machine); err != nil {
		return blob{}, blob{}, err
	}
	set, err := f.loops(corpus, "eval", p.HeldOutRegions)
	return newBlob(fission.EncodeLoops(set)), machineBlob, err
}

// vectorUnits freezes a list of names with commas between them. The default machine, a DSP, stands for avx2.
func vectorUnits(list string) (blob, error) {
	if list == schema.DefaultParams().Machine {
		list = fission.AVX2.Name
	}
	targets, err := parseVectorUnits("", []byte(list))
	var names []string
	for _, target := range targets {
		names = append(names, target.Name)
	}
	return newBlob([]byte(strings.Join(names, ","))), err
}

func parseVectorUnits(_ string, list []byte) (targets []fission.Target, err error) {
	for name := range strings.SplitSeq(string(list), ",") {
		target, err := fission.TargetNamed(strings.TrimSpace(name))
		if err != nil {
			return nil, err
		}
		targets = append(targets, target)
	}
	return targets, nil
}

// loops returns a file's loops, or at most count of a built-in split. The caller must not change them.
func (f *Freezer) loops(name, split string, count int) ([]*fission.Loop, error) {
	type key struct {
		name, split string
		count       int
	}
	return once(f, key{name, split, count}, func() ([]*fission.Loop, error) {
		var text []byte
		var err error
		if strings.EqualFold(name, builtin) {
			text, err = f.source(fmt.Sprintf("loops:%s:%d", split, count), func() ([]byte, error) {
				all, err := fission.Builtin(split)
				return fission.EncodeLoops(all[:min(count, len(all))]), err
			})
		} else {
			text, err = f.file(name, func(path string) ([]byte, error) { return files.ReadText(path, fission.MaxFileBytes) })
		}
		if err != nil {
			return nil, err
		}
		return fission.ParseLoops(f.path(name), text)
	})
}

func parseStructures(name string, text []byte) (map[string]bool, error) {
	set, err := fission.ParseLoops(name, text)
	structures := map[string]bool{}
	for _, l := range set {
		structures[l.Structure()] = true
	}
	return structures, err
}

const (
	givenOdds = 4    // one training loop in so many is a given one, and the rest are made from those
	maxDraws  = 1000 // before a training set is taken to hold nothing to learn from
)

func (distributeTask) source(j *job) (learn.Source, error) {
	train, err := load(j, j.Spec.Inputs["train"], fission.ParseLoops)
	if err != nil {
		return nil, err
	}
	targets, err := load(j, j.Spec.Inputs["train_machines"], parseVectorUnits)
	if err != nil {
		return nil, err
	}
	var heldOut [2]map[string]bool
	for i, role := range []string{"eval", "test"} {
		if hash := j.Spec.Inputs[role]; hash != "" {
			if heldOut[i], err = load(j, hash, parseStructures); err != nil {
				return nil, err
			}
		}
	}
	most := fission.MaxStatements
	if p := &j.Spec.Params; p.Algorithm == "imitation" || p.WarmStart > 0 {
		most = fission.MaxExhaustive
	}
	return func(seed uint64) (models.Episode, error) {
		random := rand.New(rand.NewPCG(seed, 0))
		for range maxDraws {
			l := train[random.IntN(len(train))]
			if random.IntN(givenOdds) != 0 {
				l = fission.Vary(l, random)
			}
			g, err := fission.NewGraph(l)
			if err != nil || len(g.Components) < 2 || len(g.Components) > most {
				continue
			}
			if structure := l.Structure(); !heldOut[0][structure] && !heldOut[1][structure] {
				return fissiontask.NewEpisode(fission.NewModel(g, targets[random.IntN(len(targets))])), nil
			}
		}
		return nil, fmt.Errorf("train needs loops of 2 to %d components, and has next to none", most)
	}, nil
}

// evaluate gives cycles for one trip. The baseline is no distribution, and the bound is exhaustive search's, or 0 beyond it.
func (distributeTask) evaluate(j *job, checkpoint []byte) (*schema.Scores, error) {
	targets, err := load(j, j.Target.Machine, parseVectorUnits)
	if err != nil {
		return nil, err
	}
	set, err := load(j, j.Target.Corpus, fission.ParseLoops)
	if err != nil {
		return nil, err
	}
	strategy, err := fissiontask.NewStrategy(j.ctx, j.Target.Scheduler, checkpoint, j.Target.Samples)
	if err != nil {
		return nil, err
	}
	var scores schema.Scores
	for _, l := range set {
		g, err := fission.NewGraph(l)
		if err != nil {
			return nil, err
		}
		m := fission.NewModel(g, targets[0])
		plan, err := strategy(m)
		if err == nil {
			err = fission.Check(l, g.Strip, g.Parts(plan))
		}
		if err != nil {
			return nil, fmt.Errorf("loop %q: %w", l.Name, err)
		}
		best, _ := fission.Exhaustive(m)
		scores.Regions = append(scores.Regions, l.Name)
		scores.Cycles = append(scores.Cycles, fission.InCycles(m.Cost(plan)))
		scores.HeuristicCycles = append(scores.HeuristicCycles, fission.InCycles(m.Cost(fission.None(m))))
		scores.LowerBounds = append(scores.LowerBounds, fission.InCycles(m.Cost(best)))
	}
	return &scores, nil
}
