package coordinator

import (
	"context"
	"fmt"
	"slices"
	"time"

	"slotwise/queue"
	"slotwise/schema"
)

// A job that kills its worker looks like one whose worker was pre-empted without warning.
// It fails only when this many different workers have fallen silent with it as their suspect.
const maxSilenced = 10

// A job that free workers have passed by for this many censuses, six leases, is stranded in NATS.
// That leaves time for the redeliveries that make it a suspect, which sending it anew would forget.
const maxPassedBy = 30

// recover loads the work in Postgres, and notes which jobs are still in NATS. No worker has been
// greeted yet, so nothing is sent meanwhile.
func (s *session) recover(ctx context.Context) error {
	if err := s.prune(ctx); err != nil {
		return err
	}
	census, err := s.queue.Census(ctx, nil)
	if err != nil {
		return err
	}
	for _, sweep := range s.sweeps {
		lanes := sweep.lanes
		sweep.lanes = nil
		for _, jobs := range lanes {
			for _, j := range jobs {
				if pool, queued := census.Queued[j.ID]; queued || census.Answered[j.ID] {
					j.sendTo(s.pool(pool))
				} else {
					sweep.push(j)
				}
			}
		}
	}
	return nil
}

// upkeep repairs what NATS has lost, and clears away what nobody needs.
func (s *session) upkeep(ctx context.Context) error {
	if err := s.advance(ctx, nil); err != nil {
		return err
	}
	for len(s.greetings) > 0 { // a worker is not to blame if this loop was slow
		if err := s.greet(ctx, <-s.greetings); err != nil {
			return err
		}
	}
	for _, m := range s.members {
		if m.Slots > 0 && time.Since(m.seen) > s.config.Lease {
			s.open.expire(m)
		}
	}
	s.relieve(ctx)
	if err := s.prune(ctx); err != nil { // which also commits, so that only what is durable counts below
		return err
	}
	var open []string
	for _, pool := range s.pools {
		if pool.open {
			open = append(open, pool.name)
		}
	}
	census, err := s.queue.Census(ctx, open)
	if err != nil {
		return err
	}
	if err := s.reconcile(ctx, census); err != nil {
		return err
	}
	return s.clearShelves(ctx)
}

// expire gives up on a silent worker. NATS hands its jobs to others.
func (c *commit) expire(m *member) {
	c.config.Logger.Warn("a worker has fallen silent", "worker", m.Name)
	m.pool.slots -= m.Slots
	m.Slots, m.saved = 0, false
	j := c.jobs[m.Suspect]
	if j == nil || j.sweep.held || slices.Contains(j.silenced, m.ID) {
		return
	}
	if j.silenced = append(j.silenced, m.ID); len(j.silenced) == maxSilenced {
		c.countFailure(j, &schema.Result{Worker: m.Name, Certain: true},
			fmt.Sprintf("%d workers died or fell silent while they computed it; it may need more memory than they have",
				maxSilenced))
	}
}

// prune takes in any commands, deletes old records, and commits.
func (s *session) prune(ctx context.Context) error {
	if err := s.advance(ctx, nil); err != nil {
		return err
	}
	s.open.tx.Prune(s.config.KeepJobs)
	return s.settle(ctx)
}

// reconcile sends again the jobs that NATS has lost or stranded, or that wait for workers who
// have all gone, and withdraws those that nobody waits for.
func (s *session) reconcile(ctx context.Context, census queue.Census) error {
	staffed := false
	for _, pool := range s.pools {
		staffed = staffed || pool.slots > 0
	}
	for id, pool := range census.Queued {
		if s.jobs[id] == nil {
			if err := s.queue.Withdraw(ctx, pool, id); err != nil {
				return err
			}
		}
	}
	s.countPassedBy()
	for _, j := range s.jobs {
		if j.pool == nil {
			continue
		}
		_, queued := census.Queued[j.ID]
		if j.unseen++; census.Answered[j.ID] || queued && (j.pool.slots > 0 || !staffed) {
			j.unseen = 0
		}
		if j.passedBy >= maxPassedBy {
			s.config.Logger.Warn("a job is stranded in NATS; sending it again",
				"job", j.ID, "queued", queued, "answered", census.Answered[j.ID])
		} else if j.unseen < 2 { // it may have been on its way
			continue
		}
		if queued {
			if err := s.queue.Withdraw(ctx, j.pool.name, j.ID); err != nil {
				return err
			}
		}
		s.counts.Resent++
		s.requeue(j)
	}
	return nil
}

// countPassedBy notes the jobs that no worker says it holds while one says it has room.
// Being in a stream does not prove that NATS will deliver a message again.
func (s *session) countPassedBy() {
	held, hasRoom := map[int64]bool{}, map[*pool]bool{}
	for _, m := range s.members {
		if len(m.Jobs) < m.Slots {
			hasRoom[m.pool] = true
		}
		for _, id := range m.Jobs {
			held[id] = true
		}
	}
	for _, j := range s.jobs {
		if held[j.ID] || j.sweep.held {
			j.passedBy = 0
		} else if hasRoom[j.pool] {
			j.passedBy++
		}
	}
}

// clearShelves clears the shelves that no job uses: those of runs that have ended, and any that
// a late duplicate has filled again.
func (s *session) clearShelves(ctx context.Context) error {
	shelves, err := s.queue.Shelves(ctx)
	used := map[schema.Shelf]bool{}
	for _, j := range s.jobs {
		from, to := j.shelves()
		used[from], used[to], used[to.Aside()] = true, true, true
	}
	for _, shelf := range shelves {
		if !used[shelf] {
			s.discard(shelf)
		}
	}
	return err
}

// discard has a shelf cleared. If too many wait for that, the next upkeep finds it.
func (s *session) discard(shelf schema.Shelf) { offer(s.litter, shelf) }
