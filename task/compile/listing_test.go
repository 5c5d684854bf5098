package compile

import (
	"fmt"
	"strings"
	"testing"
)

func TestAListingPairsBlocksAndMarksChanges(t *testing.T) {
	before := readBlocks([]byte(`
g:
// %bb.0:
	nop
.Lfunc_end0:
f:   // @f
// %bb.0:
	{
		r0 = #1   // a comment
		r1 = #2
	}
	.p2align 4
.LBB1_2:
	{
		r0 = add(r0,r1)
	} :endloop0
.Lfunc_end1:
`), "f")
	after := readBlocks([]byte("\nf:\n@ %bb.0:\n\tmovs\tr0, #1 @ one\n.LBB1_7:\n\tnop\n"+
		".LBB1_2:\n{\nr0 = add(r0,r1)\n} :endloop0\n.Lfunc_end1:\n"), "f")
	markChanges(before, after, "*")
	markChanges(after, before, "*")
	var got strings.Builder
	for _, section := range align(before, after) {
		for _, line := range append(section.Before, section.After...) {
			fmt.Fprint(&got, line.Colour, line.Text, "|")
		}
		got.WriteString("\n")
	}
	want := "block 0|*{ r0 = #1; r1 = #2 }|block 0|*movs r0, #1|\n" +
		"block 7|*nop|\n" +
		"block 2|{ r0 = add(r0,r1) } :endloop0|block 2|{ r0 = add(r0,r1) } :endloop0|\n"
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}
