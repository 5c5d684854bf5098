package view

import "slotwise/sim/view/svg"

// MaxListedLines bounds a Listing, over both of its sides.
const MaxListedLines = 4000

// Listing is code before and after a change, side by side.
type Listing struct {
	Before, After string // the sides' titles
	Note          string // what the colours mean
	Sections      []Section
}

// Section is a stretch of a listing whose two sides start level with each other.
type Section struct{ Before, After []Line }

// Line is a line of code, or a heading above some.
type Line struct {
	Text    string
	Heading bool
	Colour  string // behind it; empty for none
	// Thread joins a line that has a colour to each on the other side with the same thread, unless it is empty.
	Thread string
}

const (
	threadWidth = 90.0
	sideWidth   = (svg.PageWidth - 2*svg.Margin - threadWidth) / 2
	afterLeft   = svg.Margin + sideWidth + threadWidth
)

// threadEnd is where a line with a thread stands.
type threadEnd struct {
	Line
	y float64
}

// SVG draws the listing a page wide, with long lines wrapped. It returns nil for one of over MaxListedLines.
func (l Listing) SVG() []byte {
	lines := 0
	for _, section := range l.Sections {
		lines += len(section.Before) + len(section.After)
	}
	if lines > MaxListedLines {
		return nil
	}
	var c svg.Canvas
	title := svg.Style{Size: 14, Bold: true}
	y := c.Paragraph(svg.Margin, svg.Margin, svg.PageWidth-2*svg.Margin, svg.Style{Faint: true}, l.Note) + rowGap
	y = max(
		c.Paragraph(svg.Margin, y, sideWidth, title, l.Before),
		c.Paragraph(afterLeft, y, sideWidth, title, l.After),
	)
	var starts, ends []threadEnd
	for _, section := range l.Sections {
		y += rowGap
		c.Line(svg.Margin, y, svg.Margin+sideWidth, y, 0.2)
		c.Line(afterLeft, y, afterLeft+sideWidth, y, 0.2)
		y = max(drawSide(&c, svg.Margin, y, section.Before, &starts), drawSide(&c, afterLeft, y, section.After, &ends))
	}
	for _, start := range starts {
		for _, end := range ends {
			if start.Thread == end.Thread {
				c.Put(`<path class="thread" d="M%[1]s %[2]sC%[3]s %[2]s %[3]s %[4]s %[5]s %[4]s" fill="none" `+
					`stroke="%[6]s" stroke-width="2"/>`,
					afterLeft-threadWidth, start.y, afterLeft-threadWidth/2, end.y, afterLeft, end.Colour)
			}
		}
	}
	return c.Figure(svg.PageWidth, y+svg.Margin, l.Before+"; "+l.After)
}

// drawSide draws lines from y down, notes their threads, and returns where they end.
func drawSide(c *svg.Canvas, left, y float64, lines []Line, threads *[]threadEnd) float64 {
	const padding = 4
	for _, line := range lines {
		style := svg.Style{Size: 11.5, Code: true}
		if line.Heading {
			style = svg.Style{Bold: true}
			y += rowGap
		}
		text := Printable(line.Text)
		height := float64(len(style.Wrap(text, sideWidth-2*padding))) * style.LineHeight()
		if line.Colour != "" {
			c.Put(`<rect class="marked" x="%s" y="%s" width="%s" height="%s" fill="%s" fill-opacity=".4"/>`,
				left, y, sideWidth, height, line.Colour)
			if line.Thread != "" {
				*threads = append(*threads, threadEnd{line, y + height/2})
			}
		}
		y = c.Paragraph(left+padding, y, sideWidth-2*padding, style, text)
	}
	return y
}
