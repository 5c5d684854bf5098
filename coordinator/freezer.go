package coordinator

import (
	"context"
	"time"

	"slotwise/coordinator/search"
)

// freezePatience is how long the other sweeps wait while one's next trials are frozen.
const freezePatience = 20 * time.Millisecond

// freezer freezes the trials that a sweep's search suggests after its submission.
type freezer struct {
	freeze  Freeze
	sources int // how many it was restored from. A sweep only gains sources.

	rehearsed int           // the trials before this one have been frozen once, or are being
	idle      chan struct{} // closed when that is done
}

// busy reports whether the freezer, which may be nil, is at work in the background.
func (f *freezer) busy() bool {
	if f == nil || f.idle == nil {
		return false
	}
	select {
	case <-f.idle:
		return false
	default:
		return true
	}
}

// prepare returns a Freeze that is quick for some new trials, or nil if it is not ready yet.
// Reading a corpus can take seconds the first time, so that happens off the loop.
func (c *commit) prepare(ctx context.Context, s *sweep, first int, trials []search.Trial) (Freeze, error) {
	f, err := c.freezerOf(ctx, s)
	if err != nil {
		return nil, err
	}
	if first < f.rehearsed {
		return f.freeze, nil
	}
	idle := make(chan struct{})
	f.rehearsed, f.idle = first+len(trials), idle
	go func() {
		defer close(idle)
		for _, trial := range trials {
			_, _ = f.freeze(trial.Params) // any error comes again
		}
	}()
	select {
	case <-idle:
		return f.freeze, nil
	case <-time.After(freezePatience):
		return nil, nil
	}
}

func (c *commit) freezerOf(ctx context.Context, s *sweep) (*freezer, error) {
	count, err := c.tx.CountSources(ctx, s.ID)
	if known := c.freezers[s.ID]; err != nil || known != nil && known.sources == count {
		return known, err
	}
	sources, err := c.tx.Sources(ctx, s.ID)
	if err != nil {
		return nil, err
	}
	c.freezers[s.ID] = &freezer{freeze: c.config.Restore(sources), sources: count}
	return c.freezers[s.ID], nil
}
