package schema

// Params holds every parameter that a sweep can set. The tags are the one statement of
// each parameter's name, default, range and meaning: the sweep reader and `init` follow them.
// A field tagged `input` names a built-in or a file, relative to the sweep file.
type Params struct {
	Task       string `json:"task"       default:"block"   oneof:"block global hexagon distribute" doc:"The decision to learn."`
	Machine    string `json:"machine"    default:"dsp4"    input:"machine"       doc:"A built-in machine, or a machine file."`
	Train      string `json:"train"      default:"builtin" input:"corpus"        doc:"The built-in generators, or a regions file. Task hexagon also takes programs, such as src/*.c."`
	Eval       string `json:"eval"       default:"builtin" input:"corpus"        doc:"The regions that score and select models. For task hexagon, programs."`
	Test       string `json:"test"       default:""        input:"corpus"        doc:"Regions scored only for the winners."`
	Iterations int    `json:"iterations" default:"50"      min:"1" max:"1000000" doc:"How long to train."`
	EvalEvery  int    `json:"eval_every" default:"10"      min:"1" max:"1000000" doc:"Iterations between evaluations. The last one is always evaluated."`

	Parent string `json:"parent" default:"" doc:"A stored model to start from: a sweep's name for its best, or the first 8 or more digits of a model_sha256."`

	TrainMachines  string `json:"train_machines" default:""                       doc:"The machines to train on, with commas between them: built-in names, files, or random. Empty means machine alone."`
	BuiltinRegions int    `json:"builtin_regions" default:"400" min:"1" max:"100000" doc:"How many regions builtin stands for in train."`
	HeldOutRegions int    `json:"held_out_regions" default:"128" min:"1" max:"100000" doc:"How many regions builtin stands for in eval and test."`
	MaxOps         int    `json:"max_ops"        default:"256" min:"8" max:"4096" doc:"A longer training region is cut into pieces of at most this many ops."`
	Reward         string `json:"reward"         default:"heuristic" oneof:"heuristic optimal allocated" doc:"Cycles saved against critical-path, against the exact scheduler, or against critical-path after register allocation (use actions: wait)."`
	Shaping        bool   `json:"shaping"        default:"true"                                doc:"Whether PPO is charged for each cycle when the lower bound shows it lost, or only at the end."`
	Actions        string `json:"actions"        default:"earliest"      oneof:"wait no-wait earliest" doc:"Fill cycle by cycle, with or without a wait action, or place each op in its earliest free cycle."`
	Direction      string `json:"direction"      default:"top-down"  oneof:"top-down bottom-up" doc:"The end that scheduling starts from."`
	ExactEffort    int    `json:"exact_effort"   default:"10" min:"1" max:"100000" doc:"The exact scheduler's budget for a region, for imitation and the optimal reward, in units of work that take about a millisecond."`
	CompileEffort  int    `json:"compile_effort" default:"2" min:"0" max:"9" doc:"Task hexagon: the effort with which evaluations compile their programs."`

	Network           string `json:"network"            default:"split-gat" oneof:"gcn gat split-gat" doc:"The graph encoder."`
	Depth             int    `json:"depth"              default:"2"    min:"0"  max:"16"  doc:"The encoder's layers."`
	Width             int    `json:"width"              default:"32"   min:"16" max:"512" step:"16" doc:"The encoder's width, a multiple of 16."`
	Heads             int    `json:"heads"              default:"2"    min:"1"  max:"64"  doc:"Attention heads. Each takes a multiple of 8 of the width."`
	DecoderWidth      int    `json:"decoder_width"      default:"32"   min:"16" max:"512" step:"16" doc:"The width of actor and critic, a multiple of 16."`
	ResourceEmbedding bool   `json:"resource_embedding" default:"true"                    doc:"Whether actor and critic see which resources are held."`
	Encode            string `json:"encode"             default:"once" oneof:"once step"  doc:"Encode a region's graph once, or again at every step."`

	Algorithm    string  `json:"algorithm"     default:"ppo"   oneof:"ppo self-labelling imitation" doc:"How to learn."`
	WarmStart    int     `json:"warm_start"    default:"0"     min:"0" max:"1000000" doc:"Iterations of imitation before the algorithm takes over."`
	Batches      int     `json:"batches"       default:"1"     min:"1" max:"1000"    doc:"Batches of fresh episodes in an iteration."`
	Shards       int     `json:"shards"        default:"2"     min:"1" max:"1024"    doc:"Jobs that share a batch."`
	ShardSteps   int     `json:"shard_steps"   default:"8192"  min:"1" max:"1000000" doc:"A job plays whole regions until it has made this many decisions."`
	Samples      int     `json:"samples"       default:"8"     min:"1" max:"1024"    doc:"Episodes of each region, for PPO and self-labelling."`
	Epochs       int     `json:"epochs"        default:"2"     min:"1" max:"64"      doc:"Gradient steps on each batch."`
	LearningRate float64 `json:"learning_rate" default:"0.006" min:"1e-8" max:"1"    doc:"Adam's step size."`
	HalfLife     int     `json:"half_life"     default:"0"     min:"0" max:"1000000" doc:"Iterations until the step size and the entropy bonus have halved; they fall as 1/(1 + iteration/half_life). 0 keeps them constant."`
	Average      float64 `json:"average"       default:"0.97"   min:"0" max:"0.9999"  doc:"The decay, at each gradient step, of the moving average of the weights that is evaluated and exported."`
	MaxNorm      float64 `json:"max_norm"      default:"1"     min:"1e-6" max:"1e6"  doc:"A longer gradient is scaled down to this norm."`
	Clip         float64 `json:"clip"          default:"0.2"   min:"0.001" max:"10"  doc:"PPO's limit on the change in an action's probability ratio."`
	Discount     float64 `json:"discount"      default:"1"     min:"0" max:"1"       doc:"PPO's discount for each decision."`
	Lambda       float64 `json:"lambda"        default:"1"   min:"0" max:"1"       doc:"The decay of generalised advantage estimation."`
	EntropyBonus float64 `json:"entropy_bonus" default:"0.005"  min:"0" max:"10"      doc:"The weight of the policy's entropy in PPO's objective."`
	ValueWeight  float64 `json:"value_weight"  default:"0.05"   min:"0" max:"100"     doc:"The weight of the critic's error in PPO's loss."`
}

