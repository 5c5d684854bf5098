package sim

import (
	"errors"
	"maps"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// MaxDistance is the most iterations that a value or a dependence may reach across.
const MaxDistance = 1024

// Carried says that Value is what From was Distance iterations before.
type Carried struct {
	Value    string `json:"value"`
	From     string `json:"from"`
	Distance int    `json:"distance,omitempty"` // 0 stands for 1
}

// UnmarshalJSONFrom refuses a distance of 0, which would be taken for none given.
func (c *Carried) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	type plain Carried
	*c = Carried{Distance: 1}
	if err := jsonv2.UnmarshalDecode(decoder, (*plain)(c)); err != nil {
		return err
	}
	if c.Value == "" || c.From == "" || c.Distance < 1 {
		return errors.New(`a carried value needs names for "value" and "from", and any "distance" is at least 1`)
	}
	return nil
}

// IsLoop reports whether the region is a loop's body, to be pipelined.
func (r *Region) IsLoop() bool { return r.Carried != nil }

// Iteration returns one iteration of a loop as a block, in which the carried values are live on entry.
func (r *Region) Iteration() *Region {
	block := *r
	block.Carried, block.LoopBody, block.Deps = nil, true, slices.Clone(r.Deps)
	block.Deps = slices.DeleteFunc(block.Deps, func(dep Dep) bool { return dep.Distance > 0 })
	block.LiveOut = slices.Clone(r.LiveOut)
	for _, c := range r.Carried {
		block.LiveOut = append(block.LiveOut, c.From)
	}
	return &block
}

// Sources checks what a loop has beyond a block. It returns each carried value's entry, with its
// distance stated, and with any chain of entries followed to the value that an op defines.
func (r *Region) Sources() (map[string]Carried, error) {
	if err := r.checkLoop(); err != nil {
		return nil, err
	}
	defined := make(map[string]bool, len(r.Ops))
	for _, op := range r.Ops {
		for _, name := range op.Def {
			defined[name] = true
		}
	}
	given := make(map[string]Carried, len(r.Carried))
	for _, c := range r.Carried {
		if _, twice := given[c.Value]; twice || defined[c.Value] {
			return nil, r.Errorf("carried value %q is defined twice; give each definition its own name", c.Value)
		}
		if _, filed := r.Files[c.Value]; filed {
			return nil, r.Errorf(`"files" names carried value %q, which is in the file of %q; name that`,
				c.Value, c.From)
		}
		c.Distance = max(c.Distance, 1)
		given[c.Value] = c
	}
	sources := maps.Clone(given)
	for _, entry := range r.Carried {
		c := given[entry.Value]
		for !defined[c.From] && c.Distance <= MaxDistance {
			earlier, carried := given[c.From]
			if !carried || c.From == c.Value {
				return nil, r.Errorf("value %q is carried from %q, which no op defines", c.Value, c.From)
			}
			c.From, c.Distance = earlier.From, c.Distance+earlier.Distance
		}
		if c.Distance > MaxDistance {
			return nil, r.Errorf("value %q is carried further than the limit of %d iterations", c.Value, MaxDistance)
		}
		sources[c.Value] = c
	}
	return sources, nil
}

func (r *Region) checkLoop() error {
	if !r.IsLoop() {
		return r.Errorf(`it is not a loop; a loop has the key "carried", even if that is []`)
	}
	if len(r.Held) > 0 {
		return r.Errorf(`a loop cannot have "held": its kernel has no first cycle`)
	}
	if i := slices.IndexFunc(r.Ops, func(op Op) bool { return op.Release != 0 }); i >= 0 {
		return r.Errorf(`%s: a loop's op cannot have "release": its kernel has no first cycle`, r.Ops[i].label(i))
	}
	for i, dep := range r.Deps {
		if err := r.checkDep(i, dep); err != nil {
			return err
		}
	}
	return nil
}

// checkDep checks entry i of the region's dependences.
func (r *Region) checkDep(i int, dep Dep) error {
	switch count := len(r.Ops); {
	case min(dep.From, dep.To) < 0 || max(dep.From, dep.To) >= count:
		return r.Errorf("dependence %d joins ops %d and %d, but the ops are numbered from 0 to %d",
			i, dep.From, dep.To, count-1)
	case dep.Distance < 0 || dep.Distance > MaxDistance:
		return r.Errorf("dependence %d: distance must be from 0 to %d, not %d", i, MaxDistance, dep.Distance)
	case dep.Distance > 0 && !r.IsLoop():
		return r.Errorf(`dependence %d has a distance, which needs a loop: add "carried", even if that is []`, i)
	case dep.From >= dep.To && dep.Distance == 0:
		return r.Errorf("dependence %d leads from op %d back to op %d: a dependence cycle, or ops out of program order",
			i, dep.From, dep.To)
	case dep.Latency < 0 || dep.Latency > MaxLatency:
		return r.Errorf("dependence %d: latency must be from 0 to %d, not %d", i, MaxLatency, dep.Latency)
	}
	return nil
}
