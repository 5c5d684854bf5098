package sweep

import (
	"fmt"
	"slices"
	"strings"

	"slotwise/internal/files"
	"slotwise/schema"
)

// readTaskDefaults freezes the defaults of each task that the file names.
func (s reader) readTaskDefaults() {
	for _, task := range s.Tasks() {
		if task == s.Defaults.Task {
			continue
		}
		if s.TaskDefaults == nil {
			s.TaskDefaults = map[string]schema.Params{}
		}
		s.TaskDefaults[task] = schema.TaskNamed(task).DefaultParams()
	}
}

// noticeIdleParameters names each parameter that has no effect on some or all of the trials.
// A search counts configurations that differ only in those as one.
func (s reader) noticeIdleParameters() {
	for _, p := range s.Parameters {
		used, reasons := s.effectOf(p.Name)
		isDefault := !p.Varies() && p.Values[0] == schema.Param(p.Name).Default
		because := strings.Join(reasons, ", and ")
		switch {
		case len(reasons) == 0 || isDefault:
		case !used && p.Varies():
			s.noticeOf(p, "%q has no effect, so its values share one trial: %s", p.Name, because)
		case !used:
			s.noticeOf(p, "%q has no effect: %s", p.Name, because)
		case p.Varies():
			s.noticeOf(p, "where %q has no effect, its values share one trial: %s", p.Name, because)
		}
	}
}

// effectOf reports whether any trial uses a parameter, and gives the reasons why some do not.
func (s reader) effectOf(name string) (used bool, reasons []string) {
	for _, task := range s.Tasks() {
		info := schema.TaskNamed(task).Param(name)
		if info == nil {
			reasons = append(reasons, fmt.Sprintf("task %s does not use it", task))
			continue
		}
		some, all := s.Meets(task, info.Needs)
		used = used || some
		reason := fmt.Sprint("it is used only if ", info.Needs)
		if !all && !slices.Contains(reasons, reason) {
			reasons = append(reasons, reason)
		}
	}
	return used, reasons
}

// noticeOtherMachines says where a task runs on another machine than the file names.
func (s reader) noticeOtherMachines() {
	p := s.Parameter("machine")
	for _, task := range s.Tasks() {
		for _, value := range p.Values {
			actual := schema.TaskNamed(task).MachineFor(value.(string))
			if s.Lines[p.Name] != 0 && actual != value {
				s.noticeOf(p, "task %s cannot run on %s, and takes its own default, %s", task, value, actual)
			}
		}
	}
}

func (s reader) noticeOf(p schema.Parameter, format string, args ...any) {
	s.Notices = append(s.Notices, files.Errorf(s.Path, s.Lines[p.Name], format, args...).Error())
}

// checkMetricIsLogged refuses a sweep that would train to its end and then rank nothing.
func (s reader) checkMetricIsLogged(y files.YAML) {
	name := s.Metric.Name
	var logged bool
	var reasons []string
	for _, task := range s.Tasks() {
		metric, ok := schema.TaskNamed(task).Metric(name)
		if !ok {
			reasons = append(reasons, fmt.Sprintf("it belongs to task %s, not %s", tasksWith(name), task))
			continue
		}
		some, all := s.Meets(task, metric.Needs)
		if some && s.warmStartHides(metric) {
			some, all = false, true
			reasons = append(reasons, "warm_start takes every iteration")
		}
		logged = logged || some
		if !all {
			reasons = append(reasons, fmt.Sprint("it is logged only if ", metric.Needs))
		}
	}
	because := strings.Join(slices.Compact(reasons), ", and ")
	if !logged {
		y.Failf("no run would log the metric %q: %s", name, because)
	} else if because != "" {
		s.notice(y, "some runs will not log the metric %q, and so will not be ranked: %s", name, because)
	}
}

// warmStartHides reports whether every run only imitates, and imitation does not log a metric.
func (s reader) warmStartHides(metric schema.Metric) bool {
	base := s.Base()
	if s.Parameter("warm_start").Varies() || s.Parameter("iterations").Varies() || base.WarmStart < base.Iterations {
		return false
	}
	learning, imitating := base, base
	learning.Algorithm, imitating.Algorithm = "ppo", "imitation"
	return metric.Needs.Holds(&learning) && !metric.Needs.Holds(&imitating)
}

func tasksWith(metric string) string {
	var names []string
	for _, task := range schema.Tasks() {
		if _, ok := task.Metric(metric); ok {
			names = append(names, task.Name)
		}
	}
	return strings.Join(names, " or ")
}
