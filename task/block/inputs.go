package block

import (
	"encoding/json"
	"fmt"
	"strings"

	"slotwise/schema"
	"slotwise/sim"
	"slotwise/sim/corpus"
	"slotwise/task"
	"slotwise/task/block/agent"
)

// Regions is the corpus of any task that works on regions.
var Regions = &task.Corpus[*sim.Region]{
	Item:   "region",
	Parse:  sim.ParseRegions,
	Encode: sim.EncodeRegions,
	Builtin: func(m *sim.Machine, split corpus.Split, count int) ([]*sim.Region, error) {
		return corpus.Builtin(m, split, count), nil
	},
	Structure: structure,
	Check: func(m *sim.Machine, regions []*sim.Region) error {
		for _, region := range regions {
			if _, err := sim.Lower(m, region); err != nil {
				return err
			}
		}
		return nil
	},
	Notices: notices,
	Size:    func(region *sim.Region) int { return len(region.Ops) },
	Cut:     cut,
}

func notices(m *sim.Machine, regions []*sim.Region, builtin bool) []string {
	notices := corpus.Notices(m, regions)
	if guessed := corpus.Unmapped(m); builtin && len(guessed) > 0 {
		const format = "machine %q does not say which of its classes serve %s, " +
			"so the built-in regions guess by latency; `maps` in its file would tell them"
		notices = append(notices, fmt.Sprintf(format, m.Name, strings.Join(guessed, ", ")))
	}
	return notices
}

// inputs are Regions, with a training set for each of train_machines.
type inputs struct{ *task.Corpus[*sim.Region] }

func (in inputs) Freeze(f *task.Freezer, p schema.Params, frozen *schema.Frozen) error {
	_, heldOut, err := in.FreezeHeldOut(f, p, frozen)
	if err != nil {
		return err
	}
	return FreezeTraining(f, p, heldOut, frozen)
}

// trainingRoles names the inputs for the ith of a configuration's training machines:
// its regions, and a JSON list of the texts of the machines that it stands for.
func trainingRoles(i int) (regions, machines string) {
	if i == 0 {
		return "train", "train_machines"
	}
	return fmt.Sprint("train.", i), fmt.Sprint("train_machines.", i)
}

// FreezeTraining adds the machines and the regions that Task.Episodes draws from, less those that are held out.
func FreezeTraining(f *task.Freezer, p schema.Params, heldOut task.HeldOut[*sim.Region], frozen *schema.Frozen) error {
	own := schema.Own[Params](p)
	if own.Reward == allocated && own.Actions != agent.Wait {
		frozen.Notices = append(frozen.Notices,
			"with reward allocated, actions: wait is best: "+
				"no other lets the policy hold a load back to save a register")
	}
	var names []string
	for name := range strings.SplitSeq(own.TrainMachines, ",") {
		name = strings.TrimSpace(name)
		if name != "" {
			names = append(names, name)
		}
	}
	if names == nil {
		names = []string{p.Machine}
	}
	for i, name := range names {
		group, err := machineGroupNamed(f, name)
		if err != nil {
			return fmt.Errorf("train_machines: %w", err)
		}
		train, err := Regions.Training(f, p, group.first, heldOut, own.MaxOps)
		if err != nil {
			return err
		}
		regionsRole, machinesRole := trainingRoles(i)
		train.AddTo(frozen, regionsRole)
		group.list.AddTo(frozen, machinesRole)
	}
	return nil
}

const (
	randomMachines = "random" // in place of a training machine
	randomCount    = 64       // how many machines that stands for
)

// machineGroup is the machines that one name in train_machines stands for. They all have the same classes.
type machineGroup struct {
	first task.Machine
	list  task.Blob // what parseMachines reads
}

func machineGroupNamed(f *task.Freezer, name string) (machineGroup, error) {
	type key struct{ name string }
	return task.Once(f, key{name}, func() (machineGroup, error) {
		if strings.EqualFold(name, randomMachines) {
			return randomGroup(f)
		}
		m, err := f.Machine(name)
		if err != nil {
			return machineGroup{}, err
		}
		list, err := json.Marshal([]string{string(m.Data)})
		return machineGroup{m, task.NewBlob(list)}, err
	})
}

func randomGroup(f *task.Freezer) (machineGroup, error) {
	list, err := f.Source("machines:"+randomMachines, func() ([]byte, error) {
		texts := make([]string, randomCount)
		for i := range texts {
			texts[i] = string(corpus.RandomMachine(uint64(i)).Source)
		}
		return json.Marshal(texts)
	})
	if err != nil {
		return machineGroup{}, err
	}
	machines, err := parseMachines(randomMachines, list)
	if err != nil {
		return machineGroup{}, err
	}
	first := task.Machine{Blob: task.NewBlob(machines[0].Source), Machine: machines[0]}
	return machineGroup{first, task.NewBlob(list)}, nil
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
