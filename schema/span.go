package schema

import "time"

// Span asks one worker for many whole iterations of a run, with their evaluations. It stands for the
// jobs that would make them one by one, and nothing passes between those but in the worker's memory.
// The worker may end it after any iteration: that changes which job computes what, and never a bit.
//
// Its job's Work has the first iteration, which is 0 for Init, and the state to start from.
type Span struct {
	Last   int           `json:"last"`   // the iteration to end at, at the latest
	Length time.Duration `json:"length"` // no iteration starts after this long

	Evaluate []int `json:"evaluate,omitempty"` // the iterations to evaluate, on Work.Target

	// The checkpoint to keep beside the last is the best by Metric, if its loss is below Beat.
	// The score at Provisional does not count, as a longer run would not have it.
	Metric      Objective `json:"metric"`
	Beat        float64   `json:"beat"`
	Provisional int       `json:"provisional,omitempty"`
}

const (
	// MaxSpanIteration is the longest iteration that a span takes on. Longer ones are done in shards.
	MaxSpanIteration = 30 * time.Second
	// MaxSpan is about the most work that is lost with a worker.
	MaxSpan = time.Minute
)

// Record is all that one iteration of a span gave, but for its checkpoint.
type Record struct {
	Iteration int                `json:"iteration"`
	Model     string             `json:"model"`
	Metrics   map[string]float64 `json:"metrics,omitempty"`

	// Of its evaluation, if it had one.
	Scores       *Scores            `json:"scores,omitempty"`
	ScoreMetrics map[string]float64 `json:"score_metrics,omitempty"`
}

// Progress has the latest records of a span that goes on. It may be lost, since the result repeats them.
type Progress struct {
	Job     int64    `json:"job"`
	Records []Record `json:"records"`
}
