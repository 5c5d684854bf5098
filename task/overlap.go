package task

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"slotwise/schema"
	"slotwise/sim"
)

// RecallAncestry tells the Freezer what a stored parent and its own ancestors were trained on.
func (f *Freezer) RecallAncestry(parent string, sets []schema.TrainingSet) {
	for _, set := range sets {
		f.sources[set.SourceName(parent)] = set.Data
	}
}

func (f *Freezer) hasAncestry() bool {
	for name := range f.sources {
		if _, _, isAncestral := schema.ParseTrainingSource(name); isAncestral {
			return true
		}
	}
	return false
}

// taint is some items that a held-out set must not have.
type taint[T any] struct {
	why string // completes "each of its items ..."
	has func(T) bool
}

// ancestry returns what any of a sweep's parents were trained on, so that all its trials are scored on the same items.
// A long item counts if any of its pieces does.
func (c *Corpus[T]) ancestry(f *Freezer, m *sim.Machine) taint[T] {
	structures := map[int]map[uint64]bool{} // by the size that items were cut to
	var parents []string
	for _, name := range slices.Sorted(maps.Keys(f.sources)) {
		parent, maxOps, isAncestral := schema.ParseTrainingSource(name)
		if !isAncestral {
			continue
		}
		items, err := c.Parse(name, f.sources[name])
		if err != nil { // they are another task's, and CheckParent refuses that
			continue
		}
		parents = append(parents, parent)
		if structures[maxOps] == nil {
			structures[maxOps] = map[uint64]bool{}
		}
		maps.Copy(structures[maxOps], c.structures(m, items))
	}
	why := "went into training the parent " + strings.Join(slices.Compact(parents), " or ")
	return taint[T]{why, func(item T) bool {
		for maxOps, trained := range structures {
			pieces := []T{item}
			if maxOps > 0 && c.Cut != nil {
				pieces = c.Cut(item, maxOps)
			}
			if slices.ContainsFunc(pieces, func(piece T) bool { return trained[c.Structure(m, piece)] }) {
				return true
			}
		}
		return false
	}}
}

func (c *Corpus[T]) structures(m *sim.Machine, items []T) map[uint64]bool {
	structures := make(map[uint64]bool, len(items))
	for _, item := range items {
		structures[c.Structure(m, item)] = true
	}
	return structures
}

// A separator removes the tainted items from a held-out set, or says why it cannot.
type separator[T any] func(role, name string, set Set[T], bad taint[T]) (Set[T], error)

// separate applies a separator to eval and test for the ancestors' training sets, and to test for eval.
func (c *Corpus[T]) separate(p schema.Params, m *sim.Machine, f *Freezer, sets HeldOut[T], apply separator[T]) (
	_ HeldOut[T], err error,
) {
	evaluated := c.structures(m, sets.Eval.Items)
	inEval := taint[T]{
		"is in eval too, which chooses the winner", func(item T) bool { return evaluated[c.Structure(m, item)] },
	}
	trained := c.ancestry(f, m)
	if sets.Eval, err = apply("eval", p.Eval, sets.Eval, trained); err != nil {
		return sets, err
	}
	if sets.Test, err = apply("test", p.Test, sets.Test, trained); err != nil {
		return sets, err
	}
	sets.Test, err = apply("test", p.Test, sets.Test, inEval)
	return sets, err
}

// apartKey identifies a result of separate.
type apartKey struct {
	parent, evalName, testName string
	machine, eval, test        schema.Hash
}

// apart returns the held-out sets without the items that would flatter a score.
func (c *Corpus[T]) apart(f *Freezer, p schema.Params, m Machine, sets HeldOut[T]) (HeldOut[T], error) {
	if !f.hasAncestry() && p.Test == "" {
		return sets, nil
	}
	drop := func(role, name string, set Set[T], bad taint[T]) (Set[T], error) {
		kept := slices.DeleteFunc(slices.Clone(set.Items), bad.has)
		switch {
		case len(kept) == len(set.Items):
			return set, nil
		case len(kept) == 0 && f.restored: // the sweep was accepted by a version that did not check
			return set, nil
		case len(kept) == 0:
			return set, fmt.Errorf("%s: every %s of %s %s; give %[1]s other %[2]ss", role, c.Item, name, bad.why)
		}
		notice := fmt.Sprintf("dropped %d of the %d %ss in %s from %s: the same structure %s",
			len(set.Items)-len(kept), len(set.Items), c.Item, name, role, bad.why)
		return Set[T]{
			Blob: NewBlob(c.Encode(kept)), Items: kept, Notices: append(slices.Clip(set.Notices), notice),
		}, nil
	}
	return Once(f, apartKey{p.Parent, p.Eval, p.Test, m.Hash, sets.Eval.Hash, sets.Test.Hash},
		func() (HeldOut[T], error) {
			return c.separate(p, m.Machine, f, sets, drop)
		})
}

// CheckApart is for held-out sets that nothing can be dropped from, such as the regions of whole programs.
// Unrelated programs share a few small regions, so it refuses a set only if most of it would flatter a score.
func (c *Corpus[T]) CheckApart(f *Freezer, p schema.Params, m Machine, sets HeldOut[T], frozen *schema.Frozen) error {
	weigh := func(role, name string, set Set[T], bad taint[T]) (Set[T], error) {
		tainted := len(set.Items) - len(slices.DeleteFunc(slices.Clone(set.Items), bad.has))
		if tainted == 0 {
			return set, nil
		}
		finding := fmt.Sprintf("%s: for %d of the %d %ss in %s, the same structure %s",
			role, tainted, len(set.Items), c.Item, name, bad.why)
		if 2*tainted > len(set.Items) && !f.restored {
			return set, fmt.Errorf("%s; give %s other code", finding, role)
		}
		set.Notices = append(slices.Clip(set.Notices), finding)
		return set, nil
	}
	checked, err := Once(f, apartKey{p.Parent, p.Eval, p.Test, m.Hash, sets.Eval.Hash, sets.Test.Hash},
		func() (HeldOut[T], error) { return c.separate(p, m.Machine, f, sets, weigh) })
	frozen.Notices = slices.Concat(frozen.Notices, checked.Eval.Notices, checked.Test.Notices)
	return err
}
