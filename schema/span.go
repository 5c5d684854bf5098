package schema

import (
	"bytes"
	"encoding/gob"
	"time"
)

// Span asks one worker for many whole iterations of a run, with their evaluations. It stands for the
// jobs that would make them one by one, and nothing passes between those but in the worker's memory.
// The worker may end it after any iteration: that changes which job computes what, and never a bit.
//
// Its job's Work has the first iteration, which is 0 for Init, and the state to start from.
type Span struct {
	Last   int           `json:"last"`   // the iteration to end at, at the latest
	Length time.Duration `json:"length"` // after which it ends, unless Last is near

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
	Iteration int
	Model     string
	Metrics   map[string]float64

	// Of its evaluation, if it had one.
	Scores       *Scores
	ScoreMetrics map[string]float64
}

// Progress has some records of a span. Those sent while it goes on may be lost, since its result has them all.
type Progress struct {
	Job     int64
	Records []Record
}

// Encode returns the progress as it travels. With a thousand slots, JSON would take a quarter of the CPU.
func (p *Progress) Encode() ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(p)
	return data.Bytes(), err
}

// DecodeProgress reads what Encode wrote.
func DecodeProgress(data []byte) (*Progress, error) {
	var progress Progress
	return &progress, gob.NewDecoder(bytes.NewReader(data)).Decode(&progress)
}
