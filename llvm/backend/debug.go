package backend

import (
	"slices"

	"slotwise/llvm/target"
)

// debugRecord says where a variable or a label is, from some point of a region on.
type debugRecord struct {
	op     *op
	before int32         // the node that follows it in the first order
	values map[int]int32 // by operand, for the registers that the region may change
}

func (d *debugRecord) findValues(current map[target.Unit]int32) {
	d.values = map[int]int32{}
	for i, operand := range d.op.parts[0].Operands {
		if !operand.holdsValue() {
			continue
		}
		if id, found := current[operand.Register.Units[0]]; found {
			d.values[i] = id
		}
	}
}

// debugWriter puts the records of a region back among its ops. They keep their blocks, and their order for each
// variable. Each follows the ops that compute what it names.
// A location that is no longer true there is dropped.
type debugWriter struct {
	r       *region
	pending []debugRecord
}

func (r *region) newDebugWriter() *debugWriter { return &debugWriter{r, slices.Clone(r.debug)} }

// appendDue adds the records that belong just before a node.
func (w *debugWriter) appendDue(ops []*op, n int32) []*op {
	waiting := map[string]bool{}
	w.pending = slices.DeleteFunc(w.pending, func(d debugRecord) bool {
		if waiting[d.subject()] || !w.isDue(&d, n) {
			waiting[d.subject()] = true
			return false
		}
		ops = append(ops, w.r.relocated(&d, w.r.time[n]))
		return true
	})
	return ops
}

// subject returns the metadata node of the record's variable or label.
func (d *debugRecord) subject() string {
	in := d.op.parts[0]
	if in.Opcode.Name == "DBG_VALUE" {
		return in.Operands[2].Text
	}
	return in.Operands[0].Text
}

func (w *debugWriter) isDue(d *debugRecord, n int32) bool {
	r := w.r
	if r.nodes[n].ends != nil && d.before <= n {
		return true
	}
	for earlier := d.before - 1; earlier >= 0; earlier-- {
		if r.nodes[earlier].ends != nil && r.time[earlier] >= r.time[n] {
			return false
		}
	}
	for _, id := range d.values {
		if def := r.values[id].def; def != onEntry && def < d.before && r.time[def] >= r.time[n] {
			return false
		}
	}
	// A record that names no new value waits for the op that it followed, so that it does not come too early.
	return len(d.values) > 0 || d.before == 0 || r.time[d.before-1] < r.time[n]
}

// relocated returns a record with the registers that hold its values just before some time.
func (r *region) relocated(d *debugRecord, time int32) *op {
	in := d.op.parts[0].clone()
	for i := range in.Operands {
		operand := &in.Operands[i]
		if !operand.holdsValue() {
			continue
		}
		if id, found := d.values[i]; found {
			operand.Register = r.registerAt(operand.Register, id, d.before, time)
		} else if r.available.Overlaps(operand.Register.Set) {
			operand.Register = nil // it was dead already, so it may have been given to another value
		}
		if operand.Register == nil {
			operand.Text = "$noreg"
		}
	}
	return r.f.newOp(nil, in)
}

// registerAt returns the register that holds a value just before some time, or nil. The value was seen before a node.
func (r *region) registerAt(register *target.Register, id, seenBefore, time int32) *target.Register {
	v := &r.values[id]
	written := r.start() - 1
	if v.def != onEntry && v.def < seenBefore {
		written = r.time[v.def]
	}
	if written >= time || v.def >= seenBefore && !v.isCarried || register.Widest == nil {
		return nil
	}
	register = register.Widest.Shifted(register, int(r.shifts[v.web]))
	for i := 0; register != nil && i < len(register.Units); i++ {
		for _, held := range r.holders[register.Units[i]] {
			if def := r.values[held].def; def != onEntry && written < r.time[def] && r.time[def] < time {
				return nil
			}
		}
	}
	return register
}

// recordsOf returns the records that name one result of a node, to stand straight after it.
// In a pipelined loop a variable then shows its latest value, of whichever iteration.
func (r *region) recordsOf(n int32) []*op {
	var ops []*op
	for _, d := range r.debug {
		for _, id := range d.values {
			if len(d.values) == 1 && r.values[id].def == n {
				d.before = max(d.before, n+1)
				ops = append(ops, r.relocated(&d, r.time[n]+1))
			}
		}
	}
	return ops
}

// withoutLocations returns the region's records with every location that it may change left out.
func (r *region) withoutLocations() []*op {
	var ops []*op
	for _, d := range r.debug {
		d.values = nil
		in := r.relocated(&d, 0).parts[0]
		for i, operand := range in.Operands {
			if operand.holdsValue() && r.inductions.Overlaps(operand.Register.Set) {
				in.Operands[i] = Operand{Text: "$noreg"}
			}
		}
		if in.Opcode.Name != "DBG_LABEL" {
			ops = append(ops, r.f.newOp(nil, in))
		}
	}
	return ops
}
