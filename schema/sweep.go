package schema

import (
	"errors"
	"math"
	"regexp"
	"slices"

	"slotwise/internal/files"
)

// Limits on a sweep.
const (
	MaxTrials = 100_000
	MaxSeeds  = 1000
	MaxRuns   = 1_000_000
)

// The ways to search, and to stop trials early.
const (
	Grid   = "grid"
	Random = "random"
	Bayes  = "bayes"

	Hyperband = "hyperband"
	Halving   = "halving"
)

// Sweep is a sweep file with every default filled in. It survives a round trip through JSON,
// but for the fields that describe the file itself.
type Sweep struct {
	Name           string          `json:"name"`
	Description    string          `json:"description,omitempty"`
	Method         string          `json:"method"`
	Metric         Objective       `json:"metric"`
	Seeds          []int64         `json:"seeds"`
	RunCap         int             `json:"run_cap"` // in configurations
	Lookahead      int             `json:"lookahead"`
	SearchSeed     int             `json:"search_seed"`
	EarlyTerminate *EarlyTerminate `json:"early_terminate,omitempty"`
	Parameters     []Parameter     `json:"parameters"` // those the file names, in its order
	Defaults       Params          `json:"defaults"`   // as they were when the sweep was first read

	TaskDefaults map[string]Params `json:"task_defaults,omitempty"` // in place of Defaults, for the other tasks
	Parents      []Parent          `json:"parents,omitempty"`

	// Extended is the length to which a user has extended the whole sweep, or 0. No trial is shorter.
	Extended int `json:"extended,omitempty"`

	Path    string         `json:"-"`
	Notices []string       `json:"-"` // for the user, such as keys that were ignored
	Lines   map[string]int `json:"-"` // where each key and parameter stands
}

// Objective is the metric that ranks a sweep's configurations.
type Objective struct {
	Name   string   `json:"name"`
	Goal   string   `json:"goal"`             // "maximize" or "minimize"
	Target *float64 `json:"target,omitempty"` // once it is reached, no more trials start
}

// Loss turns a value of the metric into one that is better when lower. What is not finite is worst.
func (o Objective) Loss(value float64) float64 {
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return math.Inf(1)
	case o.Goal == "maximize":
		return -value
	}
	return value
}

// EarlyTerminate says when trials are compared, and what share of them goes on.
type EarlyTerminate struct {
	Type    string  `json:"type"`
	MinIter int     `json:"min_iter,omitempty"`
	MaxIter int     `json:"max_iter,omitempty"`
	S       int     `json:"s,omitempty"`
	Eta     float64 `json:"eta"`
	Strict  bool    `json:"strict,omitempty"`
}

// Parameter is what a sweep says of one parameter: its Values or else a Distribution.
type Parameter struct {
	Name          string        `json:"name"`
	Values        []any         `json:"values,omitempty"` // each a string, bool or float64
	Probabilities []float64     `json:"probabilities,omitempty"`
	Distribution  *Distribution `json:"distribution,omitempty"`

	// Multiples are those of q, for a grid that steps from a min that is none. A stored sweep may have these.
	Multiples []any `json:"-"`
}

// Varies reports whether trials can differ in the parameter.
func (p Parameter) Varies() bool { return len(p.Values) != 1 }

// Info describes the parameter, as far as its values do if it belongs to a task that this program lacks.
func (p Parameter) Info() *ParamInfo {
	if info := Param(p.Name); info != nil {
		return info
	}
	info := &ParamInfo{Name: p.Name, Default: 0.0, Min: -MaxWhole, Max: MaxWhole}
	if len(p.Values) > 0 {
		info.Default = p.Values[0]
	}
	return info
}

// The shapes of distribution.
const (
	Uniform = "uniform"
	Normal  = "normal"
	Beta    = "beta"
)

// ShapeKeys gives the names that a sweep file has for A and B, by shape.
var ShapeKeys = map[string][2]string{Uniform: {"min", "max"}, Normal: {"mu", "sigma"}, Beta: {"a", "b"}}

// Distribution is the common form of the file's numeric distributions.
type Distribution struct {
	Shape     string  `json:"shape"`
	Log       bool    `json:"log,omitempty"`       // the value's logarithm has the shape
	Exponents bool    `json:"exponents,omitempty"` // A and B bound that logarithm, not the value
	A         float64 `json:"a"`                   // min, mu or a
	B         float64 `json:"b"`                   // max, sigma or b
	Q         float64 `json:"q,omitempty"`         // values are multiples of it, unless it is 0
}

// Base returns the defaults with each listed parameter at its first value, and each range of
// whole numbers at its least. A default outside such a range may not go with the other parameters.
func (s *Sweep) Base() Params {
	var parent string
	if named := s.named("parent"); named != nil {
		parent, _ = named.Values[0].(string)
	}
	params := s.defaultsFor(s.Tasks()[0], parent)
	for _, p := range s.Parameters {
		switch d := p.Distribution; {
		case len(p.Values) > 0:
			params.Set(p.Name, p.Values[0])
		case p.Info().Step != 0 && d.Shape == Uniform && !d.Exponents:
			params.Set(p.Name, math.Ceil(d.A/d.Q)*d.Q)
		}
	}
	return s.Settle(params)
}

// Varied returns the parameters in which trials can differ.
func (s *Sweep) Varied() []Parameter {
	return slices.DeleteFunc(slices.Clone(s.Parameters), func(p Parameter) bool { return !p.Varies() })
}

// Parameter returns what the sweep says of a parameter, which is its default if the file is silent.
func (s *Sweep) Parameter(name string) Parameter {
	if named := s.named(name); named != nil {
		return *named
	}
	base := s.Base()
	return Parameter{Name: name, Values: []any{base.Get(name)}}
}

// Rungs returns the iterations, in order and below the given last one, at which trials are compared.
func (s *Sweep) Rungs(iterations int) []int {
	stop := s.EarlyTerminate
	if stop == nil {
		return nil
	}
	var rungs []int
	if stop.MaxIter > 0 {
		for at := float64(stop.MaxIter) / stop.Eta; at >= 1 && len(rungs) < stop.S; at /= stop.Eta {
			rungs = append(rungs, int(at))
		}
		slices.Reverse(rungs)
	} else {
		for at := float64(stop.MinIter); at < float64(iterations); at *= stop.Eta {
			rungs = append(rungs, int(at))
		}
	}
	return slices.DeleteFunc(slices.Compact(rungs), func(at int) bool { return at >= iterations })
}

// Locate gives a place to an error about one of the sweep's configurations, unless it has one:
// the line of the parameter whose name or file the message mentions first.
func (s *Sweep) Locate(params Params, err error) error {
	if _, placed := errors.AsType[*files.Error](err); placed || err == nil {
		return err
	}
	line, first := 0, len(err.Error())
	for _, p := range s.Parameters {
		pattern := `\b` + p.Name + `\b`
		if text, _ := params.Get(p.Name).(string); text != "" {
			pattern += "|" + regexp.QuoteMeta(text)
		}
		if at := regexp.MustCompile(pattern).FindStringIndex(err.Error()); at != nil && at[0] < first {
			line, first = s.Lines[p.Name], at[0]
		}
	}
	return files.Errorf(s.Path, line, "%v", err)
}
