package verify

import (
	"strings"

	"slotwise/llvm/hexagon/isa"
)

// transfer decodes an ordinary load or store.
func (p *packet) transfer(s []int) {
	code := p.current.code
	isStore, data, mode := p.current.memory[1] == "store", p.current.memory[2], p.current.memory[3]
	at := &location{address: p.value(s[0]), align: int64(code.Bytes)}
	switch mode {
	case "io":
		at.address = p.add(at.address, p.value(s[1]))
	case "pi":
		p.write(p.register(code.Results-1), p.add(at.address, p.value(s[1])))
	case "ap":
		p.write(p.register(code.Results-1), at.address)
	case "rr":
		at.address = p.indexed(at.address, p.value(s[1]), p.immediate(s[2]))
	case "ur":
		at.address = p.indexed(p.value(s[2]), at.address, p.immediate(s[1]))
	}
	size, last := int64(code.Bytes), s[len(s)-1]
	switch {
	case !isStore:
		p.load(at, p.register(0), size, data)
	case data == "rf":
		p.storeValue(at, size, p.apply("high half", p.value(last)))
	case code.Has(isa.NewValue):
		unit := p.source(last, true)
		was := p.old[unit]
		p.old[unit] = unit
		p.store(at, last, size)
		p.old[unit] = was
	default:
		p.store(at, last, size)
	}
}

// modify decodes an instruction such as memw(r0+#4) += r1.
func (p *packet) modify(s []int) {
	size, address := int64(p.current.code.Bytes), p.add(p.value(s[0]), p.value(s[1]))
	old := p.loadValue(&location{address: address, align: size}, size)
	p.storeValue(&location{address: address, align: size}, size, p.apply(p.in.Opcode, old, p.value(s[2])))
}

// unusualAccess decodes the loads that unpack or shift in what they read. Any other access is opaque.
func (p *packet) unusualAccess(s []int) {
	code := p.current.code
	operation, mode, _ := strings.Cut(p.current.operation, "_")
	if code.Has(isa.Store) || mode != "io" && mode != "pi" {
		p.opaque()
		return
	}
	base, step := p.value(s[len(s)-2]), p.value(s[len(s)-1])
	at := &location{address: p.add(base, step), align: int64(code.Bytes)}
	if mode == "pi" {
		p.write(p.register(1), at.address)
		at.address = base
	}
	loaded := p.loadValue(at, int64(code.Bytes))
	p.derive(p.register(0), p.apply(operation, append(p.gather(s[:len(s)-2]), loaded)...), 0)
}

func (p *packet) allocateFrame(s []int) {
	record := p.offset(p.read(p.named("$r29"))[0], -8)
	p.facts = savedRegisters()
	p.write(p.named("$r29"), p.offset(record, -p.immediate(s[len(s)-1])))
	at := &location{address: record, align: 8}
	for _, value := range p.read(p.named("$d15")) {
		p.storeValue(at, 4, value)
	}
	p.write(p.named("$r30"), record)
}

func (p *packet) releaseFrame(s []int) {
	record := p.value(s[0])
	p.facts = savedRegisters()
	p.load(&location{address: record, align: 8}, p.register(0), 8, "")
	p.write(p.named("$r29"), p.offset(record, 8))
}
