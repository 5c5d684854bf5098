package report

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"slotwise/schema"
)

// value is what a table holds in a cell: a number, text, or for the zero value nothing.
type value struct {
	isNumber bool
	number   float64
	text     string
}

func text(text string) value { return value{text: text} }

func number[N int | int64 | float64](n N) value { return value{isNumber: true, number: float64(n)} }

func optionalNumber[N int | float64](n *N) value {
	if n == nil || math.IsNaN(float64(*n)) {
		return value{}
	}
	return number(*n)
}

// setting returns the value of a parameter.
func setting(of any) value {
	switch of := of.(type) {
	case nil:
		return value{}
	case float64:
		return number(of)
	case string:
		return text(of)
	}
	return text(schema.FormatValue(of))
}

func (v value) missing() bool { return !v.isNumber && v.text == "" }

func (v value) String() string {
	if v.isNumber {
		return schema.FormatValue(v.number)
	}
	return v.text
}

func (v value) compare(other value) int {
	return cmp.Or(cmp.Compare(v.number, other.number), strings.Compare(v.text, other.text))
}

// term is one condition of a filter. A row must meet them all.
//
//	gat                    a word in any text, or a number in any column
//	network=gcn,gat        one of the values; != for none of them
//	depth>2                also >=, < and <=
//	learning_rate=1e-4..1  a range, with both ends
//
// Text with a space, a comma or an operator stands in double quotes.
type term struct {
	source  string
	column  string // empty for a word
	negated bool

	ranged    bool
	low, high float64

	texts   []string // in lower case
	numbers []float64
}

const (
	quotedText = `"(?:[^"\\]|\\.)*"`
	piece      = `(?:` + quotedText + `|\S)`
	comparator = `(?:!=|<=|>=|=|<|>)`
	mostTerms  = 100
)

var (
	// termPattern matches a column and an operator, if there are any, and then an operand.
	termPattern = regexp.MustCompile(`(\w+) *(` + comparator + `) *(` + piece + `*)|` + piece + `+`)
	itemPattern = regexp.MustCompile(quotedText + `|[^,]+`)
	plainItem   = regexp.MustCompile(`^[\w./+-]+$`)
)

func parseFilter(filter string) ([]term, error) {
	var terms []term
	for _, match := range termPattern.FindAllStringSubmatch(filter, mostTerms+1) {
		t := term{source: match[0], column: strings.ToLower(match[1])}
		if t.column == "" {
			t.add(t.source)
		} else if err := t.parse(match[2], match[3]); err != nil {
			return nil, fmt.Errorf("%s: %w", t.source, err)
		}
		terms = append(terms, t)
	}
	if len(terms) > mostTerms {
		return nil, fmt.Errorf("a filter has at most %d conditions", mostTerms)
	}
	return terms, nil
}

func (t *term) parse(operator, operand string) error {
	if operand == "" {
		return errors.New("a value must follow")
	}
	if operator == "=" || operator == "!=" {
		t.negated = operator == "!="
		t.low, t.high, t.ranged = parseRange(operand)
		for _, item := range itemPattern.FindAllString(operand, -1) {
			t.add(item)
		}
		return nil
	}
	limit, err := strconv.ParseFloat(operand, 64)
	if err != nil {
		return fmt.Errorf("%s takes a number", operator)
	}
	t.ranged, t.low, t.high = true, math.Inf(-1), math.Inf(1)
	switch operator {
	case "<":
		t.high = math.Nextafter(limit, t.low)
	case "<=":
		t.high = limit
	case ">":
		t.low = math.Nextafter(limit, t.high)
	case ">=":
		t.low = limit
	}
	return nil
}

// parseRange reads two numbers with ".." between them, in either order.
func parseRange(text string) (low, high float64, ok bool) {
	first, second, _ := strings.Cut(text, "..")
	a, errA := strconv.ParseFloat(first, 64)
	b, errB := strconv.ParseFloat(second, 64)
	return min(a, b), max(a, b), errA == nil && errB == nil && !math.IsNaN(b-a) && !math.IsInf(b-a, 0)
}

func (t *term) add(item string) {
	if unquoted, err := strconv.Unquote(item); err == nil && item[0] == '"' {
		item = unquoted
	}
	t.texts = append(t.texts, strings.ToLower(item))
	if n, err := strconv.ParseFloat(item, 64); err == nil {
		t.numbers = append(t.numbers, n)
	}
}

// quoteItem writes a value as a filter must name it.
func quoteItem(item string) string {
	if plainItem.MatchString(item) && !strings.Contains(item, "..") {
		return item
	}
	return strconv.Quote(item)
}

// admits reports whether a value meets the term.
func (t *term) admits(v value) bool {
	var found bool
	switch {
	case t.ranged:
		found = v.isNumber && t.low <= v.number && v.number <= t.high
	case v.isNumber:
		found = slices.Contains(t.numbers, v.number)
	case t.column == "":
		found = strings.Contains(strings.ToLower(v.text), t.texts[0])
	default:
		found = slices.Contains(t.texts, strings.ToLower(v.text))
	}
	return found != t.negated
}
