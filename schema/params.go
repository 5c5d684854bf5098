package schema

import (
	"cmp"
	"reflect"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Params is one configuration: the parameters that all tasks have, as fields, and its task's own,
// which Own returns. In JSON they form one flat object. ParamsOf explains the tags.
type Params struct {
	Task       string `json:"task" doc:"The decision to learn."`
	Machine    string `json:"machine" default:"dsp4" input:"machine" doc:"A built-in machine, or a machine file."`
	Train      string `json:"train" default:"builtin" input:"corpus" doc:"What to train on: builtin, or a file of the task's regions, loops, functions or programs."`
	Eval       string `json:"eval" default:"builtin" input:"corpus" doc:"The corpus that scores and selects models."`
	Test       string `json:"test" default:"" input:"corpus" doc:"A corpus that is scored only for the winners."`
	Iterations int    `json:"iterations" default:"50" min:"1" max:"1000000" doc:"How long to train."`
	EvalEvery  int    `json:"eval_every" default:"10" min:"1" max:"1000000" doc:"Iterations between evaluations. The last one is always evaluated."`

	Parent string `json:"parent" default:"" doc:"A model to start from: a model file, shipped, a sweep's name for its best, or the first 8 or more digits of a model_sha256."`

	BuiltinRegions int `json:"builtin_regions" default:"400" min:"1" max:"100000" needs:"train=builtin" doc:"How many regions builtin stands for in train."`
	HeldOutRegions int `json:"held_out_regions" default:"128" min:"1" max:"100000" needs:"eval=builtin|test=builtin" doc:"How many regions builtin stands for in eval and test."`

	Network           string `json:"network" default:"split-gat" oneof:"gcn gat split-gat" needs:"depth!=0" doc:"The graph encoder."`
	Depth             int    `json:"depth" default:"2" min:"0" max:"16" doc:"The encoder's layers."`
	Width             int    `json:"width" default:"32" min:"16" max:"512" step:"16" doc:"The encoder's width, a multiple of 16."`
	Heads             int    `json:"heads" default:"2" min:"1" max:"64" needs:"network!=gcn depth!=0" doc:"Attention heads. Each takes a multiple of 8 of the width."`
	DecoderWidth      int    `json:"decoder_width" default:"32" min:"16" max:"512" step:"16" doc:"The width of actor and critic, a multiple of 16."`
	ResourceEmbedding bool   `json:"resource_embedding" default:"true" doc:"Whether actor and critic see which resources are held."`
	Encode            string `json:"encode" default:"once" oneof:"once step" doc:"Encode a region's graph once, or again at every step."`

	Algorithm    string  `json:"algorithm" default:"ppo" oneof:"ppo self-labelling imitation" doc:"How to learn."`
	WarmStart    int     `json:"warm_start" default:"0" min:"0" max:"1000000" needs:"algorithm!=imitation|half_life!=0" doc:"Iterations of imitation before the algorithm takes over."`
	Batches      int     `json:"batches" default:"1" min:"1" max:"1000" doc:"Batches of fresh episodes in an iteration."`
	Shards       int     `json:"shards" default:"2" min:"1" max:"1024" doc:"Jobs that share a batch."`
	ShardSteps   int     `json:"shard_steps" default:"8192" min:"1" max:"1000000" doc:"A job plays whole regions until it has made this many decisions."`
	Samples      int     `json:"samples" default:"8" min:"1" max:"1024" needs:"algorithm!=imitation" doc:"Episodes of each region, for PPO and self-labelling."`
	Epochs       int     `json:"epochs" default:"2" min:"1" max:"64" doc:"Gradient steps on each batch."`
	LearningRate float64 `json:"learning_rate" default:"0.006" min:"1e-8" max:"1" doc:"Adam's step size."`
	HalfLife     int     `json:"half_life" default:"0" min:"0" max:"1000000" doc:"Iterations until the step size and the entropy bonus have halved; they fall as 1/(1 + iteration/half_life). 0 keeps them constant."`
	Average      float64 `json:"average" default:"0.97" min:"0" max:"0.9999" doc:"The decay, at each gradient step, of the moving average of the weights that is evaluated and exported."`
	MaxNorm      float64 `json:"max_norm" default:"1" min:"1e-6" max:"1e6" doc:"A longer gradient is scaled down to this norm."`
	Shaping      bool    `json:"shaping" default:"true" needs:"algorithm=ppo" doc:"Whether PPO is charged for each cycle when the lower bound shows it lost, or only at the end."`
	Clip         float64 `json:"clip" default:"0.2" min:"0.001" max:"10" needs:"algorithm=ppo" doc:"PPO's limit on the change in an action's probability ratio."`
	Discount     float64 `json:"discount" default:"1" min:"0" max:"1" needs:"algorithm=ppo" doc:"PPO's discount for each decision."`
	Lambda       float64 `json:"lambda" default:"1" min:"0" max:"1" needs:"algorithm=ppo" doc:"The decay of generalised advantage estimation."`
	EntropyBonus float64 `json:"entropy_bonus" default:"0.005" min:"0" max:"10" needs:"algorithm=ppo" doc:"The weight of the policy's entropy in PPO's objective."`
	ValueWeight  float64 `json:"value_weight" default:"0.05" min:"0" max:"100" needs:"algorithm=ppo" doc:"The weight of the critic's error in PPO's loss."`

	own ownParams // the task's
}

// DefaultParams returns the default task's configuration with every parameter at its default.
func DefaultParams() Params { return TaskNamed(defaultTask).DefaultParams() }

// Get returns the named parameter as a string, bool or float64, or nil if no task has it.
func (p *Params) Get(name string) any {
	common := commonParam(name)
	if common == nil {
		if value, ok := p.own.get(name); ok {
			return value
		}
		if info := cmp.Or(TaskNamed(p.Task).Param(name), Param(name)); info != nil {
			return info.Default
		}
		return nil
	}
	field := reflect.ValueOf(p).Elem().Field(common.field)
	if field.CanInt() {
		return float64(field.Int())
	}
	return field.Interface()
}

// Set sets the named parameter, to a value that converts to its type.
func (p *Params) Set(name string, value any) {
	if common := commonParam(name); common != nil {
		field := reflect.ValueOf(p).Elem().Field(common.field)
		field.Set(reflect.ValueOf(value).Convert(field.Type()))
		return
	}
	p.own = p.own.with(name, value)
}

// Own returns a task's own parameters, in the struct that declares them.
func Own[P any](p Params) P {
	var own P
	fields := reflect.ValueOf(&own).Elem()
	for _, info := range paramsOf(fields.Type()) {
		value, given := p.own.get(info.Name)
		if !given { // the parameter is newer than the configuration
			value = info.Default
		}
		field := fields.Field(info.field)
		field.Set(reflect.ValueOf(value).Convert(field.Type()))
	}
	return own
}

// Uses reports whether a parameter has any effect, given the task and the other parameters.
func (p *Params) Uses(name string) bool {
	task := TaskNamed(p.Task)
	info := task.Param(name)
	if info == nil {
		return !task.registered
	}
	return info.Needs.Holds(p)
}

// flatParams is Params as JSON has it.
type flatParams struct {
	Common commonParams   `json:",inline"`
	Own    map[string]any `json:",inline"`
}

type commonParams Params

// MarshalJSON writes one flat object.
func (p Params) MarshalJSON() ([]byte, error) {
	flat := flatParams{commonParams(p), p.own.all()}
	return json.Marshal(flat, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// UnmarshalJSON reads what MarshalJSON writes. A common parameter that is absent takes its default.
func (p *Params) UnmarshalJSON(text []byte) error {
	flat := flatParams{Common: commonParams(commonDefaults())}
	flat.Common.Task = defaultTask
	if err := json.Unmarshal(text, &flat); err != nil {
		return err
	}
	*p = Params(flat.Common)
	for name, value := range flat.Own {
		p.own = p.own.with(name, value)
	}
	return nil
}
