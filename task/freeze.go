package task

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"slotwise/internal/files"
	"slotwise/schema"
)

// Sources holds what a Freezer has read, built-ins included, under names of its own choosing.
type Sources map[string][]byte

// Freezer turns a sweep's configurations into specs. It reads each input once, and gives each notice once.
// It serves one goroutine.
type Freezer struct {
	dir      string
	restored bool
	sources  Sources
	made     map[any]any
	noticed  []string
}

// NewFreezer returns a Freezer that reads files relative to dir.
func NewFreezer(dir string) *Freezer {
	return &Freezer{dir: dir, sources: Sources{}, made: map[any]any{}}
}

// RestoreFreezer returns a Freezer that reads no files, but only what an earlier one read.
func RestoreFreezer(sources Sources) *Freezer {
	f := NewFreezer("")
	f.restored = true
	maps.Copy(f.sources, sources)
	return f
}

// Sources returns all that has been read so far.
func (f *Freezer) Sources() Sources { return f.sources }

// Recall makes a file's name stand for content that was frozen earlier, in place of what is on disk.
func (f *Freezer) Recall(name string, content []byte) { f.sources["file:"+name] = content }

// Freeze is Freezer.Freeze for a single configuration.
func Freeze(params schema.Params, dir string) (schema.Frozen, error) {
	return NewFreezer(dir).Freeze(params)
}

// Check says why a configuration's parameters do not go together. It is quick, and reads no file.
func Check(params schema.Params) error {
	t, err := taskNamed(params.Task)
	if err != nil {
		return err
	}
	if params.Algorithm == "self-labelling" && params.Samples < 2 {
		const reason = "self-labelling imitates the best of several episodes"
		return fmt.Errorf("%s, so samples must be at least 2, not %d", reason, params.Samples)
	}
	if params.Reward == "allocated" && params.Task != "distribute" {
		if err := checkAllocated(params); err != nil {
			return err
		}
	}
	return network(t, params).Validate()
}

// Freeze checks a configuration, and fixes its inputs and its rounds.
func (f *Freezer) Freeze(params schema.Params) (schema.Frozen, error) {
	t, err := taskNamed(params.Task)
	if err != nil {
		return schema.Frozen{}, err
	}
	if err := Check(params); err != nil {
		return schema.Frozen{}, err
	}
	params.Iterations = 0
	frozen := schema.Frozen{
		Spec:  schema.Spec{Params: params, Inputs: map[string]schema.Hash{}, Rounds: rounds(params), Numerics: Numerics},
		Blobs: map[schema.Hash][]byte{},
	}
	if err := t.freeze(f, params, &frozen); err != nil {
		return schema.Frozen{}, err
	}
	frozen.Notices = slices.DeleteFunc(frozen.Notices, func(notice string) bool {
		if slices.Contains(f.noticed, notice) {
			return true
		}
		f.noticed = append(f.noticed, notice)
		return false
	})
	return frozen, nil
}

// Target returns what evaluates a configuration on a corpus and a machine, which are named as in a sweep.
// The caller gives the target its split, scheduler and samples.
func (f *Freezer) Target(params schema.Params, corpus, machine string) (schema.Target, map[schema.Hash][]byte, error) {
	t, err := taskNamed(params.Task)
	if err != nil {
		return schema.Target{}, nil, err
	}
	c, m, err := t.target(f, params, corpus, machine)
	if err != nil {
		return schema.Target{}, nil, err
	}
	return schema.Target{Corpus: c.hash, Machine: m.hash}, map[schema.Hash][]byte{c.hash: c.data, m.hash: m.data}, nil
}

// blob is some bytes with their name.
type blob struct {
	data []byte
	hash schema.Hash
}

func newBlob(data []byte) blob { return blob{data, schema.HashOf(data)} }

// addTo makes a blob one of a spec's inputs.
func (b blob) addTo(frozen *schema.Frozen, role string) {
	frozen.Spec.Inputs[role], frozen.Blobs[b.hash] = b.hash, b.data
}

// path returns where a file that a sweep names is.
func (f *Freezer) path(name string) string {
	name, _ = files.ExpandHome(name) // with no home, reading it fails under the name that was typed
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.dir, name)
}

// file returns a user's file as it was when it was first read.
func (f *Freezer) file(name string, read func(path string) ([]byte, error)) ([]byte, error) {
	return f.source("file:"+name, func() ([]byte, error) {
		if f.restored {
			return nil, fmt.Errorf("%s was not submitted with the sweep", name)
		}
		return read(f.path(name))
	})
}

// source returns the source of a name, which it reads only if this Freezer, and the one that it restores, never did.
func (f *Freezer) source(name string, read func() ([]byte, error)) ([]byte, error) {
	if data, ok := f.sources[name]; ok {
		return data, nil
	}
	data, err := read()
	if err == nil {
		f.sources[name] = data
	}
	return data, err
}

// once returns what build gave the first time that it was called with a key.
func once[K comparable, T any](f *Freezer, key K, build func() (T, error)) (T, error) {
	if made, ok := f.made[key].(T); ok {
		return made, nil
	}
	made, err := build()
	if err == nil {
		f.made[key] = made
	}
	return made, err
}
