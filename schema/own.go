package schema

import (
	"fmt"
	"strconv"
	"strings"
)

// ownParams holds a task's own parameters in a string, so that Params stays comparable and cheap to copy.
// Each is its name, "=", a letter for its type, its text and a NUL, and they are sorted by name.
type ownParams string

const (
	textKind   = "s"
	boolKind   = "b"
	numberKind = "n"
)

// cut divides the parameters where one of that name is, or would be. encoded is its type and text, or "".
func (o ownParams) cut(name string) (before ownParams, encoded string, after ownParams) {
	for rest := string(o); rest != ""; {
		entry, next, _ := strings.Cut(rest, "\x00")
		other, value, _ := strings.Cut(entry, "=")
		before = o[:len(o)-len(rest)]
		if other == name {
			return before, value, ownParams(next)
		}
		if other > name {
			return before, "", ownParams(rest)
		}
		rest = next
	}
	return o, "", ""
}

func (o ownParams) get(name string) (value any, found bool) {
	_, encoded, _ := o.cut(name)
	if encoded == "" {
		return nil, false
	}
	return decodeOwn(encoded), true
}

func (o ownParams) with(name string, value any) ownParams {
	before, _, after := o.cut(name)
	return before + ownParams(name+"="+encodeOwn(value)+"\x00") + after
}

func (o ownParams) all() map[string]any {
	values := map[string]any{}
	for entry := range strings.SplitSeq(string(o), "\x00") {
		if name, encoded, ok := strings.Cut(entry, "="); ok {
			values[name] = decodeOwn(encoded)
		}
	}
	return values
}

func encodeOwn(value any) string {
	switch value := value.(type) {
	case bool:
		return boolKind + strconv.FormatBool(value)
	case int:
		return encodeOwn(float64(value))
	case float64:
		return numberKind + strconv.FormatFloat(value, 'g', -1, 64)
	}
	return textKind + strings.ReplaceAll(fmt.Sprint(value), "\x00", "\uFFFD") // Postgres could not store a NUL either
}

func decodeOwn(encoded string) any {
	switch kind, text := encoded[:1], encoded[1:]; kind {
	case boolKind:
		return text == "true"
	case numberKind:
		number, _ := strconv.ParseFloat(text, 64) // encodeOwn wrote it
		return number
	default:
		return text
	}
}
