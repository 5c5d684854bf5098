package schema

import "strings"

// Condition is a test of a configuration. Spaces separate clauses, which must all hold. A clause is one or
// more of "name=value" and "name!=value", with "|" between them, of which one must hold. "" always holds.
type Condition string

// term is one comparison in a Condition.
type term struct {
	name, value string
	negated     bool
}

func parseTerm(text string) term {
	name, value, _ := strings.Cut(text, "=")
	name, negated := strings.CutSuffix(name, "!")
	return term{name, value, negated}
}

func (t term) accepts(value any) bool {
	return strings.EqualFold(FormatValue(value), t.value) != t.negated
}

// holdsIf reports whether each clause has a term that passes a test.
func (c Condition) holdsIf(passes func(term) bool) bool {
	for clause := range strings.FieldsSeq(string(c)) {
		passed := false
		for text := range strings.SplitSeq(clause, "|") {
			passed = passed || passes(parseTerm(text))
		}
		if !passed {
			return false
		}
	}
	return true
}

// Holds reports whether a configuration meets the condition.
func (c Condition) Holds(p *Params) bool {
	return c.holdsIf(func(t term) bool { return t.accepts(p.Get(t.name)) })
}

// String gives the condition in words, such as "network is not gcn and depth is not 0".
func (c Condition) String() string {
	return strings.NewReplacer(" ", " and ", "|", " or ", "!=", " is not ", "=", " is ").Replace(string(c))
}
