package coordinator

import (
	"context"
	"encoding/json"
	"fmt"

	"slotwise/coordinator/search"
	"slotwise/schema"
	"slotwise/store"
)

// review asks a sweep's search what to do, and stores the answer.
type review struct {
	tx       *store.Tx
	sweep    store.Sweep
	version  string
	numerics int
	check    search.Check

	trials []search.Trial

	// What it did.
	changed   bool
	postponed bool
	runs      int
	notices   []string
	refusals  []error // of configurations that could not be frozen, whose runs have failed
}

// read updates some of the trials from the database, or all.
func (v *review) read(ctx context.Context, numbers []int, all bool) error {
	if all {
		numbers, v.trials = nil, nil
	}
	stored, err := v.tx.Trials(ctx, v.sweep, numbers, v.sweep.Definition.Rungs(store.MaxIterations))
	for _, t := range stored {
		if all {
			v.trials = append(v.trials, search.Trial{Params: t.Params})
		}
		trial := &v.trials[t.Number]
		trial.Iterations, trial.Budget, trial.Stopped = t.Iterations, t.Budget, t.Stopped
		trial.Failed, trial.Scores = t.Failed, t.Scores
	}
	return err
}

// decide applies the search's actions. If prepare has no Freeze yet for the trials to start, they are postponed.
func (v *review) decide(ctx context.Context, prepare func([]search.Trial) (Freeze, error)) error {
	for {
		actions := search.Decide(v.sweep.Definition, v.trials, v.check)
		v.change(actions.Change)
		if len(actions.Start) == 0 {
			return nil
		}
		freeze, err := prepare(actions.Start)
		if v.postponed = freeze == nil; v.postponed {
			return err
		}
		refusals := len(v.refusals)
		if err := v.start(ctx, actions.Start, freeze); err != nil {
			return err
		}
		if len(v.refusals) == refusals { // else there is news for the search
			return nil
		}
	}
}

// checkSize refuses a spec that would not fit in a job's message.
func checkSize(spec *schema.Spec) error {
	const limit = 512 << 10
	text, err := json.Marshal(spec)
	if err == nil && len(text) > limit {
		err = fmt.Errorf("a configuration may take %d KiB to describe, and one takes %d: its iterations have %d rounds",
			limit>>10, len(text)>>10, len(spec.Rounds))
	}
	return err
}

func (v *review) change(changes []search.Change) {
	if len(changes) == 0 {
		return
	}
	stored := make([]store.Trial, len(changes))
	for i, change := range changes {
		trial := &v.trials[change.Trial]
		trial.Iterations, trial.Budget, trial.Stopped = change.Iterations, change.Budget, change.Stopped
		stored[i] = store.Trial{
			Number: change.Trial, Iterations: change.Iterations, Budget: change.Budget, Stopped: change.Stopped,
		}
	}
	v.tx.ChangeTrials(v.sweep.ID, stored)
	v.changed = true
}

func (v *review) start(ctx context.Context, trials []search.Trial, freeze Freeze) error {
	first := len(v.trials)
	stored, specs := make([]store.Trial, len(trials)), make([]schema.Spec, len(trials))
	blobs, refused := newBlobWriter(v.tx, v.sweep.ID), map[int]error{}
	for i, trial := range trials {
		frozen, err := freeze(trial.Params)
		if err == nil {
			err = checkSize(&frozen.Spec)
		}
		if err != nil {
			frozen = schema.Frozen{Spec: schema.Spec{Params: trial.Params, Numerics: v.numerics}}
			trial.Failed, refused[first+i] = true, err
			v.refusals = append(v.refusals, err)
		}
		if err := blobs.add(ctx, frozen.Blobs); err != nil {
			return err
		}
		v.notices = append(v.notices, frozen.Notices...)
		v.trials = append(v.trials, trial)
		stored[i] = store.Trial{
			Number: first + i, Params: trial.Params, Iterations: trial.Iterations, Budget: trial.Budget,
		}
		specs[i] = frozen.Spec
	}
	if err := blobs.flush(ctx); err != nil {
		return err
	}
	v.tx.AddTrials(v.sweep.ID, stored, specs)
	err := v.addRuns(ctx, first)
	for number, refusal := range refused {
		v.tx.FailTrial(v.sweep.ID, number, fmt.Sprint("its parameters were refused: ", refusal))
	}
	return err
}

func (v *review) addRuns(ctx context.Context, firstTrial int) error {
	added, err := v.tx.AddRuns(ctx, v.sweep, firstTrial, v.version)
	v.runs += added
	v.changed = v.changed || added > 0
	return err
}

// maxBlobBytes is how much of new trials' inputs is held in memory at a time.
const maxBlobBytes = 32 << 20

// blobWriter stores the inputs of many trials, each once.
type blobWriter struct {
	tx      *store.Tx
	sweep   store.SweepID
	seen    map[schema.Hash]bool
	waiting map[schema.Hash][]byte
	bytes   int
}

func newBlobWriter(tx *store.Tx, sweep store.SweepID) *blobWriter {
	return &blobWriter{tx: tx, sweep: sweep, seen: map[schema.Hash]bool{}, waiting: map[schema.Hash][]byte{}}
}

func (w *blobWriter) add(ctx context.Context, blobs map[schema.Hash][]byte) error {
	for hash, blob := range blobs {
		if !w.seen[hash] {
			w.seen[hash], w.waiting[hash] = true, blob
			w.bytes += len(blob)
		}
	}
	if w.bytes < maxBlobBytes {
		return nil
	}
	return w.flush(ctx)
}

func (w *blobWriter) flush(ctx context.Context) error {
	err := w.tx.AddBlobs(ctx, w.sweep, w.waiting)
	clear(w.waiting)
	w.bytes = 0
	return err
}
