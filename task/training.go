package task

import (
	"encoding/json"
	"fmt"
	"strings"

	"slotwise/schema"
	"slotwise/sim"
	"slotwise/sim/corpus"
)

// trainingRoles names the inputs for the ith of a configuration's training machines:
// its items, and a JSON list of the texts of the machines that it stands for.
func trainingRoles(i int) (items, machines string) {
	if i == 0 {
		return "train", "train_machines"
	}
	return fmt.Sprint("train.", i), fmt.Sprint("train_machines.", i)
}

// FreezeTraining adds a training set for each of some machines, with commas between them,
// or else for the parameter machine.
// The name "random" stands for many generated machines.
func (c *Corpus[T]) FreezeTraining(
	f *Freezer, p schema.Params, machines string, heldOut HeldOut[T], maxOps int, frozen *schema.Frozen,
) error {
	var names []string
	for name := range strings.SplitSeq(machines, ",") {
		if name = strings.TrimSpace(name); name != "" {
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
		train, err := c.Training(f, p, group.first, heldOut, maxOps)
		if err != nil {
			return err
		}
		itemsRole, machinesRole := trainingRoles(i)
		train.AddTo(frozen, itemsRole)
		group.list.AddTo(frozen, machinesRole)
	}
	return nil
}

// TrainingSet is some items, and the machines that they are scheduled for.
type TrainingSet[T any] struct {
	Hashes   [2]schema.Hash // of both
	Items    []T
	Machines []*sim.Machine
}

// LoadTraining returns what FreezeTraining added to a job's spec.
func (c *Corpus[T]) LoadTraining(j *Job) ([]TrainingSet[T], error) {
	var sets []TrainingSet[T]
	for i := 0; ; i++ {
		itemsRole, machinesRole := trainingRoles(i)
		set := TrainingSet[T]{Hashes: [2]schema.Hash{j.Spec.Inputs[itemsRole], j.Spec.Inputs[machinesRole]}}
		if i > 0 && set.Hashes[0] == "" {
			return sets, nil
		}
		var err error
		if set.Items, err = Load(j, set.Hashes[0], c.Parse); err != nil {
			return nil, err
		}
		if set.Machines, err = Load(j, set.Hashes[1], parseMachines); err != nil {
			return nil, err
		}
		sets = append(sets, set)
	}
}

const (
	randomMachines = "random" // in place of a training machine
	randomCount    = 64       // how many machines that stands for
)

// machineGroup is the machines that one name in train_machines stands for. They all have the same classes.
type machineGroup struct {
	first Machine
	list  Blob // what parseMachines reads
}

func machineGroupNamed(f *Freezer, name string) (machineGroup, error) {
	type key struct{ name string }
	return Once(f, key{name}, func() (machineGroup, error) {
		if strings.EqualFold(name, randomMachines) {
			return randomGroup(f)
		}
		m, err := f.Machine(name)
		if err != nil {
			return machineGroup{}, err
		}
		list, err := json.Marshal([]string{string(m.Data)})
		return machineGroup{m, NewBlob(list)}, err
	})
}

func randomGroup(f *Freezer) (machineGroup, error) {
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
	first := Machine{Blob: NewBlob(machines[0].Source), Machine: machines[0]}
	return machineGroup{first, NewBlob(list)}, nil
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
