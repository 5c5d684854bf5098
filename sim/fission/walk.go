package fission

import "slices"

// Walk builds a plan by visiting the components in a topological order. It is a value: a copy walks on its own.
type Walk struct {
	*Model
	Closed Set  // the components of the finished loops
	Open   Set  // those of the current loop
	Spent  Cost // on the finished loops

	parts Plan
}

// Move places a component.
type Move struct {
	Component int
	Join      bool // it joins the current loop, and does not start a new one
}

// Moves appends the legal moves to a list. There are none at the end.
func (w Walk) Moves(moves []Move) []Move {
	for c := range w.Ready(w.Closed | w.Open).All() {
		if w.Open != 0 {
			moves = append(moves, Move{c, true})
		}
		moves = append(moves, Move{c, false})
	}
	return moves
}

// Step returns the walk after a legal move.
func (w Walk) Step(move Move) Walk {
	if !move.Join {
		w = w.close()
	}
	w.Open |= Only(move.Component)
	return w
}

func (w Walk) close() Walk {
	if w.Open == 0 {
		return w
	}
	return Walk{
		Model: w.Model, Closed: w.Closed | w.Open, Spent: w.Total(), parts: append(slices.Clip(w.parts), w.Open),
	}
}

// Left returns the components that have no place yet.
func (w Walk) Left() Set { return w.All() &^ (w.Closed | w.Open) }

// Total returns the cost of the components placed so far.
func (w Walk) Total() Cost { return w.Spent + w.PartCost(w.Open, w.Closed) }

// Plan returns the loops so far.
func (w Walk) Plan() Plan { return w.close().parts }
