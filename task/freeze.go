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
	noticed  []string

	made           map[any]any  // by Once
	used           map[any]bool // the keys of those that the latest Freeze needed
	madeBytes      int          // the text of the corpora made since the last were dropped
	generatedBytes int          // of the sources
}

// A sweep may have another corpus in every trial, so a Freezer keeps only so many bytes of
// those that it has parsed, and of those that it has generated. Parsed, they take several times as much.
const maxMadeBytes, maxGeneratedBytes = 32 << 20, 64 << 20

// NewFreezer returns a Freezer that reads files relative to dir.
func NewFreezer(dir string) *Freezer {
	return &Freezer{dir: dir, sources: Sources{}, made: map[any]any{}, used: map[any]bool{}}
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

// Freeze checks a configuration, and fixes its inputs and its rounds.
func (f *Freezer) Freeze(params schema.Params) (schema.Frozen, error) {
	t, err := Named(params.Task)
	if err != nil {
		return schema.Frozen{}, err
	}
	if err := Check(params); err != nil {
		return schema.Frozen{}, err
	}
	f.trim()
	params.Iterations, params.Machine = 0, t.MachineFor(params.Machine)
	frozen := schema.Frozen{
		Spec: schema.Spec{
			Params: params, Inputs: map[string]schema.Hash{}, Rounds: rounds(params), Numerics: Numerics,
		},
		Blobs: map[schema.Hash][]byte{},
	}
	if err := t.Inputs.Freeze(f, params, &frozen); err != nil {
		return schema.Frozen{}, err
	}
	if err := f.freezeParent(params, &frozen); err != nil {
		return schema.Frozen{}, err
	}
	frozen.Spec.Memory = t.memory(frozen)
	frozen.Notices = slices.DeleteFunc(frozen.Notices, func(notice string) bool {
		if slices.Contains(f.noticed, notice) {
			return true
		}
		f.noticed = append(f.noticed, notice)
		return false
	})
	return frozen, nil
}

// Target returns what evaluates a configuration on the corpus and the machine that eval and machine name.
// The caller gives the target its split, scheduler and samples.
func (f *Freezer) Target(params schema.Params) (schema.Target, map[schema.Hash][]byte, error) {
	t, err := Named(params.Task)
	if err != nil {
		return schema.Target{}, nil, err
	}
	corpus, machine, err := t.Inputs.Target(f, params)
	if err != nil {
		return schema.Target{}, nil, err
	}
	blobs := map[schema.Hash][]byte{corpus.Hash: corpus.Data, machine.Hash: machine.Data}
	return schema.Target{Corpus: corpus.Hash, Machine: machine.Hash}, blobs, nil
}

// Blob is some bytes with their name.
type Blob struct {
	Data []byte
	Hash schema.Hash
}

// NewBlob names some bytes.
func NewBlob(data []byte) Blob { return Blob{data, schema.HashOf(data)} }

// AddTo makes a blob one of a spec's inputs.
func (b Blob) AddTo(frozen *schema.Frozen, role string) {
	frozen.Spec.Inputs[role] = b.Hash
	frozen.Blobs[b.Hash] = b.Data
}

// Path returns where a file that a sweep names is.
func (f *Freezer) Path(name string) string {
	name, _ = files.ExpandHome(name) // with no home, reading it fails under the name that was typed
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(f.dir, name)
}

// File returns a user's file as it was when it was first read.
func (f *Freezer) File(name string, read func(path string) ([]byte, error)) ([]byte, error) {
	return f.Derived("file", name, read)
}

// Derived returns what read first made of a path that a sweep names. Its kind tells apart the uses of one path.
func (f *Freezer) Derived(kind, name string, read func(path string) ([]byte, error)) ([]byte, error) {
	return f.Source(kind+":"+name, func() ([]byte, error) {
		if f.restored {
			return nil, fmt.Errorf("%s was not submitted with the sweep", name)
		}
		return read(f.Path(name))
	})
}

// Source calls read only if neither this Freezer nor the one that it restores has a source of that name.
// Stored sweeps hold these names, so they never change.
func (f *Freezer) Source(name string, read func() ([]byte, error)) ([]byte, error) {
	if data, ok := f.sources[name]; ok {
		return data, nil
	}
	data, err := read()
	if err == nil {
		f.sources[name] = data
	}
	return data, err
}

// generated is Source for a built-in corpus. Past a limit it keeps no more, and a later trial generates its own.
func (f *Freezer) generated(name string, generate func() ([]byte, error)) ([]byte, error) {
	if data, ok := f.sources[name]; ok {
		return data, nil
	}
	data, err := generate()
	if err == nil && f.generatedBytes+len(data) <= maxGeneratedBytes {
		f.sources[name] = data
		f.generatedBytes += len(data)
	}
	return data, err
}

// trim drops what the latest Freeze did not need, if there is too much.
func (f *Freezer) trim() {
	if f.madeBytes > maxMadeBytes {
		maps.DeleteFunc(f.made, func(key, _ any) bool { return !f.used[key] })
		f.madeBytes = 0
	}
	clear(f.used)
}

// Once returns what build gave the last time that it was called with a key, if the Freezer still has that.
func Once[K comparable, T any](f *Freezer, key K, build func() (T, error)) (T, error) {
	f.used[key] = true
	if made, ok := f.made[key].(T); ok {
		return made, nil
	}
	made, err := build()
	if err == nil {
		f.made[key] = made
	}
	return made, err
}
