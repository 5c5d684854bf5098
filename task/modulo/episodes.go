package modulo

import (
	"context"
	"math/rand/v2"

	"slotwise/models"
	"slotwise/models/env"
	"slotwise/models/learn"
	"slotwise/schema"
	"slotwise/sim"
	"slotwise/sim/modulo"
	"slotwise/task"
	"slotwise/task/modulo/agent"
)

const (
	// A loop that the fixed rule pipelines in under a step an op teaches little, so just one in so many is played.
	easyOdds = 16
	// A longer loop costs more than it teaches, so it is played this much less often.
	longOps, longOdds = 80, 4
	// maxFacts bounds the pairings that a worker slot remembers, at about factBytes each.
	maxFacts, factBytes = 1 << 17, 128
)

// pairing names a loop and a machine of a training set by content.
type pairing struct {
	hashes        [2]schema.Hash
	loop, machine int
}

// facts is what is worth remembering about a pairing.
type facts struct {
	ii   int32 // the least that a short search reaches
	easy bool
}

// episodes are passes at the least interval that is known to have a schedule.
func episodes(j *task.Job) (learn.Source, error) {
	sets, err := Loops.LoadTraining(j)
	if err != nil {
		return nil, err
	}
	known, err := task.Cached(j, "loop facts", func() (map[pairing]facts, int, error) {
		return map[pairing]facts{}, maxFacts * factBytes, nil
	})
	return func(seed uint64) (models.Episode, error) {
		random := rand.New(rand.NewPCG(seed, 0))
		set := &sets[random.IntN(len(sets))]
		for {
			pair := pairing{set.Hashes, random.IntN(len(set.Items)), random.IntN(len(set.Machines))}
			region, takesEasy := set.Items[pair.loop], random.IntN(easyOdds) == 0
			if len(region.Ops) > longOps && random.IntN(longOdds) != 0 || known[pair].easy && !takesEasy {
				continue
			}
			l, err := modulo.Lower(set.Machines[pair.machine], region)
			if err != nil {
				return nil, err
			}
			g := modulo.NewGoal(l)
			if known[pair].ii == 0 {
				if len(known) >= maxFacts {
					clear(known)
				}
				known[pair] = factsOf(g)
			}
			if !known[pair].easy || takesEasy {
				return agent.NewProblem(g, j.Spec.Params.ResourceEmbedding).NewEpisode(known[pair].ii), nil
			}
		}
	}, err
}

func factsOf(g *modulo.Goal) facts {
	pass := modulo.NewPass(g, g.Draft(g.Bounds.II))
	pass.Budget = g.Len()
	if pass.Follow(context.Background()) {
		return facts{ii: g.Bounds.II, easy: true}
	}
	// A search that was cut short would change what is learned, and this one is brief.
	result, _ := modulo.Auto(context.Background(), g.Loop)
	return facts{ii: result.II}
}

// environment offers the episodes that training plays.
func environment(j *task.Job) (*env.Environment, error) {
	m, regions, err := loadTarget(j)
	if err != nil {
		return nil, err
	}
	e := &env.Environment{Features: agent.Features}
	for _, r := range regions {
		e.Items = append(e.Items, r.Name)
	}
	problems, intervals := make([]*agent.Problem, len(regions)), make([]int32, len(regions))
	e.Start = func(i int) (env.Episode, error) {
		if problems[i] == nil {
			l, err := modulo.Lower(m, regions[i])
			if err != nil {
				return env.Episode{}, err
			}
			problems[i] = agent.NewProblem(modulo.NewGoal(l), j.Spec.Params.ResourceEmbedding)
			intervals[i] = factsOf(problems[i].Goal).ii
		}
		episode := problems[i].NewEpisode(intervals[i])
		return env.Episode{
			Episode: episode, Result: func() (map[string]any, error) { return result(m, regions[i], episode) },
		}, nil
	}
	return e, nil
}

// result is what `compare --schedules` reads: the pass's schedule, or source order if it failed.
func result(m *sim.Machine, r *sim.Region, e *agent.Episode) (map[string]any, error) {
	s, succeeded := e.Schedule()
	if !succeeded {
		s = e.Plain
	}
	s = e.Result(s).Schedule
	verdict, err := modulo.Check(m, r, s)
	choices := make([]int, len(s.Choices)) // as bytes they would be written in base 64
	for op, choice := range s.Choices {
		choices[op] = int(choice)
	}
	return map[string]any{
		"succeeded": succeeded, "ii": s.II, "issue": s.Issue, "choices": choices, "registers": verdict.Registers,
	}, err
}
