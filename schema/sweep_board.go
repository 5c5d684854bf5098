package schema

import (
	"slices"
	"strconv"
	"strings"
)

// A board is the configurations of a sweep whose scores mean the same. Every ranking and every
// decision of a search is made within one.

// What changes the meaning of a score: common parameters by name, and tasks' own by what they define.
var (
	evaluatedOn = []string{"task", "machine", "eval", "held_out_regions"}
	trainedOn   = []string{"train", "builtin_regions", "episodes"}
	rewardedBy  = slices.Concat(trainedOn, []string{"reward"})
	choosingBy  = slices.Concat(trainedOn, []string{"actions"})
	trainedBy   = slices.Concat(rewardedBy, []string{
		"algorithm", "shaping", "discount", "lambda", "clip", "entropy_bonus", "value_weight",
	})
)

// definedBy gives the parameters that define each training metric. The other metrics come from evaluations.
var definedBy = map[string][]string{
	"reward":             rewardedBy,
	"episodes":           trainedOn,
	"steps":              trainedOn,
	"kl":                 trainedOn,
	"entropy":            choosingBy,
	"accuracy":           slices.Concat(choosingBy, []string{"algorithm", "expert"}),
	"clip_fraction":      slices.Concat(trainedOn, []string{"clip"}),
	"explained_variance": slices.Concat(rewardedBy, []string{"shaping", "discount", "lambda"}),
	"loss":               trainedBy,
	"gradient_norm":      trainedBy,
}

// MetricParameters returns the varied parameters that define the sweep's metric, apart from the
// task, machine and corpus of its evaluations.
func (s *Sweep) MetricParameters() []string {
	if names, ofTraining := definedBy[s.Metric.Name]; ofTraining {
		// A coefficient that is drawn from a range would leave each trial alone on its board.
		return slices.DeleteFunc(s.varying(names), func(name string) bool {
			return Param(name).Step == 0 && s.Parameter(name).Distribution != nil
		})
	}
	return s.varying([]string{"scores"})
}

// BoardParameters returns the varied parameters that can put two trials on different boards.
func (s *Sweep) BoardParameters() []string {
	names := s.varying(evaluatedOn)
	generated := slices.ContainsFunc(s.Parameter("eval").Values, func(name any) bool {
		return strings.EqualFold(name.(string), "builtin")
	})
	if !generated {
		names = slices.DeleteFunc(names, func(name string) bool { return name == "held_out_regions" })
	}
	return append(names, s.MetricParameters()...)
}

// varying returns the varied parameters that have one of the names, or define what it names. It is never nil.
func (s *Sweep) varying(names []string) []string {
	varied := []string{}
	for _, p := range s.Parameters {
		listed := func(name string) bool { return name == p.Name || slices.Contains(p.Info().Defines, name) }
		if p.Varies() && slices.ContainsFunc(names, listed) {
			varied = append(varied, p.Name)
		}
	}
	return varied
}

// Board identifies the board of a configuration, given its sweep's BoardParameters.
func Board(names []string, params *Params) string {
	var key []byte
	for _, name := range names {
		key = strconv.AppendQuote(key, FormatValue(params.Get(name)))
	}
	return string(key)
}