// Metrics gives the meaning of every metric that a run can log.
var Metrics = map[string]string{
	"speedup":            "The baseline's cycles over the policy's, each summed over the evaluated regions.",
	"cycles":             "The policy's cycles, summed over the evaluated regions.",
	"saving":             "With task global: the mean share of a function's expected cycles that the moves save.",
	"wins":               "The share of evaluated regions where the policy takes fewer cycles than the baseline.",
	"losses":             "The share of evaluated regions where the policy takes more cycles than the baseline.",
	"allocated_cycles":   "With reward allocated: the policy's cycles after register allocation, summed over the evaluated regions.",
	"allocated_speedup":  "With reward allocated: the speedup after register allocation.",
	"reward":             "The mean reward of the iteration's training episodes.",
	"episodes":           "The episodes played in the iteration.",
	"steps":              "The decisions made in the iteration.",
	"loss":               "The mean loss of a decision.",
	"entropy":            "The policy's mean entropy, in nats.",
	"gradient_norm":      "The mean norm of the gradient, before it is limited.",
	"kl":                 "PPO: the estimated KL divergence from the policy that played the episodes.",
	"clip_fraction":      "PPO: the share of decisions whose probability ratio is outside the clip range.",
	"explained_variance": "PPO: the share of the variance of the returns that the critic explains.",
	"accuracy":           "Imitation and self-labelling: the share of decisions where the greedy choice is a labelled one.",
}
