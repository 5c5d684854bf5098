package svg

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"
)

// Style is how text is set. The zero value is ink of 12 pixels that starts at its point.
type Style struct {
	Size   float64
	Anchor string // "middle" or "end"
	Colour string
	Bold   bool
	Faint  bool
	Code   bool // in a font of fixed width, with its spaces kept
	Lifted bool // outlined in the paper's colour, to be read over lines
}

func (s Style) size() float64 { return cmp.Or(s.Size, 12) }

// LineHeight is the distance between lines of the style.
func (s Style) LineHeight() float64 { return 1.4 * s.size() }

// TextWidth returns the most that text should take, in pixels. The reader's fonts are unknown, so it allows
// for DejaVu Sans, the widest of the usual stand-ins for Helvetica.
func (s Style) TextWidth(text string) float64 {
	ems := 0.0
	for _, r := range text {
		ems += s.ems(r)
	}
	if s.Bold && !s.Code {
		ems *= 1.13
	}
	return ems * s.size()
}

func (s Style) ems(r rune) float64 {
	switch {
	case r > unicode.MaxASCII && runewidth.RuneWidth(r) == 2:
		return 1.25
	case s.Code && r <= unicode.MaxASCII:
		return 0.61
	case r > unicode.MaxASCII && r != '·', unicode.IsControl(r), strings.ContainsRune("mwMW@%", r):
		return 1
	case strings.ContainsRune("ijl.,:;'|/ I·", r):
		return 0.34
	case strings.ContainsRune("frt()[]!-", r):
		return 0.42
	case unicode.IsLower(r), unicode.IsDigit(r), r == '_':
		return 0.64
	}
	return 0.84
}

// Wrap breaks text into lines that fit the room: after a space or a separator if it can, and else within a word.
func (s Style) Wrap(text string, room float64) []string {
	var lines []string
	for text != "" {
		end := s.lineEnd(text, room)
		lines = append(lines, strings.TrimRight(text[:end], " "))
		text = text[end:]
	}
	return lines
}

func (s Style) lineEnd(text string, room float64) int {
	afterSpace, afterSeparator := 0, 0
	for at, r := range text {
		room -= s.TextWidth(string(r))
		switch {
		case r == ' ':
			afterSpace = at + 1
		case room < -1e-6 && at > 0:
			return cmp.Or(afterSpace, afterSeparator, at)
		case strings.ContainsRune("_/,-", r):
			afterSeparator = at + 1
		}
	}
	return len(text)
}

// Text writes one line whose vertical middle is at y.
func (c *Canvas) Text(x, y float64, style Style, text string) {
	c.Put(`<text x="%s" y="%s" font-size="%s"`, x, y+0.35*style.size(), style.size())
	if style.Anchor != "" {
		c.Put(` text-anchor="%s"`, style.Anchor)
	}
	if style.Colour != "" {
		c.Put(` fill="%s"`, style.Colour)
	}
	if style.Bold {
		c.Put(` font-weight="bold"`)
	}
	if style.Faint {
		c.Put(` fill-opacity=".72"`)
	}
	if style.Code {
		c.Put(` font-family="Menlo, Consolas, monospace" xml:space="preserve"`)
	}
	if style.Lifted {
		c.Put(` class="lifted" stroke="white" stroke-width="5" stroke-linejoin="round" paint-order="stroke"`)
	}
	c.Put(">%s</text>\n", text)
}

// Paragraph writes text from top down, wrapped to the room, and returns where it ends.
func (c *Canvas) Paragraph(x, top, room float64, style Style, text string) (bottom float64) {
	for _, line := range style.Wrap(text, room) {
		c.Text(x, top+style.LineHeight()/2, style, line)
		top += style.LineHeight()
	}
	return top
}

// Key is an entry of a legend. Draw draws its sample, KeyWidth wide, from a left edge and about a middle.
type Key struct {
	Text string
	Draw func(x, y float64)
}

// KeyWidth is the width of a legend's samples.
const KeyWidth = 22.0

// Swatch returns a key whose sample is a box. Either colour may be "none".
func (c *Canvas) Swatch(text, fill, outline string) Key {
	return Key{text, func(x, y float64) {
		c.Put(`<rect x="%s" y="%s" width="14" height="10" rx="2" fill="%s" stroke="%s" stroke-width="1.5"/>`,
			x+KeyWidth-14, y-5, fill, outline)
	}}
}

// Legend sets keys in rows from top down, and returns where they end.
func (c *Canvas) Legend(left, top, room float64, keys []Key) (bottom float64) {
	const indent, space = KeyWidth + 5, 10
	var style Style
	x := left
	bottom = top
	for _, key := range keys {
		width := indent + style.TextWidth(key.Text)
		if x > left && x+width > left+room {
			x, top = left, bottom+2
		}
		key.Draw(x, top+style.LineHeight()/2)
		bottom = max(bottom, c.Paragraph(x+indent, top, room-indent, style, key.Text))
		x += width + space
	}
	return bottom
}
