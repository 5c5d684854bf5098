package task

import (
	"fmt"
	"slices"
	"strings"

	"slotwise/internal/files"
	"slotwise/schema"
	"slotwise/sim"
	"slotwise/sim/corpus"
)

// Corpus is the kind of thing that a task trains and is scored on. As a task's Inputs, it freezes
// the roles "machine", "eval", "test" and "train", and keeps what is held out from training.
type Corpus[T any] struct {
	Item    string // such as "region"
	Parse   func(file string, text []byte) ([]T, error)
	Encode  func([]T) []byte
	Builtin func(m *sim.Machine, split corpus.Split, count int) ([]T, error)
	// Structure is the same for two items that differ only in their names.
	Structure func(m *sim.Machine, item T) uint64

	// The rest may be nil.

	// Check says why a machine cannot run the items.
	Check func(m *sim.Machine, items []T) error
	// Notices returns what the user should know of items that pass Check.
	Notices func(m *sim.Machine, items []T, builtin bool) []string
	// Size returns an item's ops, for the estimate of memory.
	Size func(item T) int
	// Cut divides a training item into pieces of at most so many ops.
	Cut func(item T, ops int) []T
	// Machine reads a machine of the task's own kind, in place of Freezer.Machine.
	Machine func(f *Freezer, name string) (Machine, error)
}

// Set is some items that have been read and checked.
type Set[T any] struct {
	Blob
	Items   []T
	Notices []string
	largest int // of a training set: the Size of its largest item
}

// AddTo makes the set one of a spec's inputs.
func (s Set[T]) AddTo(frozen *schema.Frozen, role string) {
	s.Blob.AddTo(frozen, role)
	frozen.Notices = append(frozen.Notices, s.Notices...)
	frozen.LargestItem = max(frozen.LargestItem, s.largest)
}

// HeldOut is what a configuration is scored on. Test is empty if it names none.
type HeldOut[T any] struct{ Eval, Test Set[T] }

// IsBuiltin reports whether a value of train, eval or test stands for the built-in corpus.
func IsBuiltin(name string) bool { return strings.EqualFold(name, "builtin") }

// Freeze implements Inputs.
func (c *Corpus[T]) Freeze(f *Freezer, p schema.Params, frozen *schema.Frozen) error {
	m, heldOut, err := c.FreezeHeldOut(f, p, frozen)
	if err != nil {
		return err
	}
	train, err := c.Training(f, p, m, heldOut, 0)
	if err != nil {
		return err
	}
	train.AddTo(frozen, "train")
	return nil
}

// Target implements Inputs.
func (c *Corpus[T]) Target(f *Freezer, p schema.Params) (items, machine Blob, err error) {
	m, err := c.machine(f, p.Machine)
	if err != nil {
		return Blob{}, Blob{}, err
	}
	eval, err := c.Read(f, p.Eval, m, corpus.Eval, p.HeldOutRegions)
	return eval.Blob, m.Blob, err
}

func (c *Corpus[T]) machine(f *Freezer, name string) (Machine, error) {
	if c.Machine != nil {
		return c.Machine(f, name)
	}
	return f.Machine(name)
}

// FreezeHeldOut is the first half of Freeze. It adds the roles "machine", "eval" and "test",
// less the items that would flatter a score, and returns the whole sets to be kept from training.
func (c *Corpus[T]) FreezeHeldOut(f *Freezer, p schema.Params, frozen *schema.Frozen) (Machine, HeldOut[T], error) {
	var heldOut HeldOut[T]
	m, err := c.machine(f, p.Machine)
	if err != nil {
		return m, heldOut, err
	}
	m.AddTo(frozen, "machine")
	if heldOut.Eval, err = c.Read(f, p.Eval, m, corpus.Eval, p.HeldOutRegions); err != nil {
		return m, heldOut, err
	}
	if p.Test != "" {
		if heldOut.Test, err = c.Read(f, p.Test, m, corpus.Test, p.HeldOutRegions); err != nil {
			return m, heldOut, err
		}
	}
	scored, err := c.apart(f, p, m, heldOut)
	if err != nil {
		return m, heldOut, err
	}
	scored.Eval.AddTo(frozen, "eval")
	if p.Test != "" {
		scored.Test.AddTo(frozen, "test")
	}
	return m, heldOut, nil
}

