package task

import (
	"context"
	"fmt"

	"slotwise/models/env"
	"slotwise/schema"
)

// Environment returns a configuration's episodes for a policy from outside, with any notices.
// They are of the items in a file, or for "builtin" of those that the configuration trains on.
func Environment(ctx context.Context, params schema.Params, file string) (*env.Environment, []string, error) {
	t, err := Named(params.Task)
	if err != nil {
		return nil, nil, err
	}
	if t.Environment == nil {
		return nil, nil, fmt.Errorf("the task %s has no environment to serve", t.Name)
	}
	if err := Check(params); err != nil {
		return nil, nil, err
	}
	params.Machine = t.MachineFor(params.Machine)
	j := &Job{Context: ctx, task: t, cache: &cache{}}
	j.Spec.Params = params
	var frozen schema.Frozen
	if IsBuiltin(file) {
		frozen, err = Freeze(params, "")
		j.Target = &schema.Target{Corpus: frozen.Spec.Inputs["train"], Machine: frozen.Spec.Inputs["machine"]}
	} else {
		params.Eval = file
		j.Target = new(schema.Target)
		*j.Target, frozen.Blobs, err = NewFreezer("").Target(params)
	}
	if err != nil {
		return nil, nil, err
	}
	j.fetch = func(_ context.Context, hash schema.Hash) ([]byte, error) { return frozen.Blobs[hash], nil }
	e, err := t.Environment(j)
	if err != nil {
		return nil, nil, err
	}
	return e, frozen.Notices, e.Features.Check(t.Network(params))
}
