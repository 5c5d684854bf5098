package vliw

import (
	"slices"

	"slotwise/llvm/hexagon/isa"
	"slotwise/llvm/mir"
)

// In a :mem_noshuf packet a load sees the store beside it. LLVM makes such packets, and this package takes them apart.
// qemu 7.2 gives the load the old value if the last packet with any predicate had an op in slot 1 that did not run.

func (b *block) loadsAfterStore() bool {
	return slices.ContainsFunc(b.slots, func(s slot) bool { return s.afterStore })
}

// Fragile reports whether that last packet can lie in a caller or a callee. Changing those
// could then change what this function computes on qemu, so it may be kept only Shielded.
func (f *Function) Fragile() bool {
	if !slices.ContainsFunc(slices.Collect(f.blocks()), (*block).loadsAfterStore) {
		return false
	}
	seen := map[*block]bool{}
	var reaches func(b *block, from int) bool
	reaches = func(b *block, from int) bool {
		for first, end := range b.packets() {
			tests := slices.ContainsFunc(b.slots[first:end], func(s slot) bool { return s.form != nil && s.form.Guard != isa.None })
			if first >= from && (tests || slices.ContainsFunc(b.slots[first:end], func(s slot) bool { return s.afterStore })) {
				return !tests
			}
		}
		return slices.ContainsFunc(b.ways, func(w way) bool {
			fresh := !seen[w.to]
			seen[w.to] = true
			return fresh && reaches(w.to, 0)
		})
	}
	for b := range f.blocks() {
		for i, o := range b.ops {
			if o.is(isa.Call) && reaches(b, i+1) {
				return true
			}
		}
	}
	return reaches(f.entry, 0)
}

// Shielded returns LLVM's code with a packet on entry and after each call that has a predicate, and does nothing.
func Shielded(f *mir.Function) (*mir.Function, error) {
	blocks, err := f.Blocks()
	if err != nil {
		return nil, err
	}
	shield := &mir.Instruction{Text: "$r28 = A2_tfrt $p0, $r28"}
	calls := func(in *mir.Instruction) bool {
		code := isa.Lookup(in.Opcode)
		return code != nil && code.Has(isa.Call)
	}
	for i, b := range blocks {
		var code []*mir.Instruction
		if i == 0 {
			code = append(code, shield)
		}
		for _, in := range b.Instructions {
			if code = append(code, in); calls(in) || slices.ContainsFunc(in.Bundled, calls) {
				code = append(code, shield)
			}
		}
		b.Instructions = code
	}
	return f.With(mir.Body(blocks)), nil
}
