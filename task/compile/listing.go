package compile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"slotwise/llvm/codegen"
	"slotwise/sim/view"
	"slotwise/sim/view/svg"
	"slotwise/task"
)

// listFunction sets a function's assembly from two compilations side by side, on any target.
func listFunction(function string, before, after *codegen.Result) (task.Picture, error) {
	i := slices.IndexFunc(after.Functions, func(f codegen.Outcome) bool { return f.Name == function })
	if i < 0 {
		return task.Picture{}, fmt.Errorf("the compiler says nothing of %s", function)
	}
	outcome := after.Functions[i]
	old, improved := readBlocks(before.Assembly, function), readBlocks(after.Assembly, function)
	markChanges(old, improved, svg.Pastel(1))
	markChanges(improved, old, svg.Pastel(2))
	listing := view.Listing{
		Before:   fmt.Sprintf("llc: %.1f cycles, %d instructions", outcome.Before, outcome.OpsBefore),
		After:    fmt.Sprintf("policy: %.1f cycles, %d instructions", outcome.After, outcome.OpsAfter),
		Note:     "Cycles are estimated for one call. A line has a colour if the other side's block lacks it.",
		Sections: align(old, improved),
	}
	return task.Picture{Caption: fmt.Sprintf("%d instructions", outcome.OpsBefore), SVG: string(listing.SVG())}, nil
}

// listedBlock is a label, and then a line for each instruction or packet.
type listedBlock []view.Line

func (b listedBlock) label() string { return b[0].Text }

var (
	// blockLabel matches the label of a block, or the comment that stands for one that no branch names.
	blockLabel = regexp.MustCompile(`^(?:\.LBB\d+_|(?://|@|#) %bb\.)(\d+):`)
	comment    = regexp.MustCompile(`//.*|[@#] .*`)
)

// readBlocks returns a function's instructions, without directives or comments.
func readBlocks(assembly []byte, function string) []listedBlock {
	_, text, _ := strings.Cut(string(assembly), "\n"+function+":")
	text, _, _ = strings.Cut(text, "\n.Lfunc_end")
	var blocks []listedBlock
	var packet []string // that is open
	for line := range strings.Lines(text) {
		if label := blockLabel.FindStringSubmatch(line); label != nil {
			blocks = append(blocks, listedBlock{{Text: "block " + label[1], Heading: true}})
			continue
		}
		code := strings.Join(strings.Fields(comment.ReplaceAllString(line, "")), " ")
		switch {
		case code == "" || code[0] == '.' || len(blocks) == 0:
			continue
		case code == "{":
			packet = []string{}
			continue
		case code[0] == '}':
			code, packet = "{ "+strings.Join(packet, "; ")+" "+code, nil
		case packet != nil:
			packet = append(packet, code)
			continue
		}
		blocks[len(blocks)-1] = append(blocks[len(blocks)-1], view.Line{Text: code})
	}
	return blocks
}

func find(blocks []listedBlock, label string) int {
	return slices.IndexFunc(blocks, func(b listedBlock) bool { return b.label() == label })
}

// markChanges colours the lines that the other version's block of the same label lacks.
func markChanges(blocks, others []listedBlock, colour string) {
	for _, block := range blocks {
		unmatched := map[string]int{}
		if i := find(others, block.label()); i >= 0 {
			for _, line := range others[i] {
				unmatched[line.Text]++
			}
		}
		for i, line := range block {
			if unmatched[line.Text]--; unmatched[line.Text] < 0 && !line.Heading {
				block[i].Colour = colour
			}
		}
	}
}

// align sets blocks of the same label level with each other, as far as the order of both sides allows.
func align(before, after []listedBlock) []view.Section {
	var sections []view.Section
	for _, block := range before {
		section := view.Section{Before: block}
		if i := find(after, block.label()); i >= 0 {
			if i > 0 {
				sections = append(sections, view.Section{After: slices.Concat(after[:i]...)})
			}
			section.After, after = after[i], after[i+1:]
		}
		sections = append(sections, section)
	}
	if len(after) > 0 {
		sections = append(sections, view.Section{After: slices.Concat(after...)})
	}
	return sections
}
