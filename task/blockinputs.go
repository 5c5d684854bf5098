package task

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"slotwise/internal/files"
	"slotwise/schema"
	"slotwise/sim"
	"slotwise/sim/corpus"
	"slotwise/task/block/agent"
)

const (
	builtin        = "builtin" // in place of a regions file
	randomMachines = "random"  // in place of a training machine
	randomCount    = 64        // how many machines that stands for
)

func isBuiltin(regions string) bool { return strings.EqualFold(regions, builtin) }

// trainingRoles names the inputs for the ith of a configuration's training machines:
// its regions, and a JSON list of the texts of the machines that it stands for.
func trainingRoles(i int) (regions, machines string) {
	if i == 0 {
		return "train", "train_machines"
	}
	return fmt.Sprint("train.", i), fmt.Sprint("train_machines.", i)
}

// frozenMachine and frozenRegions are inputs that have been read and checked.
type (
	frozenMachine struct {
		blob
		*sim.Machine
	}
	frozenRegions struct {
		blob
		regions []*sim.Region
		notices []string
	}
)

// checkAllocated refuses what does not go with the reward allocated.
func checkAllocated(p schema.Params) error {
	switch {
	case p.Direction != "top-down":
		return errors.New("reward allocated counts registers from the region's start, so direction must be top-down")
	case p.Algorithm == "imitation" || p.WarmStart > 0:
		return errors.New("the exact scheduler ignores registers, so reward allocated cannot imitate it; " +
			"use ppo or self-labelling, without warm_start")
	}
	return nil
}

func (blockTask) freeze(f *Freezer, p schema.Params, frozen *schema.Frozen) error {
	if p.Reward == "allocated" && p.Actions != agent.Wait {
		frozen.Notices = append(frozen.Notices,
			"with reward allocated, actions: wait is best: no other lets the policy hold a load back to save a register")
	}
	machine, err := f.machine(p.Machine)
	if err != nil {
		return err
	}
	machine.addTo(frozen, "machine")

	eval, err := f.regions(p.Eval, machine, corpus.Eval, p.HeldOutRegions)
	if err != nil {
		return err
	}
	eval.addTo(frozen, "eval")
	frozen.Notices = append(frozen.Notices, eval.notices...)
	var test frozenRegions
	if p.Test != "" {
		if test, err = f.regions(p.Test, machine, corpus.Test, p.HeldOutRegions); err != nil {
			return err
		}
		test.addTo(frozen, "test")
	}
	return f.freezeTraining(p, eval, test, frozen)
}

// freezeTraining adds the machines and the regions to train on, less those that are held out.
func (f *Freezer) freezeTraining(p schema.Params, eval, test frozenRegions, frozen *schema.Frozen) error {
	var names []string
	for name := range strings.SplitSeq(p.TrainMachines, ",") {
		if name = strings.TrimSpace(name); name != "" {
			names = append(names, name)
		}
	}
	if names == nil {
		names = []string{p.Machine}
	}
	for i, name := range names {
		first, list, err := f.trainingMachines(name)
		if err != nil {
			return fmt.Errorf("train_machines: %w", err)
		}
		train, err := f.trainingRegions(p, first, eval, test)
		if err != nil {
			return err
		}
		regionsRole, machinesRole := trainingRoles(i)
		train.addTo(frozen, regionsRole)
		list.addTo(frozen, machinesRole)
		frozen.Notices = append(frozen.Notices, train.notices...)
	}
	return nil
}

func (blockTask) target(f *Freezer, p schema.Params, regions, machine string) (corpusBlob, machineBlob blob, err error) {
	m, err := f.machine(machine)
	if err != nil {
		return blob{}, blob{}, err
	}
	r, err := f.regions(regions, m, corpus.Eval, p.HeldOutRegions)
	return r.blob, m.blob, err
}

// machine returns a built-in machine, or one from a file.
func (f *Freezer) machine(name string) (frozenMachine, error) {
	type key struct{ name string }
	return once(f, key{name}, func() (frozenMachine, error) {
		read := func(nameOrPath string) ([]byte, error) {
			m, err := sim.LoadMachine(nameOrPath)
			if err != nil {
				return nil, err
			}
			return m.Source, nil
		}
		var text []byte
		var err error
		if sim.IsBuiltinMachine(name) {
			text, err = f.source("machine:"+strings.ToLower(name), func() ([]byte, error) { return read(name) })
		} else {
			text, err = f.file(name, read)
		}
		if err != nil {
			return frozenMachine{}, err
		}
		m, err := sim.ParseMachine(f.path(name), text)
		return frozenMachine{newBlob(text), m}, err
	})
}

