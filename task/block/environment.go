package block

import (
	"slotwise/models/env"
	"slotwise/schema"
	"slotwise/sim"
	"slotwise/sim/sched"
	"slotwise/task"
	"slotwise/task/block/agent"
)

// environment gives results that `compare --schedules` reads.
func environment(j *task.Job) (*env.Environment, error) {
	m, err := task.Load(j, j.Target.Machine, sim.ParseMachine)
	if err != nil {
		return nil, err
	}
	regions, err := task.Load(j, j.Target.Corpus, sim.ParseRegions)
	if err != nil {
		return nil, err
	}
	s := &source{Job: j, own: schema.Own[Params](j.Spec.Params), options: optionsOf(j.Spec.Params)}
	e := &env.Environment{Features: s.options.Features()}
	for _, r := range regions {
		e.Items = append(e.Items, r.Name)
	}
	starters := make([]func() env.Episode, len(regions))
	e.Start = func(i int) (_ env.Episode, err error) {
		if starters[i] == nil {
			if starters[i], err = s.starter(m, regions[i]); err != nil {
				return env.Episode{}, err
			}
		}
		return starters[i](), nil
	}
	return e, nil
}

// starter does the work that a region's episodes share, and returns what makes one.
func (s *source) starter(m *sim.Machine, r *sim.Region) (func() env.Episode, error) {
	g, err := sim.Lower(m, r)
	if err != nil {
		return nil, err
	}
	cost := func(schedule sim.Schedule) (int32, error) { return s.cost(m, r, g, schedule) }
	heuristic, err := cost(sched.CriticalPath(g))
	if err != nil {
		return nil, err
	}
	goal, err := s.goal(g, &facts{heuristic: heuristic}, cost)
	if err != nil {
		return nil, err
	}
	problem := agent.NewProblem(g, s.options)
	return func() env.Episode {
		e := problem.NewEpisode()
		e.Goal = goal
		return env.Episode{Episode: e, Result: func() (map[string]any, error) { return result(m, r, e.Schedule()) }}
	}, nil
}

func result(m *sim.Machine, r *sim.Region, s sim.Schedule) (map[string]any, error) {
	verdict, err := sim.Check(m, r, s)
	result := map[string]any{"issue": s.Issue, "cycles": verdict.Cycles, "registers": verdict.Registers}
	if s.Choices != nil {
		choices := make([]int, len(s.Choices)) // as bytes they would be written in base 64
		for op, choice := range s.Choices {
			choices[op] = int(choice)
		}
		result["choices"] = choices
	}
	return result, err
}
