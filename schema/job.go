package schema

import "time"

// Protocol changes whenever workers and a coordinator of different versions would
// misread each other's messages. Hello and Welcome must stay readable by all versions.
const Protocol = 2

// Shelf names a group of blobs in NATS that are deleted together.
type Shelf string

// Aside returns the shelf for what a span gives that only the coordinator reads. It is cleared sooner.
func (s Shelf) Aside() Shelf { return s + "-aside" }

// Job is the message that asks a worker for a piece of work.
type Job struct {
	ID       int64 `json:"id"`
	Failures int   `json:"failures,omitempty"` // of earlier attempts
	Work     Work  `json:"work"`
	Span     *Span `json:"span,omitempty"` // if Work is of the kind Train

	From Shelf `json:"from,omitempty"` // where Work's state, carry and parts are
	To   Shelf `json:"to"`             // where the output goes

	// Checkpoint says that the output's state ends an iteration, and so goes on to Postgres.
	Checkpoint bool `json:"checkpoint,omitempty"`
	// Backlog says that more jobs wait than the workers can take, so fetching one early starves nobody.
	Backlog bool `json:"backlog,omitempty"`
}

// Result is the message that answers a Job.
type Result struct {
	Job      int64   `json:"job"`
	Failures int     `json:"failures,omitempty"` // as in the job
	Worker   string  `json:"worker"`
	Seconds  float64 `json:"seconds"` // of compute

	Error    string `json:"error,omitempty"`
	Certain  bool   `json:"certain,omitempty"`   // another attempt would fail in the same way
	TooLarge bool   `json:"too_large,omitempty"` // for this worker's memory
	Lost     bool   `json:"lost,omitempty"`      // NATS has lost a blob, so the iteration must be replayed

	// The blobs of the Output, and the shelf they are on. Scores is in JSON.
	Shelf      Shelf `json:"shelf,omitempty"`
	State      Hash  `json:"state,omitempty"`
	Part       Hash  `json:"part,omitempty"`
	Carry      Hash  `json:"carry,omitempty"`
	Scores     Hash  `json:"scores,omitempty"`
	Checkpoint bool  `json:"checkpoint,omitempty"` // as in the job

	Model   string             `json:"model,omitempty"`
	Metrics map[string]float64 `json:"metrics,omitempty"`

	// A span gives its last checkpoint as State, and these blobs on the shelf aside. Records is an encoded Progress.
	Records       Hash `json:"records,omitempty"`
	Best          Hash `json:"best,omitempty"`
	BestIteration int  `json:"best_iteration,omitempty"`
	// Stuck says that a span met a failure or a very long iteration. What comes next is done in shards.
	Stuck bool `json:"stuck,omitempty"`
}

// Hello is what a worker tells the coordinator, on joining and from then on.
type Hello struct {
	Protocol int      `json:"protocol"`
	Numerics int      `json:"numerics"`
	ID       string   `json:"id"` // unique to the process
	Name     string   `json:"name"`
	Slots    int      `json:"slots"` // 0 on leaving
	Tools    []string `json:"tools,omitempty"`
	Memory   int64    `json:"memory,omitempty"` // in bytes; 0 if not known
	Jobs     []int64  `json:"jobs,omitempty"`   // those it holds
	// Suspect is the job to blame if the worker dies now: one that several workers have failed to finish.
	Suspect int64 `json:"suspect,omitempty"`
}

// Welcome answers a Hello.
type Welcome struct {
	Refusal string        `json:"refusal,omitempty"` // why the worker must leave
	Pool    string        `json:"pool"`              // the queue shared by workers with the same tools
	Lease   time.Duration `json:"lease"`             // a job is given to another after this long with no sign of life
	Drop    []int64       `json:"drop,omitempty"`    // those of its jobs that nobody waits for any more
	Cut     []int64       `json:"cut,omitempty"`     // those of its spans that should end after the iteration under way
}
