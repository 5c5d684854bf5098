package verify

import (
	"errors"
	"slices"
	"strings"

	"slotwise/llvm/mir"
)

// An exception table gives a range of code between two labels, and the label of the handler for the calls in it.

// label says what an EH_LABEL marks.
type label struct {
	starts  int // the handler that starts here, or 0
	catches int // the handler of the range that starts here, or 0
}

func isLandingPad(header string) bool { return strings.Contains(header, "landing-pad") }

// readLabels returns the original's labels by name. Handlers have negative numbers, which no block has.
func readLabels(blocks []*mir.Block) (map[string]label, error) {
	labels, isPad := map[string]label{}, map[int]bool{}
	for _, block := range blocks {
		isPad[block.Number] = isLandingPad(block.Header)
	}
	for _, block := range blocks {
		var next []label
		if isPad[block.Number] {
			next = append(next, label{starts: -1 - block.Number})
		}
		if at := slices.IndexFunc(block.Successors, func(s mir.Successor) bool { return isPad[s.Block] }); at >= 0 {
			next = append(next, label{catches: -1 - block.Successors[at].Block})
		}
		for _, in := range block.Instructions {
			if in.Opcode != "EH_LABEL" || len(in.Operands) == 0 {
				continue
			}
			name := in.Operands[0].Text
			if _, taken := labels[name]; taken {
				return nil, errors.New("its exception labels have no names of their own")
			}
			if labels[name] = (label{}); len(next) > 0 {
				labels[name], next = next[0], next[1:]
			}
		}
	}
	return labels, nil
}

// pass notes a label.
func (b *builder) pass(in *mir.Instruction) {
	if len(in.Operands) == 0 {
		return
	}
	l := b.labels[in.Operands[0].Text]
	if b.handler = l.catches; l.starts != 0 {
		b.starts[l.starts] = len(b.ops)
	}
}
