package sched

import (
	"slices"

	"slotwise/sim"
)

// Pressure tracks exactly which values are live between the ops picked at one end and all the rest.
// An op's result may take the register of an operand that it is the last to read.
type Pressure struct {
	g        *sim.Graph
	atBottom bool
	unread   []int32 // by value: users yet to be picked
	live     []bool
	count    []int32 // by register file
}

// NewPressure starts with what is live on entry, or at the bottom with what is live on exit.
func NewPressure(g *sim.Graph, atBottom bool) *Pressure {
	p := &Pressure{
		g: g, atBottom: atBottom, unread: make([]int32, len(g.Values)),
		live: make([]bool, len(g.Values)), count: make([]int32, len(g.Files)),
	}
	for i, value := range g.Values {
		p.unread[i] = int32(len(g.Users(int32(i))))
		p.set(int32(i), atBottom && value.LiveOut || !atBottom && value.Def == sim.None)
	}
	return p
}

// Count returns how many values of a register file are live.
func (p *Pressure) Count(file int32) int32 { return p.count[file] }

// Live reports whether a value is live.
func (p *Pressure) Live(value int32) bool { return p.live[value] }

// Delta returns how picking an op would change the Count of a file.
func (p *Pressure) Delta(op, file int32) int32 {
	var delta int32
	for _, value := range p.g.Uses(op) {
		delta += p.change(value, file, p.liveAfterUse(value))
	}
	for _, value := range p.g.Defs(op) {
		delta += p.change(value, file, p.liveAfterDef(value))
	}
	return delta
}

// Add records a pick. The driver calls it for a zone's own tracker.
func (p *Pressure) Add(op int32) {
	for _, value := range p.g.Uses(op) {
		p.set(value, p.liveAfterUse(value))
		p.unread[value]--
	}
	for _, value := range p.g.Defs(op) {
		p.set(value, p.liveAfterDef(value))
	}
}

func (p *Pressure) liveAfterUse(value int32) bool {
	return p.atBottom || p.unread[value] > 1 || p.g.Values[value].LiveOut
}

func (p *Pressure) liveAfterDef(value int32) bool {
	return !p.atBottom && (p.unread[value] > 0 || p.g.Values[value].LiveOut)
}

func (p *Pressure) change(value, file int32, live bool) int32 {
	switch {
	case live == p.live[value] || p.g.Values[value].File != file:
		return 0
	case live:
		return 1
	}
	return -1
}

func (p *Pressure) set(value int32, live bool) {
	file := p.g.Values[value].File
	p.count[file] += p.change(value, file, live)
	p.live[value] = live
}

// LiveRange returns the cycles in which a value needs a register, in a schedule that ends at end:
// from birth until, but not in, death.
func LiveRange(g *sim.Graph, s sim.Schedule, value, end int32) (birth, death int32) {
	if def := g.Values[value].Def; def != sim.None {
		birth, death = s.Issue[def], s.Issue[def]+1
	}
	if g.Values[value].LiveOut {
		return birth, end
	}
	for _, user := range g.Users(value) {
		death = max(death, s.Issue[user])
	}
	return birth, death
}

// Profile holds the number of live values, by register file and then cycle.
type Profile [][]int32

// NewProfile measures a finished schedule.
func NewProfile(g *sim.Graph, s sim.Schedule) Profile {
	profile, end := make(Profile, len(g.Files)), g.Cycles(s)
	for file := range profile {
		profile[file] = make([]int32, end+2) // an op of no latency may define a value in the end cycle
	}
	for i, value := range g.Values {
		birth, death := LiveRange(g, s, int32(i), end)
		profile[value.File][birth]++
		profile[value.File][death]--
	}
	for _, live := range profile {
		for cycle := range live[1:] {
			live[cycle+1] += live[cycle]
		}
	}
	return profile
}

// Peak returns the most values of a file that are live in one cycle.
func (p Profile) Peak(file int32) int32 { return slices.Max(p[file]) }
