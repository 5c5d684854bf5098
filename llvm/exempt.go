package llvm

import (
	"path"
	"slices"
)

// IsExempt reports whether a symbol matches any of some path.Match patterns.
func IsExempt(symbol string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, symbol)
		return matches
	})
}
