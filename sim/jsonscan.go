package sim

import (
	"bytes"
	"errors"

	"slotwise/internal/files"
)

const jsonSpace = " \t\r\n"

// An objectScanner finds where the objects of a file start: one after another, or as the items of arrays.
type objectScanner struct {
	text    []byte
	at, end int // it starts no object or array from end on
	inArray bool
}

// next moves to the start of an object, from the end of the last. It returns false at the end.
func (s *objectScanner) next() (bool, error) {
	for isFirst := false; ; s.at++ {
		s.skipSpace()
		switch {
		case !s.inArray && s.at >= s.end:
			return false, nil
		case s.at == len(s.text):
			return false, errors.New("not valid JSON: the file ends before its array does")
		case !s.inArray && s.text[s.at] == '[':
			s.inArray, isFirst = true, true
		case s.inArray && s.text[s.at] == ']':
			s.inArray = false
		case !s.inArray || isFirst:
			return true, nil
		case s.text[s.at] == ',':
			isFirst = true
		default:
			return false, errors.New("not valid JSON: the items of an array need commas between them")
		}
	}
}

// skipSpace also passes the byte-order marks of files that were joined.
func (s *objectScanner) skipSpace() {
	s.at = len(s.text) - len(bytes.TrimLeft(s.text[s.at:], jsonSpace+files.BOM))
}

// cutLines returns the start and end of parts that can be decoded side by side. Each starts with
// a line that opens an object after one that closes an object, which JSON allows only at the top level.
func cutLines(text []byte) (parts [][2]int) {
	const partBytes = 128 << 10
	start := 0
	for at := partBytes; at < len(text); {
		found := bytes.Index(text[at:], []byte("\n{"))
		if found < 0 {
			break
		}
		if at += found + 1; bytes.HasSuffix(bytes.TrimRight(text[:at], jsonSpace), []byte("}")) {
			parts, start, at = append(parts, [2]int{start, at}), at, at+partBytes
		}
	}
	return append(parts, [2]int{start, len(text)})
}
