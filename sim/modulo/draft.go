package modulo

import (
	"math"
	"slices"
)

// A draft gives every op a cycle that its dependences allow, but may overfill resources and registers.
// Its cost is the weighted sum of what is overfull.
type draft struct {
	*Goal
	Schedule
	table  *Table
	rows   []int32 // by op
	deaths []int32 // by value
	weight []int32 // by cell
	files  []int32 // those with a limit

	// clash and crowd are the units too many that add and extend have counted, of resources and of registers.
	clash, crowd int32

	first, last []int32 // by op: the cycles that it must stay within

	moves []move // of the change in hand
	lives []life
	moved []bool // by op
	work  int64
}

// A move remembers where an op was.
type move struct {
	op, cycle, row int32
	choice         uint8
}

// A life remembers a change to a value's lifetime, so that it can be undone.
type life struct{ value, from, to, death int32 }

// newDraft takes over a schedule that meets the dependences.
func newDraft(g *Goal, s Schedule) *draft {
	d := &draft{
		Goal: g, Schedule: s, table: g.tableOf(s, g.Limits),
		rows: make([]int32, g.Len()), deaths: make([]int32, len(g.Values)), moved: make([]bool, g.Len()),
		first: slices.Repeat([]int32{noEarly}, len(g.Ops)), last: slices.Repeat([]int32{noLate}, len(g.Ops)),
	}
	d.weight = make([]int32, len(d.table.Free))
	for op, cycle := range s.Issue {
		d.rows[op] = mod(cycle, s.II)
		for _, value := range g.Writes[op] {
			d.deaths[value] = g.Values[value].Death(s.Issue, s.II)
		}
	}
	for file, limit := range g.Limits {
		if limit < unlimited {
			d.files = append(d.files, int32(file))
		}
	}
	return d
}

// window returns the cycles to which an op can move alone.
func (d *draft) window(op int32) (early, late int32) {
	early, late = d.first[op], d.last[op]
	for _, a := range d.Preds[op] {
		early = max(early, d.Issue[a.Op]+a.Gap(d.II))
	}
	for _, a := range d.Succs[op] {
		late = min(late, d.Issue[a.Op]-a.Gap(d.II))
	}
	return early, late
}

func (d *draft) claims(op int32) []Claim { return d.table.Ways(op)[d.Choices[op]] }

// clashes reports whether an op holds an overfull cell.
func (d *draft) clashes(op int32) bool {
	claims := d.claims(op)
	var free int32
	for i := range claims {
		free |= d.table.Free[d.table.Cell(&claims[i], d.rows[op])]
	}
	return free < 0
}

// price returns what claims would add to the cost.
func (d *draft) price(claims []Claim, row int32) int32 {
	var cost int32
	for i := range claims {
		c := &claims[i]
		cell := d.table.Cell(c, row)
		cost += d.weight[cell] * min(c.Units, max(0, c.Units-d.table.Free[cell]))
	}
	return cost
}

// cheapest returns the choice that costs least in a row. Of equals it takes the first from a given one on.
func (d *draft) cheapest(ways [][]Claim, row int32, from uint8) (choice uint8, cost int32) {
	cost = math.MaxInt32
	for i := range ways {
		if i += int(from); i >= len(ways) {
			i -= len(ways)
		}
		if price := d.price(ways[i], row); price < cost {
			choice, cost = uint8(i), price
		}
	}
	return choice, cost
}

// add is Table.add, and returns the change in cost.
func (d *draft) add(claims []Claim, row, sign int32) int32 {
	var change int32
	for i := range claims {
		c := &claims[i]
		cell := d.table.Cell(c, row)
		before := d.table.Free[cell]
		after := before - sign*c.Units
		d.table.Free[cell] = after
		more := min(before, 0) - min(after, 0)
		change += d.weight[cell] * more
		d.clash += more
	}
	return change
}

// registers returns a file's free registers and their weights, by row.
func (d *draft) registers(file int32) (free, weight []int32) {
	base := (int32(len(d.Resources)) + file) * d.II
	return d.table.Free[base:][:d.II], d.weight[base:][:d.II]
}

// extend lengthens a value's life by the cycles from one up to another, which may be earlier,
// and returns the change in cost.
func (d *draft) extend(value, from, to int32) int32 {
	free, weight := d.registers(d.Values[value].File)
	sign := int32(1)
	if from > to {
		from, to, sign = to, from, -1
	}
	var change, crowd int32
	for row := int(mod(from, d.II)); from < to; from++ {
		before := free[row]
		free[row] = before - sign
		more := min(before, 0) - min(before-sign, 0)
		change += weight[row] * more
		crowd += more
		if row++; row == len(free) {
			row = 0
		}
	}
	d.crowd += crowd
	return change
}

// push starts a change: it moves an op, and with it the ops that its dependences drive along.
// It reports whether that took no more than so many in all. Only their issue cycles change yet.
func (d *draft) push(op, cycle int32, most int) bool {
	now := d.Issue[op]
	if !d.moved[op] {
		if len(d.moves) == most {
			return false
		}
		d.moved[op] = true
		d.moves = append(d.moves, move{op, now, d.rows[op], d.Choices[op]})
	}
	d.Issue[op] = cycle
	d.work++
	if cycle > now {
		for _, a := range d.Succs[op] {
			if first := cycle + a.Gap(d.II); first > d.Issue[a.Op] && !d.push(a.Op, first, most) {
				return false
			}
		}
		return true
	}
	for _, a := range d.Preds[op] {
		if last := cycle - a.Gap(d.II); last < d.Issue[a.Op] && !d.push(a.Op, last, most) {
			return false
		}
	}
	return true
}

