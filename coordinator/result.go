package coordinator

import (
	"fmt"
	"time"

	"slotwise/coordinator/search"
	"slotwise/schema"
	"slotwise/store"
)

// receive applies one result.
func (c *commit) receive(a *arrival) {
	j := c.jobs[a.Job]
	if j == nil || (a.Lost || a.Error != "") && a.Failures != j.Failures {
		c.counts.Duplicates++
		return
	}
	if j.pool != nil && (j.Kind != schema.Train || a.Seconds < horizon.Seconds()) {
		j.pool.recent++
	}
	c.counts.ComputeSeconds += a.Seconds
	if j.run != nil {
		j.run.Seconds += a.Seconds
	}
	if a.Lost {
		c.redo(j)
	} else if a.TooLarge && j.run != nil {
		c.findRoom(j, &a.Result)
	} else if reason := a.fault(j); reason != "" {
		c.countFailure(j, &a.Result, reason)
	} else {
		c.succeed(j, a)
	}
}

func (c *commit) succeed(j *job, a *arrival) {
	c.counts.Results++
	c.end(j, store.Ending{Job: j.ID, Worker: a.Worker, Seconds: a.Seconds})
	from, to := j.shelves()
	r := j.run
	if r == nil {
		c.tx.CompleteEvaluation(&j.Job, a.Metrics, a.scores)
		c.thin[j.Run], c.spent = true, append(c.spent, to)
		return
	}
	if j.Kind == schema.Train {
		c.counts.Spans++
		c.follow(j.sweep, r, c.finishSpan(j, a))
		return
	}
	steps := r.apply(j.Step, &a.Result)
	switch {
	case j.Kind == schema.Evaluate:
		c.tx.AddEvaluation(&r.Run, j.Iteration, r.target(), a.Metrics, a.scores)
		c.thin[r.ID], c.spent = true, append(c.spent, to)
	case r.checkpoints(j.Step):
		c.iterations = append(c.iterations, store.Iteration{
			Sweep: r.Sweep, Run: r.ID, Number: r.Iteration, Model: r.Model, Metrics: a.Metrics,
		})
		c.keepLatest(r, a.checkpoint)
		c.spent = append(c.spent, from)
	case to != from:
		c.spent = append(c.spent, from)
	}
	c.follow(j.sweep, r, steps)
}

// redo makes up for a blob that NATS lost.
func (c *commit) redo(j *job) {
	c.counts.Replays++
	if j.Kind == schema.Evaluate { // only its scores can be lost
		c.requeue(j)
		return
	}
	c.config.Logger.Info("NATS lost a blob; replaying an iteration", "run", j.Run, "iteration", j.Iteration)
	c.dropJobs(j.run, func(other *job) bool { return other.Kind != schema.Evaluate })
	c.follow(j.sweep, j.run, j.run.replay())
}

// findRoom sends a job again that was too large for one worker, or fails its run if it is too large for all.
func (c *commit) findRoom(j *job, result *schema.Result) {
	for _, m := range c.members {
		if m.Slots > 0 && j.run.Spec.CheckMemory(m.Memory) == nil {
			c.delay(j, c.tick())
			return
		}
	}
	c.counts.Failures++
	c.end(j, store.Ending{Job: j.ID, Worker: result.Worker, Error: result.Error})
	c.fail(j.sweep, j.run, fmt.Sprintf("trial %d fits no worker: %s", j.run.Trial, result.Error))
}

// countFailure has a job tried again after a while or, once its attempts are spent, fails its run.
func (c *commit) countFailure(j *job, result *schema.Result, reason string) {
	c.counts.Failures++
	if !result.Certain && j.Failures+1 < c.config.Attempts {
		j.Failures++
		c.tx.CountFailure(&j.Job, reason)
		c.delay(j, c.config.Lease/15<<min(j.Failures-1, 8))
		return
	}
	c.end(j, store.Ending{Job: j.ID, Worker: result.Worker, Seconds: result.Seconds, Error: reason})
	if j.run == nil {
		c.config.Logger.Warn("an evaluation failed", "evaluation", j.Evaluation, "error", reason)
		c.tx.FailEvaluation(j.Evaluation, reason)
		return
	}
	c.fail(j.sweep, j.run,
		fmt.Sprintf("the %s job of iteration %d failed on attempt %d: %s", j.Kind, j.Iteration, j.Failures+1, reason))
}

func (c *commit) fail(sweep *sweep, r *run, reason string) {
	c.config.Logger.Warn("a run failed", "sweep", sweep.Name, "run", r.ID, "error", reason)
	r.Error, r.Round = reason, nil
	c.dropJobs(r, func(*job) bool { return true })
	c.follow(sweep, r, nil)
}

// follow records a change to a run, and makes jobs of its new steps.
func (c *commit) follow(sweep *sweep, r *run, steps []store.Step) {
	c.touched[r.ID] = r
	for _, step := range steps {
		c.nextID++
		j := &job{Job: store.Job{ID: c.nextID, Sweep: sweep.ID, Run: r.ID, Step: step}, sweep: sweep, run: r}
		j.waitsSince = time.Now()
		if step.Kind == schema.Train {
			j.waitsSince = j.waitsSince.Add(-c.headStart(r))
		}
		if step.Kind == schema.Train || step.Kind == schema.Evaluate {
			j.from = r.shelf
		}
		c.added = append(c.added, &j.Job)
		c.track(j)
		sweep.push(j)
	}
	if r.Active() {
		sweep.runs[r.ID] = r
		return
	}
	delete(sweep.runs, r.ID)
	if search.Adaptive(sweep.Definition) {
		sweep.rested = append(sweep.rested, r.Trial)
	}
}

func (c *commit) end(j *job, ending store.Ending) {
	c.forget(j)
	c.ended = append(c.ended, ending)
}

func (c *commit) dropJobs(r *run, unwanted func(*job) bool) {
	for _, j := range c.jobs {
		if j.run == r && unwanted(j) {
			c.forget(j)
			c.dropped = append(c.dropped, j.ID)
		}
	}
}
