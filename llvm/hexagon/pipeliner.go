package hexagon

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"slotwise/llvm"
	"slotwise/llvm/ir"
)

// pipelinerStages is how many iterations ahead LLVM's software pipeliner can start a load.
const pipelinerStages = 3

var loopNode = regexp.MustCompile(`, !llvm\.loop !\d+|\s*(;[^"]*)?$`)

// withoutUnsafePipelining keeps LLVM's software pipeliner off two kinds of loop that llc 22 miscompiles at -O2.
// It can move a load above the store of an earlier iteration that feeds it, as in the key schedule of Mbed TLS's AES.
// And its epilogue can take a delayed value from the wrong iteration, as in LibTomMath's mp_div_2d.
// IR that cannot be read is left for llc to judge.
func withoutUnsafePipelining(module []byte) []byte {
	m, err := ir.Parse("", module)
	if err != nil {
		return module
	}
	disable := 0
	for name := range m.Metadata {
		if n, err := strconv.Atoi(name[1:]); err == nil {
			disable = max(disable, n+1)
		}
	}
	lines, node := bytes.Split(module, []byte("\n")), disable
	for _, f := range m.Functions {
		accesses := llvm.NewAccesses(m, f)
		for _, b := range f.Blocks {
			if latch := b.Terminator(); latch.Opcode == "br" && slices.Contains(latch.Labels, b.Label) && (accesses.Reloads(b, pipelinerStages) || delays(b)) {
				node++
				lines[latch.Line-1] = fmt.Appendf(slices.Clip(loopNode.ReplaceAll(lines[latch.Line-1], nil)), ", !llvm.loop !%d", node)
				lines = append(lines, fmt.Appendf(nil, "!%d = distinct !{!%[1]d, !%d}", node, disable))
			}
		}
	}
	if node == disable {
		return module
	}
	return bytes.Join(append(lines, fmt.Appendf(nil, "!%d = !{!\"llvm.loop.pipeline.disable\", i1 true}\n", disable)), []byte("\n"))
}

// delays reports whether a loop of one block hands the next iteration a value that is not made from the last such value.
func delays(b *ir.Block) bool {
	const maxPhis = 64 // more would not fit the registers
	madeFrom, phis := map[string]uint64{}, []*ir.Instruction(nil)
	for _, in := range b.Instructions {
		if in.Opcode == "phi" {
			madeFrom[in.Result], phis = 1<<len(phis), append(phis, in)
			continue
		}
		for _, value := range in.Locals {
			madeFrom[in.Result] |= madeFrom[value]
		}
	}
	return len(phis) > maxPhis || slices.ContainsFunc(phis, func(phi *ir.Instruction) bool {
		at := slices.Index(phi.Labels, b.Label)
		return at >= 0 && madeFrom[phi.Operands[at].Value]&madeFrom[phi.Result] == 0
	})
}