// trainingMachines returns the list that a name in train_machines stands for, and its first machine.
// All of a list's machines have the same classes.
func (f *Freezer) trainingMachines(name string) (frozenMachine, blob, error) {
	type key struct{ name string }
	type group struct {
		first frozenMachine
		list  blob
	}
	g, err := once(f, key{name}, func() (group, error) {
		if !strings.EqualFold(name, randomMachines) {
			m, err := f.machine(name)
			if err != nil {
				return group{}, err
			}
			list, err := json.Marshal([]string{string(m.data)})
			return group{m, newBlob(list)}, err
		}
		list, err := f.source("machines:"+randomMachines, func() ([]byte, error) {
			texts := make([]string, randomCount)
			for i := range texts {
				texts[i] = string(corpus.RandomMachine(uint64(i)).Source)
			}
			return json.Marshal(texts)
		})
		if err != nil {
			return group{}, err
		}
		machines, err := parseMachines(name, list)
		if err != nil {
			return group{}, err
		}
		return group{frozenMachine{newBlob(machines[0].Source), machines[0]}, newBlob(list)}, nil
	})
	return g.first, g.list, err
}

func parseMachines(name string, list []byte) ([]*sim.Machine, error) {
	var texts []string
	if err := json.Unmarshal(list, &texts); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	machines := make([]*sim.Machine, len(texts))
	for i, text := range texts {
		var err error
		if machines[i], err = sim.ParseMachine(name, []byte(text)); err != nil {
			return nil, err
		}
	}
	return machines, nil
}

// regions returns a file's regions, or count of a built-in split, once all of them lower onto a machine.
func (f *Freezer) regions(name string, m frozenMachine, split corpus.Split, count int) (frozenRegions, error) {
	type key struct {
		source  string
		machine schema.Hash
	}
	source := "file:" + name
	if isBuiltin(name) {
		source = fmt.Sprintf("regions:%v:%d:%s", split, count, m.hash)
	}
	return once(f, key{source, m.hash}, func() (r frozenRegions, err error) {
		var text []byte
		if isBuiltin(name) {
			text, err = f.source(source, func() ([]byte, error) { return sim.EncodeRegions(corpus.Builtin(m.Machine, split, count)), nil })
			if guessed := corpus.Unmapped(m.Machine); len(guessed) > 0 {
				r.notices = []string{fmt.Sprintf("machine %q does not say which of its classes serve %s, so the built-in regions guess by latency; `maps` in its file would tell them",
					m.Name, strings.Join(guessed, ", "))}
			}
		} else {
			text, err = f.file(name, func(path string) ([]byte, error) { return files.ReadText(path, sim.MaxRegionsBytes) })
		}
		if err != nil {
			return r, err
		}
		if r.regions, err = sim.ParseRegions(f.path(name), text); err != nil {
			return r, err
		}
		for _, region := range r.regions {
			if _, err := sim.Lower(m.Machine, region); err != nil {
				return r, err
			}
		}
		r.notices = append(r.notices, corpus.Notices(m.Machine, r.regions)...)
		// Encoding them again makes a file's hash independent of how it was typed and saved.
		r.blob = newBlob(sim.EncodeRegions(r.regions))
		return r, nil
	})
}

// trainingRegions returns the regions to train on with a machine: none held out, and none too long.
func (f *Freezer) trainingRegions(p schema.Params, m frozenMachine, eval, test frozenRegions) (frozenRegions, error) {
	all, err := f.regions(p.Train, m, corpus.Train, p.BuiltinRegions)
	if err != nil {
		return all, err
	}
	type key struct {
		name                     string
		machine, all, eval, test schema.Hash
		maxOps                   int
	}
	return once(f, key{p.Train, m.hash, all.hash, eval.hash, test.hash, p.MaxOps}, func() (frozenRegions, error) {
		heldOut := structures(m.Machine, eval.regions, test.regions)
		train, dropped := frozenRegions{notices: all.notices}, 0
		for _, region := range all.regions {
			if heldOut[structure(m.Machine, region)] {
				dropped++
				continue
			}
			for _, piece := range cut(region, p.MaxOps) {
				if piece == region || !heldOut[structure(m.Machine, piece)] {
					train.regions = append(train.regions, piece)
				}
			}
		}
		if len(train.regions) == 0 {
			return train, fmt.Errorf("%s: every region is also in eval or test, which are never trained on; give train other regions", f.path(p.Train))
		}
		if dropped > 0 && (!isBuiltin(p.Train) || !isBuiltin(p.Eval)) {
			train.notices = append(train.notices, fmt.Sprintf("dropped %d of the %d regions in %s from training: eval or test has the same structure", dropped, len(all.regions), p.Train))
		}
		train.blob = newBlob(sim.EncodeRegions(train.regions))
		return train, nil
	})
}
