package report

import (
	"crypto/sha256"
	"fmt"
	"html/template"
	"regexp"
	"strings"

	"slotwise/sim/view/svg"
)

// palette tells trials apart on light and dark pages.
var palette = []string{
	"#2f6fde", "#e8801a", "#12a07a", "#c5489a", "#8a63d2", "#2aa9d6",
	"#a38f1c", "#e0443e", "#6faa2c", "#a0694b", "#ef7fb0", "#0f8290",
}

// colourOf depends on a trial's number alone, so that the trial keeps it on every page and as ranks change.
func colourOf(trial int) string { return palette[trial%len(palette)] }

// figure is a drawing on a page, with the link to the same drawing as a file.
type figure struct {
	SVG      template.HTML
	Download string // empty in a report
}

// caption is what a figure needs in order to stand alone.
type caption struct{ title, subtitle string }

// offerFigure lets a drawing be downloaded as NAME.svg, under its caption.
func offerFigure(r *request, name string, above caption, draw func() []byte) (download string) {
	download = r.offer(name+".svg", func() ([]byte, error) { return svg.Titled(draw(), above.title, above.subtitle) })
	if r.static {
		return ""
	}
	return download
}

// newFigure returns nil if there is no drawing.
func newFigure(r *request, name string, above caption, drawing []byte) *figure {
	if len(drawing) == 0 {
		return nil
	}
	return &figure{template.HTML(drawing), offerFigure(r, name, above, func() []byte { return drawing })}
}

var unfitForFiles = regexp.MustCompile(`[^a-z0-9_-]+`)

// fileName names one of a sweep's files. Two sweeps never get the same name, even where letter case is ignored.
func fileName(sweep, file string) string {
	const longest = 60
	stem := strings.Trim(unfitForFiles.ReplaceAllString(strings.ToLower(sweep), "-"), "-")
	if stem = stem[:min(len(stem), longest)]; stem != sweep {
		stem = strings.TrimPrefix(fmt.Sprintf("%s-%.4x", stem, sha256.Sum256([]byte(sweep))), "-")
	}
	return stem + "." + file
}
