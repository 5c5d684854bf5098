package dot

import (
	"cmp"
	"fmt"
	"strings"
	"unicode/utf8"

	"slotwise/internal/files"
)

// The kinds of token, besides punctuation, whose kind is its text.
const (
	endToken  = "the file's end"
	nameToken = "a name"
)

// A lexer holds the next token of a DOT file. After a mistake it keeps the error, and gives only endToken.
type lexer struct {
	file, rest string
	restLine   int
	err        error

	kind, text string // a keyword's kind is the word in lower case
	line       int
	html       bool // the name stood in angle brackets
}

var (
	keywords = []string{"strict", "graph", "digraph", "subgraph", "node", "edge"}
	escapes  = strings.NewReplacer(`\\`, `\\`, `\"`, `"`, "\\\n", "", "\\\r\n", "")
)

func newLexer(file string, text []byte) *lexer {
	l := &lexer{file: file, rest: string(text), restLine: 1}
	l.advance()
	return l
}

func (l *lexer) fail(err error) { l.err, l.kind, l.rest = cmp.Or(l.err, err), endToken, "" }

func (l *lexer) failf(format string, args ...any) {
	l.fail(files.Errorf(l.file, l.line, "not valid DOT: "+format, args...))
}

// accept takes the next token if it is of a kind.
func (l *lexer) accept(kind string) bool {
	if l.kind != kind {
		return false
	}
	l.advance()
	return true
}

// expect takes the next token, which must be of a kind, and returns its text.
func (l *lexer) expect(kind string) string {
	text := l.text
	if !l.accept(kind) {
		if kind != nameToken {
			kind = fmt.Sprintf("%q", kind)
		}
		found := fmt.Sprintf("%.40q", text)
		if l.kind == endToken {
			found = endToken
		}
		l.failf("expected %s, found %s", kind, found)
	}
	return text
}

// atAssignment reports whether the next tokens are a name and "=".
func (l *lexer) atAssignment() bool {
	l.skipBlanks()
	return l.kind == nameToken && strings.HasPrefix(l.rest, "=")
}

func (l *lexer) take(size int) (taken string) {
	taken, l.rest = l.rest[:size], l.rest[size:]
	l.restLine += strings.Count(taken, "\n")
	return taken
}

// takeAll takes the bytes for which a test holds.
func (l *lexer) takeAll(holds func(byte) bool) string {
	size := 0
	for size < len(l.rest) && holds(l.rest[size]) {
		size++
	}
	return l.take(size)
}

func (l *lexer) skipBlanks() {
	for {
		l.takeAll(func(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' })
		switch {
		case strings.HasPrefix(l.rest, "//"), strings.HasPrefix(l.rest, "#"):
			l.takeAll(func(c byte) bool { return c != '\n' && c != '\r' })
		case strings.HasPrefix(l.rest, files.BOM): // of a file that was joined to another
			l.take(len(files.BOM))
		case strings.HasPrefix(l.rest, "/*"):
			if size := strings.Index(l.rest[2:], "*/"); size >= 0 {
				l.take(size + len("/**/"))
			} else {
				l.line = l.restLine
				l.failf("this comment has no end")
			}
		default:
			return
		}
	}
}

func isLetter(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || c == '_' || c == '.' || c >= utf8.RuneSelf
}

func (l *lexer) advance() {
	l.skipBlanks()
	l.kind, l.line, l.html = nameToken, l.restLine, false
	switch {
	case l.rest == "":
		l.kind = endToken
	case l.rest[0] == '"':
		l.text = l.quoted()
	case l.rest[0] == '<':
		l.text, l.html = l.bracketed(), true
	case strings.HasPrefix(l.rest, "->"), strings.HasPrefix(l.rest, "--"):
		l.text = l.take(2)
		l.kind = l.text
	case l.rest[0] == '-' && len(l.rest) > 1 && isLetter(l.rest[1]) && l.rest[1] <= '9':
		l.text = l.take(1) + l.takeAll(isLetter)
	case isLetter(l.rest[0]):
		l.text = l.takeAll(isLetter)
		if i := files.Match(l.text, keywords); i >= 0 {
			l.kind = keywords[i]
		}
	default:
		l.text = l.take(1)
		l.kind = l.text
	}
}

// quoted takes a string, and those that + joins to it.
func (l *lexer) quoted() string {
	var text strings.Builder
	for {
		end := 1
		for ; end < len(l.rest) && l.rest[end] != '"'; end++ {
			if l.rest[end] == '\\' {
				end++
			}
		}
		if end >= len(l.rest) || l.rest[0] != '"' {
			l.failf("this string needs a quote at each end")
			return ""
		}
		text.WriteString(escapes.Replace(l.take(end + 1)[1:end]))
		l.skipBlanks()
		if !strings.HasPrefix(l.rest, "+") {
			return text.String()
		}
		l.take(1)
		l.skipBlanks()
	}
}

func (l *lexer) bracketed() string {
	depth := 0
	for end := range len(l.rest) {
		switch l.rest[end] {
		case '<':
			depth++
		case '>':
			depth--
			if depth == 0 {
				return l.take(end + 1)[1:end]
			}
		}
	}
	l.failf(`this "<" has no ">"`)
	return ""
}
