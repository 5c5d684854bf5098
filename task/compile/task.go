// Package compile holds the tasks that learn from real programs, and are scored by compiling others.
package compile

import (
	"fmt"
	"math/rand/v2"
	"sort"

	"slotwise/llvm/backend"
	"slotwise/llvm/codegen"
	"slotwise/models"
	"slotwise/models/learn"
	"slotwise/schema"
	"slotwise/task"
)

// Params are the task's own parameters.
type Params struct {
	TrainCPUs    string `json:"train_cpus" default:"" list:"true" defines:"episodes" doc:"The CPUs to train for, with commas between them. Empty means machine alone."`
	ClangFlags   string `json:"clang_flags" default:"" defines:"scores" doc:"Flags for clang, such as -I and -D, after -O2 -ffreestanding. Paths are from the sweep file's folder."`
	SearchEffort int    `json:"search_effort" default:"0" min:"0" max:"9" defines:"scores" doc:"The effort with which evaluations compile their programs."`
}

// No model is shipped, since none yet beats the search that it displaces.
var loader = task.Loader{Purpose: "order machine instructions", Describe: backend.Describe}

// LoadPolicy reads a model file or a checkpoint as codegen.Options.Policy.
func LoadPolicy(file []byte) (*models.Model, error) { return loader.Load(file) }

// Task is "compile": the first order of each trace and loop of a program, from which the compiler's search starts.
var Task = &task.Task{
	TaskInfo: schema.TaskInfo{
		Name: "compile", Summary: "to order the instructions of real programs for a CPU",
		Params:  schema.ParamsOf[Params](),
		Ignores: []string{"resource_embedding", "encode", "builtin_regions", "held_out_regions"},
		Machine: "cortex-a55",
		Item:    "function", Baseline: "no model",
		Usage: "compile --model MODEL --target=TRIPLE -mcpu=CPU FILE.c",
	},
	Inputs:   inputs{},
	Describe: func(_ schema.Params, network *models.Config) { backend.Describe(network) },
	Episodes: episodes,
	Evaluate: evaluate,
}

// lesson is one region to train on.
type lesson struct {
	program *backend.Program
	region  int
	upTo    float64 // the sum of the odds of this lesson and all before it
}

// leastShare is the odds of drawing a region that takes next to none of its function's time.
const leastShare = 0.05

func episodes(j *task.Job) (learn.Source, error) {
	heldOut := map[string]bool{}
	for _, role := range []string{"eval", "test"} {
		if hash := j.Spec.Inputs[role]; hash != "" {
			programs, err := task.Load(j, hash, readFrozen)
			if err != nil {
				return nil, err
			}
			programs.addStructures(heldOut)
		}
	}
	train, err := task.Load(j, j.Spec.Inputs["train"], readFrozen)
	if err != nil {
		return nil, err
	}
	lessons, _ := train.lessons(heldOut)
	return func(seed uint64) (models.Episode, error) {
		random := rand.New(rand.NewPCG(seed, 0))
		draw := random.Float64() * lessons[len(lessons)-1].upTo
		drawn := lessons[sort.Search(len(lessons)-1, func(i int) bool { return lessons[i].upTo > draw })]
		return drawn.program.Episode(drawn.region, random), nil
	}, nil
}

// perMille is what llc's own code for a function counts as, so that one deep nest of loops does not outweigh the rest.
const perMille = 1000

// evaluate gives a row for each function, against the same search with no model.
func evaluate(j *task.Job, checkpoint []byte) (*schema.Scores, error) {
	programs, err := task.Load(j, j.Target.Corpus, readFrozen)
	if err != nil {
		return nil, err
	}
	options := codegen.Options{Effort: schema.Own[Params](j.Spec.Params).SearchEffort}
	unaided := options
	if options.Policy, err = LoadPolicy(checkpoint); err != nil {
		return nil, err
	}

	var scores schema.Scores
	for _, p := range programs {
		key := fmt.Sprint("unaided:", j.Target.Corpus, options.Effort, ":", p.Name)
		baseline, err := task.Cached(j, key, func() ([]codegen.Outcome, int, error) {
			outcomes, err := p.program.Improve(j.Context, unaided)
			return outcomes, 256 * len(outcomes), err
		})
		if err != nil {
			return nil, err
		}
		outcomes, err := p.program.Improve(j.Context, options)
		if err != nil {
			return nil, err
		}
		for i, f := range outcomes {
			if f.Before > 0 {
				scores.Add(p.Name+":"+f.Name, perMille*f.After/f.Before, perMille*baseline[i].After/f.Before, 0)
			}
		}
	}
	return &scores, nil
}
