package modulo

import (
	"slices"

	"slotwise/sim"
)

// A roster lists the ops in each row of a table, and so finds who holds a cell.
type roster struct {
	table       *Table
	choices     []uint8   // by op; its owner keeps them current
	first, next []int32   // by row and by op: linked lists
	offsets     [][]int32 // by column: the rows, from an op's own, in which any op claims it
}

type holder struct{ op, units int32 }

func newRoster(t *Table, choices []uint8) roster {
	r := roster{
		table: t, choices: choices, first: slices.Repeat([]int32{sim.None}, int(t.II)),
		next: make([]int32, len(choices)), offsets: make([][]int32, len(t.Free)/int(t.II)),
	}
	for _, ways := range t.ways {
		for _, claims := range ways {
			for _, c := range claims {
				if !slices.Contains(r.offsets[c.Resource], c.At) {
					r.offsets[c.Resource] = append(r.offsets[c.Resource], c.At)
				}
			}
		}
	}
	return r
}

func (r *roster) add(op, row int32) { r.next[op], r.first[row] = r.first[row], op }

func (r *roster) remove(op, row int32) {
	link := &r.first[row]
	for *link != op {
		link = &r.next[*link]
	}
	*link = r.next[op]
}

// holders appends the ops that claim a cell.
func (r *roster) holders(holders []holder, cell int32) []holder {
	t := r.table
	column := cell / t.II
	if t.Buffered(column) {
		for row := range t.II {
			holders = r.holdersIn(holders, row, cell)
		}
		return holders
	}
	for _, at := range r.offsets[column] {
		holders = r.holdersIn(holders, t.Row(cell-at), cell)
	}
	return holders
}

func (r *roster) holdersIn(holders []holder, row, cell int32) []holder {
	for op := r.first[row]; op != sim.None; op = r.next[op] {
		claims := r.table.Ways(op)[r.choices[op]]
		for i := range claims {
			if claims[i].Units > 0 && r.table.Cell(&claims[i], row) == cell {
				holders = append(holders, holder{op, claims[i].Units})
			}
		}
	}
	return holders
}
