package coordinator

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"slotwise/coordinator/search"
	"slotwise/queue"
	"slotwise/store"
)

// sweep is a sweep that has work left.
type sweep struct {
	store.Sweep
	backlog

	runs    map[int64]*run // the active ones
	jobs    int
	drained bool // none of its other runs is ready
	ready   int  // about how many are

	held   bool                     // by a command, so nothing of it may change
	putOff map[int64]*queue.Receipt // the results that came meanwhile, by job

	mostRuns     int // that may be active, until
	crowdedUntil time.Time

	trials []search.Trial // as of the last review, if more reviews can follow
	stale  bool           // it needs a review of all its trials
	rested []int          // the trials in which a run has reached its budget or failed since the last review
}

// maxCounted is where the count of a sweep's ready runs stops. So many outnumber the slots.
const maxCounted = 1 << 14

// refresh brings the session in line with what commands have done to the sweeps that have work.
func (c *commit) refresh(ctx context.Context, busy map[store.SweepID]store.Attention) error {
	former := map[int64]*job{}
	known := map[store.SweepID]bool{}
	c.sweeps = slices.DeleteFunc(c.sweeps, func(s *sweep) bool {
		attention, exists := busy[s.ID]
		known[s.ID] = true
		if s.held = attention == store.Held; !s.held {
			c.takeUp(s)
		}
		if exists && attention != store.Changed {
			return false
		}
		for _, j := range c.jobs {
			if j.sweep == s {
				former[j.ID] = new(*j)
				c.forget(j)
			}
		}
		return true
	})
	for _, id := range slices.Sorted(maps.Keys(busy)) {
		if busy[id] == store.Held {
			c.awaitsCommand = true
			continue
		}
		if !known[id] {
			c.makeRoom()
		} else if busy[id] == store.Untouched {
			continue
		}
		if err := c.load(ctx, id, former); err != nil {
			return err
		}
	}
	return nil
}

// takeUp asks NATS again for the results that were put off while a command held a sweep.
func (c *commit) takeUp(s *sweep) {
	for id, receipt := range s.putOff {
		c.collecting.Delete(id)
		_ = receipt.Repeat() // or else it comes when its lease runs out
	}
	clear(s.putOff)
}

func (s *session) newRun(sweep *sweep, stored store.Run) *run {
	return &run{Run: stored, sweep: sweep.Definition, wantsSpan: s.wantsSpan}
}

// load reads a sweep, with its active runs and its jobs. former has what the session knew of those jobs.
func (c *commit) load(ctx context.Context, id store.SweepID, former map[int64]*job) error {
	stored, err := c.tx.Sweep(ctx, id)
	if err != nil {
		return err
	}
	c.tx.MarkRead(id)
	outdated, err := c.tx.PauseOutdated(ctx, id, c.config.Numerics)
	if err != nil {
		return err
	}
	if outdated > 0 {
		c.config.Logger.Warn("paused runs that began under another numerics version; "+
			"`slotwise resume` says how to go on", "sweep", stored.Name, "runs", outdated)
	}
	s := &sweep{Sweep: stored, runs: map[int64]*run{}, putOff: map[int64]*queue.Receipt{}, stale: true}
	c.sweeps = append(c.sweeps, s)

	runs, err := c.tx.ActiveRuns(ctx, id)
	if err != nil {
		return err
	}
	for _, stored := range runs {
		s.runs[stored.ID] = c.newRun(s, stored)
	}
	jobs, err := c.tx.Jobs(ctx, id)
	for _, stored := range jobs {
		j := &job{Job: stored, sweep: s}
		if stored.Work == nil {
			j.run = s.runs[stored.Run]
		} else {
			j.Work.Spec.Numerics = c.config.Numerics // it trains nothing, so any version may score a model
		}
		c.track(j)
		was := cmp.Or(former[j.ID], &job{})
		j.from, j.recorded = was.from, was.recorded
		if was.pool == nil {
			s.push(j)
		} else if j.sendTo(was.pool); was.vacated {
			j.vacate()
		}
	}
	return err
}

