package schema

import (
	"fmt"
	"strings"
)

// TrainingSet is a corpus that a stored model, or one of its ancestors, was trained on.
type TrainingSet struct {
	MaxOps int // that its items were cut to, or 0
	Hash   Hash
	Data   []byte
}

// SourceName returns the name under which a sweep that starts from the parent stores the set.
func (s TrainingSet) SourceName(parent string) string {
	return fmt.Sprintf("trained:%q:%d:%s", parent, s.MaxOps, s.Hash)
}

// ParseTrainingSource reports whether a name is a SourceName, and returns its parent and MaxOps.
func ParseTrainingSource(name string) (parent string, maxOps int, ok bool) {
	if !strings.HasPrefix(name, "trained:") {
		return "", 0, false
	}
	_, err := fmt.Sscanf(name, "trained:%q:%d:", &parent, &maxOps)
	return parent, maxOps, err == nil
}
