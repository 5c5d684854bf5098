package llvm

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"slotwise/llvm/ir"
)

// IsExempt reports whether a symbol matches any of some path.Match patterns.
func IsExempt(symbol string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(pattern, symbol)
		return matches
	})
}

var (
	offText    = regexp.MustCompile(`^(@\S+) = .* c"slotwise-off\\00"`)
	annotation = regexp.MustCompile(`\{ ptr @("[^"]*"|[^\s,]+), ptr (@[^\s,]+),`)
)

// AnnotatedOff returns the functions that have __attribute__((annotate("slotwise-off"))).
func AnnotatedOff(module *ir.Module) map[string]bool {
	texts, annotations := map[string]bool{}, ""
	for _, item := range module.Items {
		if match := offText.FindStringSubmatch(item.Text); match != nil {
			texts[match[1]] = true
		}
		if strings.HasPrefix(item.Text, "@llvm.global.annotations ") {
			annotations = item.Text
		}
	}
	functions := map[string]bool{}
	for _, match := range annotation.FindAllStringSubmatch(annotations, -1) {
		if texts[match[2]] {
			functions[ir.Unquote(match[1])] = true
		}
	}
	return functions
}
