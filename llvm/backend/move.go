package backend

import (
	"math/rand/v2"
	"slices"
)

// journal lists the changes since the last keep or undo.
type journal struct {
	moves   []moved
	renames []renamed
}

type moved struct{ node, by int32 }

type renamed struct {
	web   int32
	shift int16
}

// slide takes a node some places later, or earlier if by is negative. Those between make room.
func (r *region) slide(n, by int32) {
	direction := int32(1)
	if by < 0 {
		direction = -1
	}
	at := r.place(r.time[n])
	for range by * direction {
		next := at + direction
		if next == r.len() {
			next = 0
		} else if next < 0 {
			next = r.last()
		}
		other := r.order[next]
		r.order[at] = other
		r.time[other] -= direction
		at = next
	}
	r.order[at] = n
	r.time[n] += by
}

func (r *region) move(n, by int32) {
	if by != 0 {
		r.journal.moves = append(r.journal.moves, moved{n, by})
		r.slide(n, by)
	}
}

func (r *region) shiftWeb(w int32, shift int16) {
	r.journal.renames = append(r.journal.renames, renamed{w, r.shifts[w]})
	r.setShift(w, shift)
}

// room returns how many places a node can go in a direction, 1 or -1, and the node that stops it there.
func (r *region) room(n, direction int32) (places, stop int32) {
	stop = r.last()
	arcs := r.nodes[n].succs
	places = r.time[stop] + (r.stages-1)*r.len() - r.time[n] - 1
	if direction < 0 {
		arcs = r.nodes[n].preds
		places = r.time[n] - r.start()
	}
	for _, a := range arcs {
		if gap := (r.time[a.node]-r.time[n])*direction + a.distance*r.len() - 1; gap < places {
			places, stop = gap, a.node
		}
	}
	return places, stop
}

// push moves a node up to some places in a direction. It takes along the nodes that stop it, at most *carry of them.
func (r *region) push(n, direction, places int32, carry *int) {
	for {
		room, stop := r.room(n, direction)
		if room >= places || stop == r.last() || *carry == 0 {
			r.move(n, direction*min(room, places))
			return
		}
		*carry--
		from, moves := r.time[n], len(r.journal.moves)
		r.push(stop, direction, places-room, carry)
		if len(r.journal.moves) == moves || r.time[n] != from {
			*carry = 0
			places = min(places, room)
		}
	}
}

// settle finds registers for the journal's moves and keeps them, or else undoes them. It reports which.
func (r *region) settle(random *rand.Rand) bool {
	for _, m := range r.journal.moves {
		if !r.repair(m.node, random) {
			r.undo()
			return false
		}
	}
	r.journal.clear()
	return true
}

func (r *region) undo() {
	for _, each := range slices.Backward(r.journal.renames) {
		r.setShift(each.web, each.shift)
	}
	for _, m := range slices.Backward(r.journal.moves) {
		r.slide(m.node, -m.by)
	}
	r.journal.clear()
}

func (j *journal) clear() { j.moves, j.renames = j.moves[:0], j.renames[:0] }

// restore goes back to a schedule that was copied earlier.
func (r *region) restore(s *schedule) {
	r.copyFrom(s)
	r.fillHolders()
}
