package modulo

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"

	"slotwise/sim"
)

// Cause names a kind of bound.
type Cause string

// The causes. The last is a search that found no schedule at any shorter interval.
const (
	ByResources  Cause = "resources"
	ByRecurrence Cause = "recurrence"
	ByRegisters  Cause = "registers"
	BySearch     Cause = "search"
)

// Bounds holds intervals below which no schedule fits.
type Bounds struct {
	Resources, Recurrence int32
	Registers             int32 // 1 if they need no more than those two

	II     int32 // the greatest of those, or more if a search has proved it
	Cause  Cause
	Reason string  // why II cannot be less, for people
	Pool   []int32 // the resources whose demand is II, if any's is
	Cycle  []int32 // the ops of the tightest recurrence
}

// raise takes a bound if it is greater than those so far.
func (b *Bounds) raise(ii int32, cause Cause, format string, args ...any) {
	if ii > b.II {
		b.II, b.Cause, b.Reason, b.Pool = ii, cause, fmt.Sprintf(format, args...), nil
	}
}

// bounds holds for schedules within some limits on registers. It is given one such schedule.
func (l *Loop) bounds(limits []int32, known Schedule, recurrences []Recurrence) Bounds {
	b := Bounds{II: 1, Cause: ByResources, Reason: "an interval is at least one cycle", Resources: 1, Registers: 1}
	for _, pool := range l.pools() {
		work, units := l.demand(pool)
		ii := int32(ceilDiv(work, max(units, 1)))
		b.Resources = max(b.Resources, ii)
		if ii > b.II {
			b.raise(ii, ByResources, "an iteration holds %s for %d unit-cycles, and a cycle has %d",
				l.poolName(pool), work, units)
			b.Pool = pool
		}
	}
	for !newTable(l, b.Resources, nil).admits() {
		b.Resources++
		b.raise(b.Resources, ByResources, "at %d cycles, an op's reservations clash with its own next iteration",
			b.Resources-1)
	}

	tightest := slices.MaxFunc(recurrences, func(a, b Recurrence) int { return cmp.Compare(a.II(), b.II()) })
	b.Recurrence, b.Cycle = max(tightest.II(), 1), tightest.Ops
	b.raise(b.Recurrence, ByRecurrence, "the recurrence through %s takes %d cycles over a distance of %d",
		opList(tightest.Ops), tightest.Latency, tightest.Distance)

	// Stretching a schedule stretches its lifetimes alike, so whether they fit is monotonic in the interval.
	for file, limit := range limits {
		free := int64(limit - l.Invariants[file])
		fits := func(ii int32) bool { // any times that fit will do, and the least are slower to find
			room := free * int64(ii)
			return l.lifetimes(l.rescaled(known, ii, 0), int32(file)) <= room ||
				l.leastLifetimes(ii, int32(file)) <= room
		}
		if least := b.II; limit < unlimited && !fits(least) {
			ii := least + 1 + int32(sort.Search(int(known.II-least-1), func(i int) bool {
				return fits(least + 1 + int32(i))
			}))
			b.Registers = ii
			b.raise(ii, ByRegisters, "at %d cycles, the values live for %d cycles in all, "+
				"and %d registers are left beside the invariants",
				ii-1, l.leastLifetimes(ii-1, int32(file)), free)
		}
	}
	return b
}

func opList(ops []int32) string {
	const most = 12
	var words []string
	for _, op := range ops[:min(len(ops), most)] {
		words = append(words, strconv.Itoa(int(op)))
	}
	if len(ops) > most {
		words = append(words, fmt.Sprintf("and %d more", len(ops)-most))
	}
	if len(ops) == 1 {
		return "op " + words[0]
	}
	return "ops " + strings.Join(words, ", ")
}

// pools lists the sets of resources whose total work bounds the interval: each alone, and those that choices share.
func (l *Loop) pools() [][]int32 {
	patterns := make([][]sim.Pattern, len(l.kinds))
	for i, k := range l.kinds {
		for _, holds := range k.choices {
			patterns[i] = append(patterns[i], sim.Pattern{Holds: holds})
		}
	}
	pools := make([][]int32, len(l.Resources))
	for r := range pools {
		pools[r] = []int32{int32(r)}
	}
	return append(pools, sim.FindPools(patterns)...)
}

// work returns the least unit-cycles that one of a kind's choices takes from a pool.
func (k *kind) work(pool []int32) (least int64) {
	for i, holds := range k.choices {
		var sum int64
		for _, hold := range holds {
			if slices.Contains(pool, hold.Resource) {
				sum += int64(hold.Units)
			}
		}
		if i == 0 || sum < least {
			least = sum
		}
	}
	return least
}

// demand returns the least unit-cycles that an iteration takes from a pool, and the pool's units.
func (l *Loop) demand(pool []int32) (work, units int64) {
	for i := range l.kinds {
		work += l.kinds[i].work(pool) * int64(l.kinds[i].count)
	}
	for _, r := range pool {
		units += int64(l.Resources[r].Units)
	}
	return work, units
}

// Load is the share of a resource that an iteration must take at an interval.
func (l *Loop) Load(resource, ii int32) float32 {
	work, units := l.demand([]int32{resource})
	return float32(work) / float32(max(units, 1)*int64(ii))
}

func (l *Loop) poolName(pool []int32) string {
	names := make([]string, len(pool))
	for i, r := range pool {
		names[i] = cmp.Or(l.Resources[r].Name, fmt.Sprint("resource ", r))
	}
	return strings.Join(names, " or ")
}
