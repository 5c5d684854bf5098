package coordinator

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"slotwise/schema"
	"slotwise/store"
)

// job is a job that awaits its result. It is in its sweep's backlog, or delayed, or sent to a pool.
type job struct {
	store.Job
	sweep *sweep
	run   *run // nil for a requested evaluation

	pool       *pool        // where it was sent, if it was
	unseen     int          // the censuses in a row that have not found it in NATS
	passedBy   int          // the censuses that found it with no worker, though one had a free slot
	waitsSince time.Time    // when it was made, less any head start
	notBefore  time.Time    // after a failure
	silenced   []string     // the workers that fell silent with it as their suspect
	vacated    bool         // its result has come, so it takes no room in its pool
	recorded   int          // how many of a span's iterations are stored
	from       schema.Shelf // where a span left the checkpoint that it starts from, if one did
	gone       bool         // it has ended, though a backlog may still list it
}

// tools returns what a worker must have to do the job.
func (j *job) tools() string {
	switch {
	case j.run == nil:
		return j.Work.Spec.Tools
	case j.Kind == schema.Evaluate:
		return j.run.Spec.Tools
	}
	return ""
}

// shelves returns where the job finds its inputs and leaves its output. A batch's shelf
// holds the state that it starts from, and all that passes between its jobs.
func (j *job) shelves() (from, to schema.Shelf) {
	of := func(iteration, batch int) schema.Shelf {
		return schema.Shelf(fmt.Sprintf("%d-%d-%d", j.Run, iteration, batch))
	}
	if j.Kind == schema.Evaluate {
		return cmp.Or(j.from, of(j.Iteration+1, 0)), schema.Shelf(fmt.Sprint(j.ID))
	}
	if j.Kind == schema.Train {
		return cmp.Or(j.from, of(j.Iteration, 0)), schema.Shelf(fmt.Sprint(j.ID))
	}
	from = of(j.Iteration, j.run.batch(j.Round))
	switch {
	case j.run.checkpoints(j.Step):
		return from, of(j.Iteration+1, 0)
	case j.Kind == schema.Update:
		return from, of(j.Iteration, j.run.batch(j.Round+1))
	}
	return from, from
}

func (s *session) message(j *job) *schema.Job {
	message := &schema.Job{ID: j.ID, Failures: j.Failures, Backlog: j.pool.sent > 2*j.pool.slots}
	message.From, message.To = j.shelves()
	if j.run == nil {
		message.Work = *j.Work
	} else {
		message.Work, message.Checkpoint = j.run.work(j.Step), j.run.checkpoints(j.Step)
	}
	if j.Kind == schema.Train {
		message.Span = j.run.span(s.spanLength(), s.config.KeepEvery)
		message.Backlog = false // one that is fetched early would wait while other slots are free
	}
	return message
}

// backlog holds a sweep's jobs that wait to be sent.
type backlog struct {
	lanes    map[lane][]*job // each with the longest waiting first
	sent     int             // how many of the sweep's jobs are in NATS
	lastTurn uint64
}

// A lane is for the jobs that need the same tools and are equally urgent.
type lane struct {
	tools string
	fresh bool // they begin an iteration. The others go first, as they free blobs and checkpoints.
}

func (b *backlog) push(j *job) {
	if b.lanes == nil {
		b.lanes = map[lane][]*job{}
	}
	fresh := j.Kind == schema.Init || j.Kind == schema.Train || j.Kind == schema.Rollout && j.Round == 0
	key := lane{j.tools(), fresh}
	jobs := b.lanes[key]
	place := sort.Search(len(jobs), func(i int) bool { return jobs[i].waitsSince.After(j.waitsSince) })
	b.lanes[key] = slices.Insert(jobs, place, j)
}

// waiting returns how many jobs wait that any worker could do.
func (b *backlog) waiting() int { return len(b.lanes[lane{}]) + len(b.lanes[lane{fresh: true}]) }

// next returns the lane from which a worker with these tools should be served.
func (b *backlog) next(tools []string) (lane, bool) {
	for _, tool := range tools {
		if b.holds(lane{tools: tool}) {
			return lane{tools: tool}, true
		}
	}
	if b.holds(lane{}) {
		return lane{}, true
	}
	return lane{fresh: true}, b.holds(lane{fresh: true})
}

func (b *backlog) holds(key lane) bool {
	for len(b.lanes[key]) > 0 && b.lanes[key][0].gone {
		b.pop(key)
	}
	return len(b.lanes[key]) > 0
}

func (b *backlog) pop(key lane) *job {
	jobs := b.lanes[key]
	first := jobs[0]
	jobs[0], b.lanes[key] = nil, jobs[1:]
	return first
}

// pick takes the next job for a worker with these tools, or returns nil. It serves the sweep that
// has the fewest jobs out, so sweeps get equal shares of the slots however long their jobs are.
// Among equals, they take turns.
func pick(sweeps []*sweep, tools []string, turn uint64) *job {
	var chosen *sweep
	var from lane
	for _, s := range sweeps {
		if chosen != nil && cmp.Or(cmp.Compare(s.sent, chosen.sent), cmp.Compare(s.lastTurn, chosen.lastTurn)) >= 0 {
			continue
		}
		if key, ok := s.next(tools); ok {
			chosen, from = s, key
		}
	}
	if chosen == nil {
		return nil
	}
	chosen.lastTurn = turn
	return chosen.pop(from)
}
