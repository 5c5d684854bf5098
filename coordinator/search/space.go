package search

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"slotwise/schema"
)

// space is the set of a sweep's configurations, and which of them have been tried.
type space struct {
	sweep *schema.Sweep
	base  schema.Params
	axes  []*axis
	seed  int
	seen  map[string]bool

	boardBy []string        // the parameters that tell boards apart
	closed  map[string]bool // the boards that need no more trials

	check   Check // nil if every configuration can run
	skipped []Skip
}

// maxSkips is how many reasons for skipping a configuration are reported.
const maxSkips = 5

func newSpace(sweep *schema.Sweep, check Check) *space {
	s := &space{
		sweep: sweep, base: sweep.Base(), seed: sweep.SearchSeed, seen: map[string]bool{},
		boardBy: sweep.BoardParameters(), check: check,
	}
	for _, parameter := range sweep.Varied() {
		s.axes = append(s.axes, newAxis(parameter))
	}
	return s
}

// key is the same for configurations that differ only in parameters that have no effect.
func (s *space) key(params *schema.Params) string {
	key := make([]byte, 0, 128)
	for _, axis := range s.axes {
		if !params.Uses(axis.Name) {
			key = append(key, 0)
			continue
		}
		key = append(key, 1)
		switch value := params.Get(axis.Name).(type) {
		case float64:
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(value))
		case string:
			key = append(append(key, value...), 0)
		case bool:
			key = strconv.AppendBool(key, value)
		}
	}
	return string(key)
}

func (s *space) mark(params *schema.Params) { s.seen[s.key(params)] = true }

// wanted reports whether a configuration is untried, can run, and is on a board that needs more trials.
// It first settles the configuration.
func (s *space) wanted(params *schema.Params) bool {
	*params = s.sweep.Settle(*params)
	if s.seen[s.key(params)] || s.closed[s.board(params)] {
		return false
	}
	if s.check == nil {
		return true
	}
	reason := s.check(*params)
	if reason == nil {
		return true
	}
	repeats := func(earlier Skip) bool { return earlier.Reason.Error() == reason.Error() }
	if len(s.skipped) < maxSkips && !slices.ContainsFunc(s.skipped, repeats) {
		s.skipped = append(s.skipped, Skip{*params, reason})
	}
	return false
}

// axis is one parameter that varies. A position on it is the index of one of its listed values,
// or runs from 0 to 1 across its distribution, on a logarithmic scale if that has one.
type axis struct {
	schema.Parameter

	low, width  float64 // on that scale
	least, most float64 // the bounds of a value
}

// tails is where a normal distribution is cut off, in standard deviations.
const tails = 4

func newAxis(parameter schema.Parameter) *axis {
	a := &axis{Parameter: parameter}
	d := parameter.Distribution
	if d == nil {
		return a
	}
	info := a.Info()
	a.least, a.most = info.Min, info.Max
	low, high := d.A, d.B
	switch {
	case d.Shape == schema.Normal:
		low, high = d.A-float64(tails*d.B), d.A+float64(tails*d.B)
	case d.Shape == schema.Beta:
		low, high = 0, 1
	case !d.Exponents:
		low, high = a.scale(low), a.scale(high)
		if d.Q == 0 {
			a.least, a.most = d.A, d.B
		}
	}
	if d.Shape != schema.Uniform {
		low, high = max(low, a.scale(info.Min)), min(high, a.scale(info.Max))
	}
	a.low, a.width = low, high-low
	return a
}

func (a *axis) scale(value float64) float64 {
	if a.Distribution.Log {
		return log(value)
	}
	return value
}

// position returns where a value lies.
func (a *axis) position(value any) float64 {
	switch {
	case a.Distribution == nil:
		return float64(max(slices.Index(a.Values, value), 0)) // a task's own machine is not listed
	case a.width == 0:
		return 0
	}
	return min(max((a.scale(value.(float64))-a.low)/a.width, 0), 1)
}

// value returns what lies at a position.
func (a *axis) value(position float64) any {
	d := a.Distribution
	if d == nil {
		return a.Values[int(position)]
	}
	value := a.low + float64(position*a.width)
	if d.Log {
		value = exp(value)
	}
	if d.Q != 0 {
		n := math.Floor(value/d.Q + 0.5)
		return schema.Multiple(min(max(n, math.Ceil(a.least/d.Q)), math.Floor(a.most/d.Q)), d.Q)
	}
	// People read these values and type them into the next sweep, so keep no more digits than matter.
	const resolution = 1e-5
	value = min(max(value, a.least), a.most)
	for digits := 4; digits < 17; digits++ {
		short := schema.Significant(value, digits)
		if short >= a.least && short <= a.most &&
			math.Abs(a.scale(short)-a.scale(value)) <= float64(resolution*a.width) {
			return short
		}
	}
	return value
}

// draw returns a position by the parameter's own distribution.
func (a *axis) draw(random *stream) float64 {
	d := a.Distribution
	switch {
	case d == nil && a.Probabilities != nil:
		return float64(random.pick(a.Probabilities))
	case d == nil:
		return math.Floor(random.uniform() * float64(len(a.Values)))
	case d.Shape == schema.Uniform:
		return random.uniform()
	}
	// If nearly all of it lies outside the parameter's range, what lies inside is nearly flat.
	for range 1000 {
		var x float64
		if d.Shape == schema.Normal {
			x = d.A + float64(d.B*random.normal())
		} else {
			x = random.beta(d.A, d.B)
		}
		if position := (x - a.low) / a.width; position >= 0 && position <= 1 {
			return position
		}
	}
	return random.uniform()
}