// moveClaims brings the resources up to date with the pushes, and returns the change in cost.
func (d *draft) moveClaims() int32 {
	var change int32
	for _, m := range d.moves {
		change += d.add(d.claims(m.op), m.row, -1)
	}
	for _, m := range d.moves {
		row, ways := mod(d.Issue[m.op], d.II), d.table.Ways(m.op)
		if len(ways) > 1 {
			d.Choices[m.op], _ = d.cheapest(ways, row, m.choice)
		}
		d.rows[m.op] = row
		change += d.add(ways[d.Choices[m.op]], row, 1)
	}
	d.work += 3 * int64(len(d.moves))
	return change
}

// moveLives does the same for the registers.
func (d *draft) moveLives() int32 {
	if len(d.files) == 0 {
		return 0
	}
	var change int32
	for _, m := range d.moves {
		cycle := d.Issue[m.op]
		for _, value := range d.Writes[m.op] {
			d.lives = append(d.lives, life{value, cycle, m.cycle, d.deaths[value]})
			change += d.extend(value, cycle, m.cycle)
		}
		for _, read := range d.Reads[m.op] {
			old, death := d.deaths[read.Value], cycle+read.Distance*d.II
			if death < old && old == m.cycle+read.Distance*d.II {
				death = d.Values[read.Value].Death(d.Issue, d.II)
			} else {
				death = max(death, old)
			}
			if death != old {
				d.lives = append(d.lives, life{read.Value, old, death, old})
				d.deaths[read.Value] = death
				change += d.extend(read.Value, old, death)
			}
		}
	}
	d.work += 2 * int64(len(d.lives))
	return change
}

// undoLives and undoClaims each undo their move, and undoPushes ends the change with nothing changed.
func (d *draft) undoLives() {
	for _, l := range slices.Backward(d.lives) {
		d.table.addLife(d.Values[l.value].File, l.to, l.from)
		d.deaths[l.value] = l.death
	}
}

func (d *draft) undoClaims() {
	for _, m := range d.moves {
		d.table.add(d.claims(m.op), d.rows[m.op], -1)
		d.rows[m.op], d.Choices[m.op] = m.row, m.choice
		d.table.add(d.claims(m.op), m.row, 1)
	}
}

func (d *draft) undoPushes() {
	for _, m := range d.moves {
		d.Issue[m.op] = m.cycle
	}
	d.commit()
}

// commit ends the change in hand.
func (d *draft) commit() {
	for _, m := range d.moves {
		d.moved[m.op] = false
	}
	d.moves, d.lives = d.moves[:0], d.lives[:0]
}

// addLifeCosts adds to costs[i], but for a constant, what the registers would cost with an op alone moved
// to cycle from+i.
// A step from one cycle to the next changes only that cycle's row, so the costs are running sums.
func (d *draft) addLifeCosts(costs []int32, op, from int32) {
	now := d.Issue[op]
	for _, file := range d.files {
		var buffer [8]int32
		turns := buffer[:0] // the cycles from which the op is one more value's last use
		var slope int32     // the registers that a step takes
		for _, value := range d.Writes[op] {
			if d.Values[value].File == file {
				slope--
			}
		}
		for _, read := range d.Reads[op] {
			if d.Values[read.Value].File != file {
				continue
			}
			if turn := d.deathWithout(op, read) - read.Distance*d.II; turn <= from {
				slope++
			} else if turn < from+int32(len(costs)) {
				turns = append(turns, turn)
			}
		}
		if slope == 0 && len(turns) == 0 {
			continue
		}
		free, weight := d.registers(file)
		row := int(mod(from, d.II))
		var sum int32
		for i := 1; i < len(costs); i++ {
			cycle := from + int32(i) - 1
			for _, turn := range turns {
				if turn == cycle {
					slope++
				}
			}
			left := free[row]
			if cycle < now {
				left += slope
			}
			sum += weight[row] * (min(left, 0) - min(left-slope, 0))
			costs[i] += sum
			if row++; row == len(free) {
				row = 0
			}
		}
	}
}

// deathWithout returns when a value would die if an op did not read it.
func (d *draft) deathWithout(op int32, read Read) int32 {
	death := d.deaths[read.Value]
	if death > d.Issue[op]+read.Distance*d.II {
		return death
	}
	death = noEarly
	for _, use := range d.Values[read.Value].Uses {
		if use.Op != op {
			death = max(death, d.Issue[use.Op]+use.Distance*d.II)
		}
	}
	return death
}

// rescaled fits a schedule to another interval. It drops or doubles evenly spaced rows, whose places
// depend on an offset, and then delays ops until the dependences hold.
func (l *Loop) rescaled(s Schedule, ii, offset int32) Schedule {
	scaled := s.Clone()
	scaled.II = ii
	scaled.normalise()
	for op, cycle := range scaled.Issue {
		scaled.Issue[op] = int32(int64(cycle+offset) * int64(ii) / int64(s.II))
	}
	stretch(scaled.Issue, l.Succs, ii, false)
	return scaled
}
