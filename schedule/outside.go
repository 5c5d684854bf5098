package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"slotwise/internal/files"
	"slotwise/sim"
)

// maxIdleCycles is how far past a region's horizon a schedule from outside may reach.
const maxIdleCycles = 1 << 20

const noAlternatives = `region %q: found no alternatives that fit these cycles; ` +
	`if there are some, give them as "choices"`

// Claim is a schedule that was made elsewhere, as `schedule --json` would print it. Nothing in it is trusted.
type Claim struct {
	Name      string  `json:"name"`
	Issue     []int   `json:"issue"`
	Choices   []int   `json:"choices"`
	II        *int    `json:"ii"`
	Cycles    *int    `json:"cycles"`
	Registers *int    `json:"registers"`
	Seconds   float64 `json:"seconds"`

	Others jsontext.Value `json:",inline"` // what its maker says besides, such as a bound

	file string
	line int
}

// Errorf returns an error at the claim's line.
func (c *Claim) Errorf(format string, args ...any) error {
	return files.Errorf(c.file, c.line, format, args...)
}

// ReadClaims reads a file with one schedule for each of regions, in any order, and returns them in the regions' order.
func ReadClaims(path string, regions []*sim.Region) ([]*Claim, error) {
	names, place := make([]string, len(regions)), make(map[string]int, len(regions))
	for i, r := range regions {
		names[i], place[r.Name] = r.Name, i
	}
	claims := make([]*Claim, len(regions))
	_, err := sim.ReadEach([]string{path}, func(file string, text []byte) ([]*Claim, error) {
		return nil, sim.DecodeLines(file, text, nil, func(c *Claim, line int) error {
			c.file, c.line = file, line
			i, known := place[c.Name]
			switch {
			case c.Name == "" || c.Issue == nil:
				return c.Errorf(`a schedule needs its region's "name", and the "issue" cycle of each op`)
			case !known:
				return c.Errorf("no region is named %q%s", c.Name, files.Suggest(c.Name, names))
			case claims[i] != nil:
				return c.Errorf("region %q has a schedule on line %d too", c.Name, claims[i].line)
			case c.Seconds < 0 || c.Seconds > 1e9:
				return c.Errorf(`"seconds" must be from 0 to 1e9, not %v`, c.Seconds)
			}
			claims[i] = c
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	if i := slices.Index(claims, nil); i >= 0 {
		return nil, files.Errorf(path, 0,
			"it has no schedule of region %q; each region needs one, or the sums would not compare", names[i])
	}
	return claims, nil
}

// Schedule returns the claim's cycles and any choices, once they have the right shape for a graph.
func (c *Claim) Schedule(g *sim.Graph) (sim.Schedule, error) {
	s := sim.NewSchedule(g)
	if len(c.Issue) != len(s.Issue) || c.Choices != nil && len(c.Choices) != len(s.Issue) {
		return s, c.Errorf(`region %q has %d ops, so "issue" and any "choices" need as many numbers`, c.Name, g.Len())
	}
	for op, cycle := range c.Issue {
		if last := int(g.Horizon) + maxIdleCycles; cycle < 0 || cycle > last {
			return s, c.Errorf("region %q: op %d must issue in a cycle from 0 to %d, not %d", c.Name, op, last, cycle)
		}
		choice := 0
		if c.Choices != nil {
			choice = c.Choices[op]
		}
		if count := len(g.Patterns[g.Nodes[op].Class]); choice < 0 || choice >= count {
			return s, c.Errorf("region %q: op %d must take an alternative from 0 to %d, not %d",
				c.Name, op, count-1, choice)
		}
		s.Set(int32(op), int32(cycle), choice)
	}
	return s, nil
}

// Confirm refuses a figure that the claim states and the checker does not find.
func (c *Claim) Confirm(key string, stated *int, found int) error {
	if stated != nil && *stated != found {
		return c.Errorf("region %q: it says %q is %d, but the schedule has %d", c.Name, key, *stated, found)
	}
	return nil
}

// check returns the schedule of a block, if it is legal and has the figures that it states.
func (c *Claim) check(m *sim.Machine, r *sim.Region, g *sim.Graph) (sim.Schedule, error) {
	s, err := c.Schedule(g)
	switch {
	case err != nil:
		return s, err
	case c.II != nil:
		return s, c.Errorf(`region %q is no loop, so its schedule has no "ii"`, c.Name)
	case c.Choices == nil && g.HasChoices && !chooseAlternatives(g, s):
		return s, c.Errorf(noAlternatives, c.Name)
	}
	verdict, err := sim.Check(m, r, s)
	if mistake, ok := errors.AsType[*files.Error](err); ok { // which names the region's file
		err = errors.New(mistake.Message)
	}
	if err != nil {
		return s, c.Errorf("%v", err)
	}
	return s, errors.Join(c.Confirm("cycles", c.Cycles, verdict.Cycles),
		c.Confirm("registers", c.Registers, verdict.Registers))
}

// chooseAlternatives looks for a pattern for each op with which a schedule fits, by backtracking in order of issue.
func chooseAlternatives(g *sim.Graph, s sim.Schedule) bool {
	roomy := *g
	roomy.Horizon = max(g.Horizon, g.Cycles(s))
	var table sim.Table
	table.Reset(&roomy)
	order, choice := s.Order(), 0
	for at, work := 0, 10_000_000+100*len(s.Issue); at < len(order); work-- {
		op := order[at]
		switch patterns := g.Patterns[g.Nodes[op].Class]; {
		case work == 0, at == 0 && choice == len(patterns):
			return false
		case choice == len(patterns):
			at--
			table.Free(g.Pattern(s, order[at]), s.Issue[order[at]])
			choice = s.Choice(order[at]) + 1
		case table.Fits(&patterns[choice], s.Issue[op]):
			table.Reserve(&patterns[choice], s.Issue[op])
			s.Set(op, s.Issue[op], choice)
			at, choice = at+1, 0
		default:
			choice++
		}
	}
	return true
}

// ReadScheduler returns a scheduler that gives the schedules in a file, once the checker has accepted them all.
func ReadScheduler(path string, m *sim.Machine, regions []*sim.Region) (*Scheduler, error) {
	claims, err := ReadClaims(path, regions)
	if err != nil {
		return nil, err
	}
	if _, loops := Kinds(regions); loops {
		return claimedLoops(path, m, regions, claims)
	}
	graphs, err := sim.LowerAll(m, regions)
	if err != nil {
		return nil, err
	}
	schedules, elapsed := map[string]sim.Schedule{}, map[string]time.Duration{}
	for i, c := range claims {
		if schedules[c.Name], err = c.check(m, regions[i], graphs[i]); err != nil {
			return nil, err
		}
		elapsed[c.Name] = time.Duration(c.Seconds * float64(time.Second))
	}
	solve := func(_ context.Context, g *sim.Graph) (sim.Schedule, int32, error) {
		schedule, ok := schedules[g.Name]
		if !ok {
			return schedule, 0, fmt.Errorf("%s has no schedule of region %q", path, g.Name)
		}
		return schedule, 0, nil
	}
	return &Scheduler{Name: "outside", Label: path, solve: solve, stated: elapsed}, nil
}
