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

// withoutUnsafePipelining keeps LLVM's software pipeliner off the loops that load what an earlier iteration stored.
// It can move such a load above the store, as llc 22 does by default in the key schedule of Mbed TLS's AES.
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
			if latch := b.Terminator(); latch.Opcode == "br" && accesses.Reloads(b, pipelinerStages) {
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
