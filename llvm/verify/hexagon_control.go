package verify

import (
	"strings"

	"slotwise/llvm/hexagon/isa"
)

// control decodes branches, calls, returns and hardware loops.
func (p *packet) control(s []int) {
	link := p.named("$r31").units[0]
	switch operation := p.current.operation; {
	case strings.HasPrefix(operation, "loop"):
		p.startLoop(operation[4:5])
	case operation == "ENDLOOP0", operation == "ENDLOOP1":
		p.endLoop(operation[7:])
	case strings.Contains(operation, "_jumpnv"):
		p.compareAndJump()
	case strings.HasPrefix(operation, "return"):
		p.releaseFrame(s)
		p.leave(link, link)
	case strings.HasPrefix(operation, "jmpret"):
		p.leave(p.value(s[0]), p.value(s[0]))
	case strings.HasPrefix(operation, "tailcall"):
		p.leave(p.value(s[0]), link)
	case strings.HasPrefix(p.in.Opcode, "SAVE_REGISTERS"), strings.HasPrefix(p.in.Opcode, "RESTORE_DEALLOC"):
		p.runtimeFrame()
	case strings.HasPrefix(operation, "call") && operation != "call_stk":
		p.call(p.value(s[0]))
	case !strings.HasPrefix(p.in.Opcode, "J2_jump") || len(s) != 1:
		p.failf("is a branch that the validator does not know")
	default:
		table, _ := p.table()
		if _, isBlock := p.target(s[0]); isBlock {
			p.jump(s[0])
		} else if p.operand(s[0]).Register != "" && table != nil {
			p.dispatch(p.value(s[0]))
		} else {
			p.leave(p.value(s[0]), link)
		}
	}
}

// runtimeFrame decodes the calls by which small code saves and restores registers, such as __save_r16_through_r21.
func (p *packet) runtimeFrame() {
	name := p.operand(0).Text
	_, last, _ := strings.Cut(name, "_through_r")
	digits, _, _ := strings.Cut(last, "_")
	saves := strings.HasPrefix(p.in.Opcode, "SAVE")
	frame := p.named("$r30").units[0]
	p.facts = savedRegisters()
	for i, r := range numbered("$r", 16, int(atoi(digits))) {
		at := &location{address: p.offset(frame, int64(4*(i&1)-8*(i/2+1))), align: 4}
		if saves {
			p.storeValue(at, 4, p.named(r).units[0])
		} else {
			p.load(at, p.named(r), 4, "")
		}
	}
	for _, clobbered := range p.current.code.Writes {
		if r, known := p.registers["$"+clobbered]; known && !strings.HasPrefix(clobbered, "r3") && clobbered != "r29" {
			p.derive(r, p.apply(name), 0)
		}
	}
	if saves {
		p.derive(p.named("$r31"), p.apply(name), 0)
		return
	}
	record := p.compute(opMove, frame, 0, whole)
	p.load(&location{address: record, align: 8}, p.named("$d15"), 8, "")
	p.write(p.named("$r29"), p.offset(record, 8))
	if link := p.named("$r31").units[0]; p.current.code.Has(isa.Return) {
		p.leave(link, link)
	}
}

// label stands for the address of the block that an operand names.
func (p *packet) label(i int) cell {
	block, ok := p.target(i)
	if !ok {
		p.failf("needs a block as operand %d", i)
	}
	return p.number(int64(block))
}

func (p *packet) startLoop(level string) {
	if count, isConstant := integer(p.operand(1).Text); isConstant {
		p.tripCounts = append(p.tripCounts, count)
	}
	p.write(p.named("$sa"+level), p.label(0))
	p.write(p.named("$lc"+level), p.value(1))
}

func (p *packet) endLoop(level string) {
	counter := p.named("$lc" + level)
	count := p.read(counter)[0]
	end := p.when(p.compute(opExceeds, count, 0, 0))
	p.write(counter, p.offset(count, -1))
	p.expect(p.named("$sa" + level).units[0], p.label(0), "ends another loop than the one that was set up")
	p.jump(0)
	end()
}

// compareAndJump decodes a new-value jump, such as J4_cmpgtui_f_jumpnv_t.
func (p *packet) compareAndJump() {
	operation, _, _ := strings.Cut(p.current.operation, "_")
	secondIsNew := strings.HasPrefix(operation, "cmplt") // cmp.gt(Rt,Ns.new)
	values := []cell{p.source(0, !secondIsNew), 0}
	switch {
	case operation == "tstbit0":
		operation, values[1] = "tstbit_i", p.number(0)
	case strings.HasSuffix(operation, "n1"):
		operation, values[1] = strings.TrimSuffix(operation, "n1"), p.number(-1)
	default:
		operation, values[1] = strings.Replace(operation, "cmplt", "cmpgt", 1), p.source(1, secondIsNew)
	}
	condition, _ := p.compare(operation, values)
	p.branch(p.negated(condition, p.current.code.Has(isa.IfFalse)), len(p.current.code.Operands)-1)
}