// Read returns a file's items, or count of a built-in split, once they pass Check. The caller must not change them.
func (c *Corpus[T]) Read(f *Freezer, name string, m Machine, split corpus.Split, count int) (Set[T], error) {
	type key struct {
		corpus  *Corpus[T]
		source  string
		machine schema.Hash
	}
	source := "file:" + name
	if IsBuiltin(name) {
		source = fmt.Sprintf("%ss:%v:%d", c.Item, split, count)
		if m.Machine != nil { // whose classes they are made in
			source += ":" + string(m.Hash)
		}
	}
	return Once(f, key{c, source, m.Hash}, func() (set Set[T], err error) {
		var text []byte
		if IsBuiltin(name) {
			text, err = f.generated(source, func() ([]byte, error) {
				items, err := c.Builtin(m.Machine, split, count)
				return c.Encode(items), err
			})
		} else {
			text, err = f.File(name, func(path string) ([]byte, error) {
				return files.ReadText(path, sim.MaxRegionsBytes)
			})
		}
		if err != nil {
			return set, err
		}
		if set.Items, err = c.Parse(f.Path(name), text); err != nil {
			return set, err
		}
		if c.Check != nil {
			if err := c.Check(m.Machine, set.Items); err != nil {
				return set, err
			}
		}
		if c.Notices != nil {
			set.Notices = c.Notices(m.Machine, set.Items, IsBuiltin(name))
		}
		// Encoding them again makes a file's hash independent of how it was typed and saved.
		set.Blob = NewBlob(c.Encode(set.Items))
		f.madeBytes += len(set.Data)
		return set, nil
	})
}

// Training returns the items to train on with a machine.
// None is held out, and none has more than maxOps, unless that is 0.
func (c *Corpus[T]) Training(f *Freezer, p schema.Params, m Machine, heldOut HeldOut[T], maxOps int) (Set[T], error) {
	all, err := c.Read(f, p.Train, m, corpus.Train, p.BuiltinRegions)
	if err != nil {
		return all, err
	}
	type key struct {
		name                     string
		machine, all, eval, test schema.Hash
		maxOps                   int
	}
	inputs := key{p.Train, m.Hash, all.Hash, heldOut.Eval.Hash, heldOut.Test.Hash, maxOps}
	return Once(f, inputs, func() (Set[T], error) {
		items, dropped := c.without(m.Machine, all.Items, slices.Concat(heldOut.Eval.Items, heldOut.Test.Items), maxOps)
		if len(items) == 0 {
			const format = "%s: every %s is also in eval or test, which are never trained on; give train other %[2]ss"
			return Set[T]{}, fmt.Errorf(format, f.Path(p.Train), c.Item)
		}
		train := Set[T]{Blob: NewBlob(c.Encode(items)), Items: items, Notices: slices.Clip(all.Notices)}
		f.madeBytes += len(train.Data)
		for _, item := range items {
			if c.Size != nil {
				train.largest = max(train.largest, c.Size(item))
			}
		}
		if dropped > 0 && (!IsBuiltin(p.Train) || !IsBuiltin(p.Eval)) {
			const format = "dropped %d of the %d %ss in %s from training: eval or test has the same structure"
			train.Notices = append(train.Notices, fmt.Sprintf(format, dropped, len(all.Items), c.Item, p.Train))
		}
		return train, nil
	})
}

// without cuts the items to size, and leaves out those items and pieces whose structure is held out.
func (c *Corpus[T]) without(m *sim.Machine, items, heldOut []T, maxOps int) (kept []T, dropped int) {
	structures := c.structures(m, heldOut)
	isHeldOut := func(item T) bool { return structures[c.Structure(m, item)] }
	for _, item := range items {
		if isHeldOut(item) {
			dropped++
			continue
		}
		pieces := []T{item}
		if maxOps > 0 {
			pieces = c.Cut(item, maxOps)
		}
		if len(pieces) > 1 {
			pieces = slices.DeleteFunc(pieces, isHeldOut)
		}
		kept = append(kept, pieces...)
	}
	return kept, dropped
}
