package spill

import "slotwise/sim"

// linearise puts a schedule's ops in one line. Within a cycle those that free registers
// go first where dependences allow, so that the others can take them.
func linearise(g *sim.Graph, s sim.Schedule) []int32 {
	growth := make([]int32, g.Len()) // in halves of a register
	for i, value := range g.Values {
		if value.Def != sim.None {
			growth[value.Def] += 2
		}
		if value.LiveOut {
			continue
		}
		var last, sharers int32
		for _, user := range g.Users(int32(i)) {
			if s.Issue[user] > last {
				last, sharers = s.Issue[user], 0
			}
			if s.Issue[user] == last {
				sharers++
			}
		}
		for _, user := range g.Users(int32(i)) {
			if s.Issue[user] == last {
				growth[user] -= max(1, 2/sharers)
			}
		}
	}

	byCycle, order := s.Order(), make([]int32, 0, g.Len())
	blockers := make([]int32, g.Len())
	var ready sim.Heap
	for next := 0; next < len(byCycle); {
		cycle := s.Issue[byCycle[next]]
		for ; next < len(byCycle) && s.Issue[byCycle[next]] == cycle; next++ {
			op := byCycle[next]
			for _, e := range g.Preds(op) {
				if s.Issue[e.Op] == cycle {
					blockers[op]++
				}
			}
			if blockers[op] == 0 {
				ready.Push(growth[op], op)
			}
		}
		for len(ready) > 0 {
			op := ready.Pop()
			order = append(order, op)
			for _, e := range g.Succs(op) {
				if s.Issue[e.Op] != cycle {
					continue
				}
				blockers[e.Op]--
				if blockers[e.Op] == 0 {
					ready.Push(growth[e.Op], e.Op)
				}
			}
		}
	}
	return order
}
