package schema

import (
	"fmt"
	"strconv"
	"strings"
)

// TrainingSet is a corpus that a stored model, or one of its ancestors, was trained on.
type TrainingSet struct {
	MaxOps int // that its items were cut to, or 0
	Hash   Hash
	Data   []byte
}

// trainingSourcePrefix starts the names of the sources that hold what a parent was trained on.
func trainingSourcePrefix(parent string) string { return "trained:" + strconv.Quote(parent) + ":" }

// SourceName returns the name under which a sweep that starts from the parent stores the set.
func (s TrainingSet) SourceName(parent string) string {
	return fmt.Sprintf("%s%d:%s", trainingSourcePrefix(parent), s.MaxOps, s.Hash)
}

// ParseTrainingSource reports whether a name is a SourceName for the parent, and returns its MaxOps.
func ParseTrainingSource(name, parent string) (maxOps int, ok bool) {
	rest, ok := strings.CutPrefix(name, trainingSourcePrefix(parent))
	number, _, _ := strings.Cut(rest, ":")
	maxOps, err := strconv.Atoi(number)
	return maxOps, ok && err == nil
}
