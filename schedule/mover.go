package schedule

import (
	"context"
	"fmt"

	"slotwise/internal/files"
	"slotwise/sim"
	"slotwise/sim/motion"
	motiontask "slotwise/task/motion"
)

// MoverNames lists the ways to choose moves across blocks. The first is the default, and takes the better of the other two.
var MoverNames = []string{"auto", "heuristic", "policy"}

// Mover schedules whole functions.
type Mover struct {
	heuristic bool
	policy    *motiontask.Policy // or nil
	samples   int
}

// NewMover returns a way to choose moves by name. It reads the options' model and samples.
func NewMover(name string, options SchedulerOptions) (*Mover, error) {
	i := files.Match(name, MoverNames)
	if i < 0 {
		return nil, fmt.Errorf("unknown way to choose moves %q%s", name, files.Suggest(name, MoverNames))
	}
	m := &Mover{heuristic: MoverNames[i] != "policy", samples: options.Samples}
	if MoverNames[i] == "heuristic" {
		return m, nil
	}
	var err error
	m.policy, err = motiontask.LoadPolicy(options.Model)
	return m, err
}

// Schedule moves a function's ops, schedules its blocks and checks the outcome.
func (m *Mover) Schedule(ctx context.Context, blocks *Scheduler, p *motion.Program) (*motion.Result, error) {
	best, err := p.NewSearch(ctx)
	if err != nil {
		return nil, err
	}
	if m.heuristic {
		best.Run()
	}
	if m.policy != nil {
		learned, err := m.policy.Play(ctx, best.Again(), m.samples)
		if err != nil {
			return nil, err
		}
		if !m.heuristic || learned.Cycles() <= best.Cycles() {
			best = learned
		}
	}
	// The searching schedulers promise never to lose to critical-path, and keep that promise here too.
	return best.Result(func(g *sim.Graph) (sim.Schedule, error) {
		schedule, _, err := blocks.solve(ctx, g)
		return schedule, err
	}, blocks.Name == "auto" || blocks.Name == "exact")
}
