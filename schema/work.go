// Package schema defines what slotwise stores or sends: a sweep, a run's
// parameters, the messages of jobs, and the database's tables and views.
package schema

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
)

// Hash names a blob by its content: the SHA-256 of its bytes, in lower-case hex.
type Hash string

// HashOf returns the name of a blob.
func HashOf(blob []byte) Hash {
	sum := sha256.Sum256(blob)
	return Hash(hex.EncodeToString(sum[:]))
}

// Fetch returns a blob's bytes, which the caller must not change.
type Fetch func(context.Context, Hash) ([]byte, error)

// Kind says what a job does.
type Kind string

// The kinds of job.
const (
	Init     Kind = "init"     // makes the checkpoint of iteration 0, from the seed or from a parent's
	Rollout  Kind = "rollout"  // one shard: plays episodes and takes their gradient
	Gradient Kind = "gradient" // one shard: takes another gradient from the last rollout's episodes
	Update   Kind = "update"   // reduces a round's shards, in order, to the next state
	Evaluate Kind = "evaluate" // schedules a corpus
	Train    Kind = "train"    // a Span of all the others
)

// Round is one step of an iteration: Shards jobs of one Kind, then one Update.
// The state that the last round's update gives is the iteration's checkpoint.
type Round struct {
	Kind   Kind `json:"kind"`
	Shards int  `json:"shards"`
}

// Spec is a configuration as frozen at submission. With a seed it determines a run's weights.
// Params.Iterations is zero here: the target is no part of a run's identity.
type Spec struct {
	Params   Params          `json:"params"`
	Inputs   map[string]Hash `json:"inputs"` // by role: "machine", "train", "eval", "test", "parent" and the task's own
	Rounds   []Round         `json:"rounds"`
	Numerics int             `json:"numerics"`
	Tools    string          `json:"tools,omitempty"`  // what a worker must have to evaluate it, such as "llvm-22.1.0"
	Memory   int64           `json:"memory,omitempty"` // the bytes that a shard needs, about; 0 if not known
}

// Shards returns how many shard jobs an iteration has.
func (s *Spec) Shards() (shards int) {
	for _, round := range s.Rounds {
		shards += round.Shards
	}
	return shards
}

// Work is everything a job's output depends on.
type Work struct {
	Kind      Kind  `json:"kind"`
	Spec      Spec  `json:"spec"`
	Seed      int64 `json:"seed"`
	Iteration int   `json:"iteration"` // the one being made, from 1, or the one evaluated
	Round     int   `json:"round"`
	Shard     int   `json:"shard"`

	State  Hash    `json:"state,omitempty"`  // the last update's state; for Init, a parent's checkpoint, if any
	Carry  Hash    `json:"carry,omitempty"`  // Gradient: what this shard's last Rollout kept
	Parts  []Hash  `json:"parts,omitempty"`  // Update: the round's parts, by shard
	Target *Target `json:"target,omitempty"` // Evaluate
}

// Target says what an evaluation schedules, and how.
type Target struct {
	Split     string `json:"split"` // "eval", "test", or a user's own label
	Corpus    Hash   `json:"corpus"`
	Machine   Hash   `json:"machine"`
	Scheduler string `json:"scheduler"` // "policy" uses Work.State
	Samples   int    `json:"samples"`   // 0 is one greedy pass
}

// Output is what a job gives. Each kind fills only its own fields.
type Output struct {
	State   []byte             // Init, Update
	Model   string             // Init, Update: the hash of the weights alone
	Part    []byte             // Rollout, Gradient
	Carry   []byte             // Rollout, where Gradient rounds follow
	Metrics map[string]float64 // the iteration's last Update, and Evaluate
	Scores  *Scores            // Evaluate
}

// Scores holds an evaluation's results, one element a region, in the corpus's order.
type Scores struct {
	Regions         []string  `json:"regions"`
	Cycles          []float64 `json:"cycles"`
	HeuristicCycles []float64 `json:"heuristic_cycles"`
	LowerBounds     []float64 `json:"lower_bounds"`
	Baseline        string    `json:"baseline"` // what HeuristicCycles are of

	// Functions says where each region came from, if some share a function and so are not independent.
	Functions []string `json:"-"`
}

// Add appends a region's results. Its lower bound is 0 if none is known.
func (s *Scores) Add(region string, cycles, heuristicCycles, lowerBound float64) {
	s.Regions = append(s.Regions, region)
	s.Cycles = append(s.Cycles, cycles)
	s.HeuristicCycles = append(s.HeuristicCycles, heuristicCycles)
	s.LowerBounds = append(s.LowerBounds, lowerBound)
}

// Frozen is a Spec with the content of its inputs, ready to be stored.
type Frozen struct {
	Spec    Spec
	Blobs   map[Hash][]byte
	Notices []string // for the user, such as regions dropped from training

	LargestItem int // the ops of the largest item to train on
}
