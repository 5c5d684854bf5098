package task

import (
	"math/rand/v2"

	"slotwise/models"
	"slotwise/models/learn"
	"slotwise/schema"
	"slotwise/sim"
	"slotwise/sim/exact"
	"slotwise/sim/regalloc"
	"slotwise/sim/sched"
	"slotwise/task/block/agent"
)

const (
	// A region that the heuristic provably solves teaches only how not to lose, so just one in so many is played.
	solvedOdds = 6
	// maxFacts bounds the pairings that a worker slot remembers, at about factBytes each.
	maxFacts, factBytes = 1 << 16, 512
)

// blockSource draws a job's training episodes.
type blockSource struct {
	*job
	sets  []trainingSet
	known map[pairing]*facts
}

// trainingSet is some regions, and the machines that they are scheduled for.
type trainingSet struct {
	hashes   [2]schema.Hash
	regions  []*sim.Region
	machines []*sim.Machine
}

// pairing names one of a training set's regions on one of its machines by content, with all else that its facts depend on.
type pairing struct {
	hashes          [2]schema.Hash
	region, machine int
	effort          int
	allocated       bool
}

// facts is what is worth remembering about a pairing.
type facts struct {
	heuristic, bound int32
	expert           sim.Schedule // empty until it is needed
}

func (blockTask) source(j *job) (learn.Source, error) {
	s := blockSource{job: j}
	for i := 0; ; i++ {
		regionsRole, machinesRole := trainingRoles(i)
		set := trainingSet{hashes: [2]schema.Hash{j.Spec.Inputs[regionsRole], j.Spec.Inputs[machinesRole]}}
		if i > 0 && set.hashes[0] == "" {
			break
		}
		var err error
		if set.regions, err = load(j, set.hashes[0], sim.ParseRegions); err != nil {
			return nil, err
		}
		if set.machines, err = load(j, set.hashes[1], parseMachines); err != nil {
			return nil, err
		}
		s.sets = append(s.sets, set)
	}
	var err error
	s.known, err = cached(j.cache, "facts", func() (map[pairing]*facts, int, error) { return map[pairing]*facts{}, maxFacts * factBytes, nil })
	return s.episode, err
}

func (s *blockSource) episode(seed uint64) (models.Episode, error) {
	p, random := &s.Spec.Params, rand.New(rand.NewPCG(seed, 0))
	set := &s.sets[random.IntN(len(s.sets))]
	for {
		pair := pairing{set.hashes, random.IntN(len(set.regions)), random.IntN(len(set.machines)), p.ExactEffort, p.Reward == "allocated"}
		machine, region := set.machines[pair.machine], set.regions[pair.region]
		g, err := sim.Lower(machine, region)
		if err != nil {
			return nil, err
		}
		cost := func(schedule sim.Schedule) (int32, error) { return g.Cycles(schedule), nil }
		if pair.allocated {
			cost = func(schedule sim.Schedule) (int32, error) { return finalCycles(machine, region, g, schedule) }
		}
		known, err := s.factsOf(pair, g, cost)
		if err != nil {
			return nil, err
		}
		if known.heuristic > known.bound || random.IntN(solvedOdds) == 0 {
			e := agent.NewProblem(g, blockOptions(*p)).NewEpisode()
			e.Goal, err = s.goal(g, known, cost)
			return e, err
		}
	}
}

func finalCycles(m *sim.Machine, r *sim.Region, g *sim.Graph, s sim.Schedule) (int32, error) {
	code, err := regalloc.Allocate(m, r, g, s)
	if err != nil {
		return 0, err
	}
	return int32(code.Cycles), nil
}

func (s *blockSource) factsOf(pair pairing, g *sim.Graph, cost func(sim.Schedule) (int32, error)) (*facts, error) {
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

func (s *blockSource) goal(g *sim.Graph, known *facts, cost func(sim.Schedule) (int32, error)) (agent.Goal, error) {
	goal := agent.Goal{Reference: known.heuristic, Expert: func() (sim.Schedule, error) { return s.expert(g, known) }}
	switch s.Spec.Params.Reward {
	case "optimal":
		expert, err := goal.Expert()
		if err != nil {
			return goal, err
		}
		goal.Reference, goal.Floor = g.Cycles(expert), g.Cycles(expert)
	case "allocated":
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

func (s *blockSource) expert(g *sim.Graph, known *facts) (sim.Schedule, error) {
	if known.expert.Issue == nil {
		work := int64(s.Spec.Params.ExactEffort) * exact.WorkPerMillisecond
		result := exact.Solve(s.ctx, g, exact.Options{Work: work, PerResource: true})
		if err := s.ctx.Err(); err != nil { // the search was cut short
			return sim.Schedule{}, err
		}
		known.expert = result.Schedule
	}
	return known.expert, nil
}
