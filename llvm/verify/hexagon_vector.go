package verify

import (
	"slices"
	"strings"

	"slotwise/llvm/hexagon/isa"
)

const vectorBytes = 128

func defineHVX(a *architecture) {
	for _, name := range numbered("$v", 0, 31) {
		a.define(name, vectorBytes)
	}
	for n, name := range numbered("$w", 0, 15) {
		a.compose(name, numbered("$v", 2*n, 2*n+1)...)
	}
	for _, name := range numbered("$q", 0, 3) {
		a.define(name, vectorBytes/8)
	}
}

// transferVector decodes a vector load or store. Its sources end with a base, an offset and what it stores.
func (p *packet) transferVector(s []int) {
	code := p.current.code
	offset := slices.IndexFunc(s, func(i int) bool { return code.Operands[i].Kind == isa.Immediate })
	base, last := p.value(s[offset-1]), s[len(s)-1]
	at := &location{address: p.add(base, p.value(s[offset])), align: 1, rounds: !strings.Contains(code.Name, "32Ub")}
	if strings.HasSuffix(code.Name, "_pi") {
		p.write(p.register(code.Results-1), at.address)
		at.address = base
	}
	switch {
	case code.Has(isa.Load):
		loaded := p.register(0)
		p.write(loaded, p.loadValue(at, vectorBytes))
		if strings.Contains(code.Name, "_cur_") { // the rest of the packet reads the new value
			p.old[loaded.units[0]] = loaded.units[0]
		}
	case offset > 1: // under a mask
		p.storeValue(at, vectorBytes, p.apply(code.Name, p.value(s[0]), p.value(last)))
	default:
		p.storeValue(at, vectorBytes, p.source(last, code.Has(isa.NewValue)))
	}
}
