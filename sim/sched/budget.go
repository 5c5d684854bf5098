package sched

import (
	"math"
	"slices"

	"slotwise/sim"
)

// A guide is an order of the ops that needs few registers. A position is an index into it.
type guide struct {
	g     *sim.Graph
	ops   []int32
	live  [][]int32 // by register file and position: the values live after that op
	users [][]int32 // by value: the positions that read it, ascending
}

func newGuide(g *sim.Graph, ops []int32) *guide {
	gd := &guide{g: g, ops: ops, live: make([][]int32, len(g.Files)), users: make([][]int32, len(g.Values))}
	total := 0
	for op := range g.Len() {
		total += len(g.Uses(op))
	}
	positions := make([]int32, total)
	for value := range gd.users {
		count := len(g.Users(int32(value)))
		gd.users[value] = positions[:0:count]
		positions = positions[count:]
	}
	pressure := NewPressure(g, false)
	for position, op := range ops {
		pressure.Add(op)
		for file := range gd.live {
			gd.live[file] = append(gd.live[file], pressure.Count(int32(file)))
		}
		for _, value := range g.Uses(op) {
			gd.users[value] = append(gd.users[value], int32(position))
		}
	}
	return gd
}

// A budget says which ops may jump ahead of a guide. As in the banker's algorithm, one may
// only if all that it passes could still follow in the guide's order and stay under their ceilings.
// So a greedy scheduler cannot fill the registers with values that it has no room to consume.
type budget struct {
	*guide
	overdraft []int32   // by file
	window    []int32   // the first positions that are not taken
	next      int32     // the first position past the window
	taken     []bool    // by position
	extra     [][]int32 // by file and position: what the jumps so far add to guide.live
	readers   []int32   // by value: how many of its users run up to the last that is not taken
	room      []int32   // by file: the least room at any position passed since rewind
}

func newBudget(gd *guide, window int, overdraft int32) *budget {
	b := &budget{
		guide: gd, taken: make([]bool, len(gd.ops)), readers: make([]int32, len(gd.users)),
		room: make([]int32, len(gd.live)),
	}
	for ; int(b.next) < min(window, len(gd.ops)); b.next++ {
		b.window = append(b.window, b.next)
	}
	for value, users := range gd.users {
		b.readers[value] = int32(len(users))
	}
	b.overdraft = make([]int32, len(gd.live))
	b.extra = make([][]int32, len(gd.live))
	for file, live := range gd.live {
		b.extra[file] = make([]int32, len(live))
		if slices.ContainsFunc(live, func(count int32) bool { return int(count) > gd.g.Files[file].Registers }) {
			b.overdraft[file] = overdraft
		}
	}
	return b
}

func (b *budget) ceiling(file int, position int32) int32 {
	if limit := b.g.Files[file].Registers; limit > 0 {
		return max(int32(limit), b.live[file][position]+b.overdraft[file])
	}
	return math.MaxInt32
}

// rewind starts a walk along the window, from the values live now.
func (b *budget) rewind(now *Pressure) {
	for file := range b.room {
		b.room[file] = b.ceiling(file, b.window[0]) - now.Count(int32(file))
	}
}

// pass moves the walk beyond a position.
func (b *budget) pass(position int32) {
	for file := range b.room {
		b.room[file] = min(b.room[file], b.ceiling(file, position)-b.live[file][position]-b.extra[file][position])
	}
}

// allows reports whether an op that adds so many values to each file may jump all that the walk has passed.
func (b *budget) allows(growth []int32) bool {
	for file, room := range b.room {
		if growth[file] > max(room, 0) {
			return false
		}
	}
	return true
}

// take moves the op at a place in the window ahead of those before it.
func (b *budget) take(place int) {
	position, passed := b.window[place], b.window[:place]
	op := b.ops[position]
	b.taken[position] = true
	for _, value := range b.g.Defs(op) {
		if b.readers[value] > 0 || b.g.Values[value].LiveOut {
			b.add(value, passed, 1)
		}
	}
	for _, value := range b.g.Uses(op) {
		users := b.users[value][:b.readers[value]]
		if b.g.Values[value].LiveOut || users[len(users)-1] != position {
			continue
		}
		// The value now dies at its previous user, or at once.
		for len(users) > 0 && b.taken[users[len(users)-1]] {
			users = users[:len(users)-1]
		}
		from := 0
		b.readers[value] = int32(len(users))
		if len(users) > 0 {
			from, _ = slices.BinarySearch(passed, users[len(users)-1])
		}
		b.add(value, passed[from:], -1)
	}
	b.window = slices.Delete(b.window, place, place+1)
	if int(b.next) < len(b.ops) {
		b.window = append(b.window, b.next)
		b.next++
	}
}

func (b *budget) add(value int32, positions []int32, count int32) {
	extra := b.extra[b.g.Values[value].File]
	for _, position := range positions {
		extra[position] += count
	}
}
