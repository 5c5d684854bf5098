package svg

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWrappingLosesNothingAndFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("aiW調_/ 7é")), 0, 80, -1).Draw(t, "text")
		style := Style{Bold: rapid.Bool().Draw(t, "bold"), Code: rapid.Bool().Draw(t, "code")}
		room := rapid.Float64Range(20, 300).Draw(t, "room")
		lines := style.Wrap(text, room)
		if strings.ReplaceAll(strings.Join(lines, ""), " ", "") != strings.ReplaceAll(text, " ", "") {
			t.Fatalf("%q became %q", text, lines)
		}
		for _, line := range lines {
			if style.TextWidth(line) > room+1e-3 {
				t.Fatalf("%q takes %v of %v", line, style.TextWidth(line), room)
			}
		}
	})
}
