package block

import (
	"fmt"
	"maps"
	"slices"

	"slotwise/sim"
	"slotwise/sim/corpus"
)

// structure is a region's fingerprint, however it spells a machine's classes.
func structure(m *sim.Machine, r *sim.Region) uint64 {
	spelled := *r
	spelled.Ops = slices.Clone(r.Ops)
	for i, op := range r.Ops {
		if class, ok := m.ClassNamed(op.Class); ok {
			spelled.Ops[i].Class = m.Classes[class].Name
		}
	}
	return corpus.Fingerprint(&spelled)
}

// cut divides a region of more than limit ops into runs of about equal length.
func cut(r *sim.Region, limit int) []*sim.Region {
	if len(r.Ops) <= limit {
		return []*sim.Region{r}
	}
	lastUse := map[string]int{}
	for i, op := range r.Ops {
		for _, value := range op.Use {
			lastUse[value] = i
		}
	}
	for _, value := range r.LiveOut {
		lastUse[value] = len(r.Ops)
	}

	count := (len(r.Ops) + limit - 1) / limit
	size := (len(r.Ops) + count - 1) / count
	var pieces []*sim.Region
	for start := 0; start < len(r.Ops); start += size {
		end := min(start+size, len(r.Ops))
		name := fmt.Sprintf("%s[%d:%d]", r.Name, start, end)
		piece := &sim.Region{Name: name, Function: r.Function, Ops: slices.Clone(r.Ops[start:end])}
		named := map[string]bool{}
		for i, op := range piece.Ops {
			for _, value := range slices.Concat(op.Use, op.Def) {
				named[value] = true
			}
			if start > 0 { // it counted from the whole region's entry
				piece.Ops[i].Release = 0
			}
		}
		piece.Files = map[string]string{}
		for _, value := range slices.Sorted(maps.Keys(named)) {
			if lastUse[value] >= end {
				piece.LiveOut = append(piece.LiveOut, value)
			}
			if file, ok := r.Files[value]; ok {
				piece.Files[value] = file
			}
		}
		pieces = append(pieces, piece)
	}
	pieces[0].Held = r.Held
	for _, dep := range r.Deps {
		if i := dep.From / size; i == dep.To/size {
			within := sim.Dep{From: dep.From % size, To: dep.To % size, Latency: dep.Latency}
			pieces[i].Deps = append(pieces[i].Deps, within)
		}
	}
	return pieces
}
