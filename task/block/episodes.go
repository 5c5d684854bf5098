package block

import (
	"math/rand/v2"

	"slotwise/models"
	"slotwise/models/learn"
	"slotwise/schema"
	"slotwise/sim"
	"slotwise/sim/exact"
	"slotwise/sim/regalloc"
	"slotwise/sim/sched"
	"slotwise/task"
	"slotwise/task/block/agent"
)

const (
	// A region that the heuristic provably solves teaches only how not to lose, so just one in so many is played.
	solvedOdds = 6
	// maxFacts bounds the pairings that a worker slot remembers, at about factBytes each.
	maxFacts, factBytes = 1 << 16, 512
)

// source draws a job's training episodes.
type source struct {
	*task.Job
	own     Params
	options agent.Options
	sets    []task.TrainingSet[*sim.Region]
	known   map[pairing]*facts
}

// pairing names a region and a machine of a training set by content, with all else that their facts depend on.
type pairing struct {
	hashes          [2]schema.Hash
	region, machine int
	effort          int
	reward          string
}

// facts is what is worth remembering about a pairing.
type facts struct {
	heuristic, bound int32
	expert           sim.Schedule // empty until it is needed
}

func episodes(j *task.Job) (learn.Source, error) {
	s := source{Job: j, own: schema.Own[Params](j.Spec.Params), options: optionsOf(j.Spec.Params)}
	var err error
	if s.sets, err = Regions.LoadTraining(j); err != nil {
		return nil, err
	}
	s.known, err = task.Cached(j, "facts", func() (map[pairing]*facts, int, error) {
		return map[pairing]*facts{}, maxFacts * factBytes, nil
	})
	return s.episode, err
}

func (s *source) episode(seed uint64) (models.Episode, error) {
	random := rand.New(rand.NewPCG(seed, 0))
	set := &s.sets[random.IntN(len(s.sets))]
	for {
		pair := pairing{hashes: set.Hashes, effort: s.own.ExactEffort, reward: s.own.Reward}
		pair.region = random.IntN(len(set.Items))
		pair.machine = random.IntN(len(set.Machines))
		machine := set.Machines[pair.machine]
		region := set.Items[pair.region]
		g, err := sim.Lower(machine, region)
		if err != nil {
			return nil, err
		}
		cost := func(schedule sim.Schedule) (int32, error) { return s.cost(machine, region, g, schedule) }
		known, err := s.factsOf(pair, g, cost)
		if err != nil {
			return nil, err
		}
		isSolved := known.heuristic <= known.bound && costs[s.own.Reward] == nil
		if !isSolved || random.IntN(solvedOdds) == 0 {
			e := agent.NewProblem(g, s.options).NewEpisode()
			e.Goal, err = s.goal(g, known, cost)
			return e, err
		}
	}
}

// cost judges a schedule as the reward does.
func (s *source) cost(m *sim.Machine, r *sim.Region, g *sim.Graph, schedule sim.Schedule) (int32, error) {
	if measure := costs[s.own.Reward]; measure != nil {
		return measure(g, schedule), nil
	}
	if s.own.Reward != allocated {
		return g.Cycles(schedule), nil
	}
	code, err := regalloc.Allocate(m, r, g, schedule)
	if err != nil {
		return 0, err
	}
	return int32(code.Cycles), nil
}

func (s *source) factsOf(pair pairing, g *sim.Graph, cost func(sim.Schedule) (int32, error)) (*facts, error) {
	if known := s.known[pair]; known != nil {
		return known, nil
	}
	heuristic, err := cost(sched.CriticalPath(g))
	if err != nil {
		return nil, err
	}
	if len(s.known) >= maxFacts {
		clear(s.known)
	}
	s.known[pair] = &facts{heuristic: heuristic, bound: exact.PerResourceBound(g)}
	return s.known[pair], nil
}

func (s *source) goal(g *sim.Graph, known *facts, cost func(sim.Schedule) (int32, error)) (agent.Goal, error) {
	goal := agent.Goal{Reference: known.heuristic, Expert: func() (sim.Schedule, error) { return s.expert(g, known) }}
	switch reward := s.own.Reward; {
	case reward == optimal:
		expert, err := goal.Expert()
		if err != nil {
			return goal, err
		}
		goal.Reference, goal.Floor = g.Cycles(expert), g.Cycles(expert)
	case reward == allocated || costs[reward] != nil:
		goal.Cost = func(schedule sim.Schedule) int32 {
			cycles, err := cost(schedule)
			if err != nil { // the heuristic's schedule did not spill, and the machine has no spill code
				return 2 * max(known.heuristic, g.Cycles(schedule))
			}
			return cycles
		}
	}
	return goal, nil
}

func (s *source) expert(g *sim.Graph, known *facts) (sim.Schedule, error) {
	if known.expert.Issue == nil {
		work := int64(s.own.ExactEffort) * exact.WorkPerMillisecond
		result := exact.Solve(s.Context, g, exact.Options{Work: work, PerResource: true})
		if err := s.Context.Err(); err != nil { // the search was cut short
			return sim.Schedule{}, err
		}
		known.expert = result.Schedule
	}
	return known.expert, nil
}
