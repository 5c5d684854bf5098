package block

import (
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

// FreezeTraining adds the machines and the regions that Task.Episodes draws from, less those that are held out.
func FreezeTraining(f *task.Freezer, p schema.Params, heldOut task.HeldOut[*sim.Region], frozen *schema.Frozen) error {
	own := schema.Own[Params](p)
	if own.Reward == allocated && own.Actions != agent.Wait {
		frozen.Notices = append(frozen.Notices,
			"with reward allocated, actions: wait is best: "+
				"no other lets the policy hold a load back to save a register")
	}
	return Regions.FreezeTraining(f, p, own.TrainMachines, heldOut, own.MaxOps, frozen)
}
