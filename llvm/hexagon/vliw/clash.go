package vliw

import "slices"

// LLVM can put two writes of one register in a packet if nothing reads either, as with volatile
// loads whose values are unused. That does not assemble, so this package takes such packets apart.

func (b *block) clashes() bool {
	return slices.ContainsFunc(b.slots, func(s slot) bool { return s.clashes })
}

// Clashes reports whether the function has such a packet.
func (f *Function) Clashes() bool {
	return slices.ContainsFunc(slices.Collect(f.blocks()), (*block).clashes)
}
