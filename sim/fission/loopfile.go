package fission

import (
	"bytes"
	"encoding/json"

	"slotwise/internal/files"
)

// MaxFileBytes bounds a file of loops.
const MaxFileBytes = 256 << 20

// ParseLoops reads JSON Lines, one loop a line, with unique names. Errors name file.
func ParseLoops(file string, text []byte) ([]*Loop, error) {
	var loops []*Loop
	number, lineOf := 0, map[string]int{}
	for line := range bytes.Lines(text) {
		if number++; len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		l, decoder := &Loop{}, json.NewDecoder(bytes.NewReader(line))
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(l); err != nil {
			return nil, files.Errorf(file, number, "expected a loop, as `slotwise distribute --loops` writes them: %v", err)
		}
		if len(bytes.TrimSpace(line[decoder.InputOffset():])) > 0 {
			return nil, files.Errorf(file, number, "text follows the loop; give one loop a line")
		}
		if l.Name == "" {
			return nil, files.Errorf(file, number, "the loop has no name")
		}
		if first := lineOf[l.Name]; first > 0 {
			return nil, files.Errorf(file, number, "the name %q is also on line %d", l.Name, first)
		}
		if _, err := NewGraph(l); err != nil {
			return nil, files.Errorf(file, number, "loop %q: %v", l.Name, err)
		}
		loops, lineOf[l.Name] = append(loops, l), number
	}
	if len(loops) == 0 {
		return nil, files.Errorf(file, 0, "it holds no loops")
	}
	return loops, nil
}

// EncodeLoops returns the text that ParseLoops reads.
func EncodeLoops(loops []*Loop) []byte {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	for _, l := range loops {
		_ = encoder.Encode(l) // it holds nothing that JSON cannot
	}
	return text.Bytes()
}

// Structure is the same for two loops that differ only in name and trip count.
func (l *Loop) Structure() string {
	return string(EncodeLoops([]*Loop{{Arrays: l.Arrays, Ops: l.Ops}}))
}