// reviewAll lets each search that has news decide what follows.
func (c *commit) reviewAll(ctx context.Context) error {
	for _, s := range c.sweeps {
		if s.held || c.freezers[s.ID].busy() || !s.stale && len(s.rested) == 0 {
			continue
		}
		if s.ID == store.Heuristics || s.Cancelled {
			s.stale = false
		} else if err := c.review(ctx, s); err != nil {
			return err
		}
		c.write()
		ready, err := c.tx.CountReady(ctx, s.ID, maxCounted)
		if err != nil {
			return err
		}
		s.rested, s.ready, s.drained = nil, ready, ready == 0
		c.measureDemand()
	}
	return nil
}

func (c *commit) review(ctx context.Context, s *sweep) error {
	c.write()
	v := review{
		tx: c.tx, sweep: s.Sweep, trials: s.trials,
		version: c.config.Version, numerics: c.config.Numerics, check: c.config.Check,
	}
	if err := v.read(ctx, s.rested, s.stale); err != nil {
		return err
	}
	prepare := func(trials []search.Trial) (Freeze, error) { return c.prepare(ctx, s, len(v.trials), trials) }
	if err := v.decide(ctx, prepare); err != nil {
		return err
	}
	s.stale = v.postponed
	for _, refusal := range v.refusals {
		c.config.Logger.Warn("a trial cannot start", "sweep", s.Name, "error", refusal)
	}
	if search.Adaptive(s.Definition) {
		s.trials = v.trials
	}
	for _, id := range slices.Sorted(maps.Keys(s.runs)) {
		r := s.runs[id]
		if trial := &v.trials[r.Trial]; r.Budget < trial.Budget || r.Iterations < trial.Iterations {
			r.Budget, r.Iterations = max(r.Budget, trial.Budget), max(r.Iterations, trial.Iterations)
			c.follow(s, r, r.advance())
		}
	}
	return nil
}

// admit gives jobs to more runs while the workers have room, and to every sweep that has less than
// its share. Runs beyond that stay pending, so memory and NATS grow with the workers, not with the runs.
func (c *commit) admit(ctx context.Context) error {
	window, room, hungry := 0, 0, 0
	for _, pool := range c.pools {
		window += pool.window()
		// Spans can all end at once, and the next ones must not wait for their checkpoints to be stored.
		room += max(0, pool.window()-pool.sent) + min(pool.spans, pool.slots)
	}
	for _, s := range c.sweeps {
		room -= s.waiting()
		if !s.drained && !s.held {
			hungry++
		}
	}
	for _, s := range c.sweeps {
		if s.drained || s.held || window == 0 {
			continue
		}
		n := (max(room, 0) + hungry - 1) / hungry
		if s.waiting() == 0 && s.sent < max(1, window/len(c.sweeps)) {
			n = max(n, 1)
		}
		if time.Now().Before(s.crowdedUntil) {
			n = min(n, s.mostRuns-len(s.runs))
		}
		// Evaluations that wait for a tool take no room, and must not draw in every run.
		if n = min(n, 4*window-len(s.runs)); n <= 0 {
			continue
		}
		c.write()
		var ready []store.Run
		if err := c.meanwhile(ctx, func() (err error) {
			ready, err = c.tx.ReadyRuns(ctx, s.ID, n)
			return err
		}); err != nil {
			return err
		}
		if s.drained = len(ready) < n; s.drained {
			s.ready = 0
		} else if s.ready < maxCounted {
			s.ready = max(s.ready-len(ready), 0)
		}
		for _, stored := range ready {
			if r := c.newRun(s, stored); len(r.Spec.Rounds) > 0 {
				c.follow(s, r, r.resume())
			} else {
				c.fail(s, r, "its parameters were refused when the search suggested them")
				c.urgent = true
			}
		}
	}
	return nil
}

// conclude scores the winners of each sweep that has nothing else to do, and then lets it go.
func (c *commit) conclude(ctx context.Context) (err error) {
	c.sweeps = slices.DeleteFunc(c.sweeps, func(s *sweep) bool {
		if err != nil || s.held || s.stale || s.jobs > 0 || !s.drained || len(s.rested) > 0 {
			return false
		}
		c.write()
		c.writeCheckpoints()
		c.urgent = true
		testing := false
		if !s.Cancelled {
			testing, err = c.tx.RequestTests(ctx, s.ID)
		}
		if testing {
			c.tx.MarkChanged(s.ID)
			return false
		}
		c.tx.MarkIdle(s.ID)
		delete(c.freezers, s.ID)
		return true
	})
	return err
}
