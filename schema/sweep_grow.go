package schema

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"slotwise/internal/files"
)

// Grow returns the sweep to store when next is submitted under the name of s. It may add seeds,
// values, trials or iterations, and move the target. Any other difference is an error.
// Parameters that next does not name keep the defaults frozen in s.
func (s *Sweep) Grow(next *Sweep) (*Sweep, error) {
	grown := *next
	grown.Defaults, grown.Extended = s.Defaults, s.Extended
	grown.Parameters = slices.Clone(next.Parameters)
	for i, p := range grown.Parameters {
		if was := s.Parameter(p.Name); p.Multiples != nil && !p.covers(was) && subset(was.Values, p.Multiples) {
			grown.Parameters[i].Values = p.Multiples
		}
	}
	var differences []string
	differ := func(key, was, is string) {
		differences = append(differences,
			files.Errorf(next.Path, next.Lines[key], "%q was %s, and is now %s", key, was, is).Error())
	}
	grown.keepFrozen(s)
	for _, parent := range next.Parents {
		if parent.File != grown.Parent(parent.Task, parent.Name).File {
			differ("parent", "one model", fmt.Sprintf("another: %s names both a stored model and a file", parent.Name))
		}
	}
	metric := s.Metric
	metric.Target = next.Metric.Target
	for _, key := range []struct {
		name    string
		was, is any
		allowed bool
	}{
		{"method", s.Method, next.Method, false},
		{"metric", s.Metric, next.Metric, metric == next.Metric},
		{"seeds", s.Seeds, next.Seeds, subset(s.Seeds, next.Seeds)},
		{"run_cap", s.RunCap, next.RunCap, s.RunCap <= next.RunCap},
		{"lookahead", s.Lookahead, next.Lookahead, false},
		{"search_seed", s.SearchSeed, next.SearchSeed, false},
		{"early_terminate", s.EarlyTerminate, next.EarlyTerminate, false},
	} {
		if !key.allowed && !reflect.DeepEqual(key.was, key.is) {
			differ(key.name, describe(key.was), describe(key.is))
		}
	}
	for _, info := range ParamInfos() {
		if s.named(info.Name) == nil && next.named(info.Name) == nil {
			continue
		}
		if was, is := s.Parameter(info.Name), grown.Parameter(info.Name); !is.covers(was) {
			differ(info.Name, was.String(), is.String())
		}
	}
	if differences != nil {
		return nil, fmt.Errorf("the sweep %q exists, and may only gain seeds, values, trials or iterations:\n"+
			"  %s\nchange \"name\" to start a new sweep, or remove the old one with `slotwise delete`",
			s.Name, strings.Join(differences, "\n  "))
	}
	return &grown, nil
}

// keepFrozen takes over the defaults and the parents with which an older form of the sweep made its trials.
func (s *Sweep) keepFrozen(old *Sweep) {
	s.TaskDefaults = maps.Clone(s.TaskDefaults)
	for _, task := range old.Tasks() {
		if defaults, ok := old.TaskDefaults[task]; ok && s.TaskDefaults != nil {
			s.TaskDefaults[task] = defaults
		} else {
			delete(s.TaskDefaults, task)
		}
	}
	s.Parents = slices.DeleteFunc(slices.Clone(s.Parents), func(p Parent) bool {
		return slices.Contains(old.Tasks(), p.Task) && slices.Contains(old.Parameter("parent").Values, any(p.Name))
	})
	s.Parents = append(s.Parents, old.Parents...)
}

// covers reports whether trials made under the old parameter still belong under p.
func (p Parameter) covers(old Parameter) bool {
	switch {
	case p.Name == "iterations" && !p.Varies() && !old.Varies():
		return p.Values[0].(float64) >= old.Values[0].(float64)
	case p.Distribution != nil || old.Distribution != nil:
		return reflect.DeepEqual(p.Distribution, old.Distribution)
	case len(p.Values) == len(old.Values) && !slices.Equal(p.Probabilities, old.Probabilities):
		return false
	}
	return subset(old.Values, p.Values)
}

func subset[T comparable](some, all []T) bool {
	return !slices.ContainsFunc(some, func(each T) bool { return !slices.Contains(all, each) })
}

func describe(value any) string {
	text, err := json.Marshal(value)
	if err != nil || string(text) == "null" {
		return "unset"
	}
	return strings.NewReplacer(`"`, "", ":", ": ", ",", ", ").Replace(string(text))
}

// String describes the parameter's values.
func (p Parameter) String() string {
	if p.Distribution != nil {
		return p.Distribution.String()
	}
	texts := make([]string, len(p.Values))
	for i, value := range p.Values {
		texts[i] = FormatValue(value)
		if texts[i] == "" {
			texts[i] = "unset"
		}
		if p.Probabilities != nil {
			texts[i] += fmt.Sprintf(" (%v)", p.Probabilities[i])
		}
	}
	if len(texts) == 1 {
		return texts[0]
	}
	return "[" + strings.Join(texts, ", ") + "]"
}

// String describes the distribution in words.
func (d *Distribution) String() string {
	text, a, b := d.Shape, d.A, d.B
	if d.Log {
		text = "log-" + text
	}
	if d.Exponents {
		a, b = Significant(math.Exp(a), 4), Significant(math.Exp(b), 4)
	}
	switch keys := ShapeKeys[d.Shape]; {
	case d.Shape != Uniform:
		text += fmt.Sprintf(" with %s %v and %s %v", keys[0], a, keys[1], b)
	case !d.Log && d.Q == 1 && math.Floor(a)+0.5 == a && math.Floor(b)+0.5 == b:
		return fmt.Sprintf("integers from %s to %s", FormatValue(a+0.5), FormatValue(b-0.5))
	default:
		text += fmt.Sprintf(" from %s to %s", FormatValue(a), FormatValue(b))
	}
	if d.Q != 0 {
		text += ", in steps of " + FormatValue(d.Q)
	}
	return text
}
