package schema

import "slices"

// Parent is what a value of the parameter parent meant for a task, when the sweep was submitted.
type Parent struct {
	Task string `json:"task"`
	Name string `json:"name"`
	// File says that it is a model file or the shipped model, and so one of a trial's inputs, not a run's checkpoint.
	File bool `json:"file,omitempty"`
	// Shape holds the parameters that a trial takes from it, unless the sweep names them.
	Shape map[string]any `json:"shape"`
}

// Parent returns what a task's parent of that name is. It is zero if the sweep has no record of it.
func (s *Sweep) Parent(task, name string) Parent {
	for _, parent := range s.Parents {
		if parent.Task == task && parent.Name == name {
			return parent
		}
	}
	return Parent{}
}

// Tasks returns the tasks of the sweep's trials.
func (s *Sweep) Tasks() []string {
	named := s.named("task")
	if named == nil {
		return []string{s.Defaults.Task}
	}
	tasks := make([]string, len(named.Values))
	for i, value := range named.Values {
		tasks[i], _ = value.(string)
	}
	return tasks
}

// named returns what the sweep's file says of a parameter, or nil if it is silent.
func (s *Sweep) named(name string) *Parameter {
	for i := range s.Parameters {
		if s.Parameters[i].Name == name {
			return &s.Parameters[i]
		}
	}
	return nil
}

func (s *Sweep) varies(name string) bool {
	named := s.named(name)
	return named != nil && named.Varies()
}

// defaultsFor returns the values of the parameters that the sweep does not name, for a task and a parent.
func (s *Sweep) defaultsFor(task, parent string) Params {
	params, ok := s.TaskDefaults[task]
	if !ok {
		params = s.Defaults
	}
	params.Task = task
	for name, value := range s.Parent(task, parent).Shape {
		params.Set(name, value)
	}
	return params
}

// Settle completes a configuration that was made from Base by setting varied parameters.
// Those that the sweep does not name follow its task and its parent.
func (s *Sweep) Settle(params Params) Params {
	if s.varies("task") || s.varies("parent") {
		settled := s.defaultsFor(params.Task, params.Parent)
		for _, p := range s.Parameters {
			if p.Varies() {
				settled.Set(p.Name, params.Get(p.Name))
			} else {
				settled.Set(p.Name, p.Values[0])
			}
		}
		params = settled
	}
	params.Machine = TaskNamed(params.Task).MachineFor(params.Machine)
	return params
}

// Meets reports whether some of the sweep's configurations of a task meet a condition, and whether all do.
// It takes a range of numbers to hold both those that pass a comparison and those that fail it.
func (s *Sweep) Meets(task string, c Condition) (some, all bool) {
	defaults := s.defaultsFor(task, "")
	outcomes := func(t term) (passes, fails bool) {
		p := s.named(t.name)
		switch {
		case p == nil:
			p = &Parameter{Values: []any{defaults.Get(t.name)}}
		case p.Distribution != nil:
			return true, true
		}
		rejects := func(value any) bool { return !t.accepts(value) }
		return slices.ContainsFunc(p.Values, t.accepts), slices.ContainsFunc(p.Values, rejects)
	}
	some = c.holdsIf(func(t term) bool {
		passes, _ := outcomes(t)
		return passes
	})
	all = c.holdsIf(func(t term) bool {
		_, fails := outcomes(t)
		return !fails
	})
	return some, all
}
