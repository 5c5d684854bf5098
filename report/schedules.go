package report

import (
	"context"
	"html/template"

	"slotwise/schema"
	"slotwise/store"
	"slotwise/task"
)

// comparison is a task's picture of what a policy did with one region.
type comparison struct {
	Region     string
	Caption    string
	Machine    string
	Iteration  int
	LowerBound int
	Figure     template.HTML // empty if the region is too large
}

// drawable reports whether the run's task has a picture.
func drawable(run *store.RunSummary) bool { return pictureOf(run) != nil }

func pictureOf(run *store.RunSummary) func(context.Context, task.Scene) (task.Picture, error) {
	name, _ := run.Params["task"].(string)
	t, err := task.Named(name)
	if err != nil { // it is another program's
		return nil
	}
	return t.Picture
}

// compare draws one region of an evaluation of a drawable run.
func compare(ctx context.Context, reader *store.Reader, run *store.RunSummary, scored *store.ScoredRegions, index int) (*comparison, error) {
	scene := task.Scene{Params: schema.DefaultParams(), Index: index}
	for name, value := range run.Params {
		scene.Params.Set(name, value)
	}
	var err error
	scene.Checkpoint, scene.Machine, scene.Corpus, err = reader.EvaluationInputs(ctx, scored.Evaluation)
	if err != nil {
		return nil, err
	}
	picture, err := pictureOf(run)(ctx, scene)
	return &comparison{
		Region: scored.Regions[index], Caption: picture.Caption, Machine: scored.Machine, Iteration: scored.Iteration,
		LowerBound: int(scored.LowerBounds[index]), Figure: template.HTML(picture.SVG),
	}, err
}
