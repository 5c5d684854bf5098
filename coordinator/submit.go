package coordinator

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"slotwise/coordinator/search"
	"slotwise/schema"
	"slotwise/store"
)

// Submission is a sweep, and the means to read the files that it names.
type Submission struct {
	Sweep   *schema.Sweep
	Version string
	Check   search.Check
	Freeze  Freeze
	Sources func() map[string][]byte // all that Freeze has read, by name
	// CheckParent says why a configuration cannot start from a checkpoint. Only a sweep with parents needs it.
	CheckParent func(params schema.Params, checkpoint []byte) error
}

// Submitted says what a submission did.
type Submitted struct {
	ID      store.SweepID
	Runs    int  // added
	Changed bool // false if the database held it all already
	Notices []string
}

// Submit stores a sweep and its inputs, and creates the runs that are known so far. A sweep of the
// same name gains only the work that it lacks. After an error, nothing has been stored.
func Submit(ctx context.Context, st *store.Store, submission Submission) (Submitted, error) {
	var submitted Submitted
	_, err := st.Sweep(ctx, submission.Sweep.Name)
	isNew := errors.Is(err, store.ErrNoSweep)
	if err != nil && !isNew {
		return submitted, err
	}
	if submitted.Notices, err = readInputs(submission, isNew); err != nil {
		return submitted, err
	}
	err = st.Submit(ctx, submission.Sweep, func(tx *store.Tx, sweep store.Sweep) error {
		grown, err := sweep.Definition.Grow(submission.Sweep)
		if err != nil {
			return err
		}
		redefined := grown.RunCap != sweep.Definition.RunCap ||
			!reflect.DeepEqual(grown.Metric, sweep.Definition.Metric)
		sweep.Definition = grown
		tx.Redefine(sweep.ID, grown)
		if err := storeInputs(ctx, tx, sweep, submission.Sources()); err != nil {
			return err
		}
		freeze, err := addParents(ctx, tx, sweep, submission)
		if err != nil {
			return err
		}

		v := review{tx: tx, sweep: sweep, version: submission.Version, check: submission.Check}
		if err := v.addRuns(ctx, 0); err != nil { // of new seeds
			return err
		}
		if err := v.read(ctx, nil, true); err != nil {
			return err
		}
		if !sweep.Cancelled {
			if err := v.decide(ctx, func([]search.Trial) (Freeze, error) { return freeze, nil }); err != nil {
				return err
			}
		}
		if len(v.refusals) > 0 {
			return v.refusals[0]
		}
		submitted.ID, submitted.Runs, submitted.Changed = sweep.ID, v.runs, v.changed || redefined
		submitted.Notices = append(submitted.Notices, v.notices...)
		// Even if nothing was added: a search under way must see what the definition now allows.
		if submitted.Changed || sweep.Busy {
			tx.MarkChanged(sweep.ID)
		}
		return nil
	})
	return submitted, err
}

// readInputs freezes a configuration for each value of each parameter that is text, so that every
// file that a later trial could name has been checked and is among the sources. It also freezes a
// new sweep's first trials, so that the transaction is short, but only while their inputs are few
// enough to stay in memory until then.
func readInputs(submission Submission, isNew bool) (notices []string, err error) {
	sweep := submission.Sweep
	if notices, err = search.Skips(sweep, submission.Check); err != nil {
		return nil, err
	}
	trials := search.Decide(sweep, nil, submission.Check).Start
	if !isNew {
		trials = trials[:1]
	}
	required := append([]schema.Params{trials[0].Params}, search.Coverage(sweep, trials[0].Params, submission.Check)...)
	configurations := required
	for _, trial := range trials[1:] {
		configurations = append(configurations, trial.Params)
	}
	seen, bytes := map[schema.Hash]bool{}, 0
	for i, params := range configurations {
		if i >= len(required) && bytes > maxBlobBytes {
			break
		}
		frozen, err := submission.Freeze(params)
		if err != nil {
			return nil, err
		}
		notices = append(notices, frozen.Notices...)
		for hash, blob := range frozen.Blobs {
			if !seen[hash] {
				seen[hash] = true
				bytes += len(blob)
			}
		}
	}
	return notices, nil
}

func storeInputs(ctx context.Context, tx *store.Tx, sweep store.Sweep, sources map[string][]byte) error {
	changed, err := tx.AddSources(ctx, sweep.ID, sources)
	if err != nil {
		return err
	}
	if len(changed) > 0 {
		return fmt.Errorf("the sweep %q exists, "+
			"and these inputs have changed since it was submitted:\n  %s\n"+
			"restore them, change \"name\" to start a new sweep, or remove the old one with `slotwise delete`",
			sweep.Name, strings.Join(changed, "\n  "))
	}
	return nil
}

// addParents fixes the models that a sweep starts from, and returns a Freeze that also checks a
// configuration against its parent.
func addParents(ctx context.Context, tx *store.Tx, sweep store.Sweep, submission Submission) (_ Freeze, err error) {
	parents := map[string][]byte{}
	for _, value := range sweep.Definition.Parameter("parent").Values {
		reference, _ := value.(string)
		if reference != "" && !sweep.Definition.Parent(sweep.Definition.Tasks()[0], reference).File {
			if parents[reference], err = tx.AddParent(ctx, sweep.ID, reference); err != nil {
				return nil, submission.Sweep.Locate(submission.Sweep.Base(), fmt.Errorf("parent: %w", err))
			}
		}
	}
	return func(params schema.Params) (schema.Frozen, error) {
		frozen, err := submission.Freeze(params)
		if parent := parents[params.Parent]; err == nil && parent != nil {
			err = submission.Sweep.Locate(params, submission.CheckParent(params, parent))
		}
		return frozen, err
	}, nil
}
