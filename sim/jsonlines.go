package sim

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"slotwise/internal/files"
)

var strictJSON = json.JoinOptions(
	json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true),
	json.WithUnmarshalers(json.JoinUnmarshalers(
		json.UnmarshalFromFunc(decodeWhole[int]),
		json.UnmarshalFromFunc(decodeWhole[int64]),
		json.UnmarshalFromFunc(decodeOps))))

// An opChunk holds some of a region's ops until their number is known.
type opChunk [1024]Op

var opChunks = sync.Pool{New: func() any { return new(opChunk) }}

// decodeOps makes its list once. Growing it by append took a third of the time to read a large region.
func decodeOps(decoder *jsontext.Decoder, ops *[]Op) error {
	if decoder.PeekKind() != '[' {
		return json.SkipFunc
	}
	var chunks [][]Op
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != ']' {
		if len(chunks)*len(opChunk{}) > MaxOps { // Lower refuses a few too many
			return fmt.Errorf("there are more than the limit of %d", MaxOps)
		}
		chunk, count := opChunks.Get().(*opChunk), 0
		defer opChunks.Put(chunk)
		for ; count < len(chunk) && err == nil && decoder.PeekKind() != ']'; count++ {
			chunk[count] = Op{}
			err = json.UnmarshalDecode(decoder, &chunk[count])
		}
		chunks = append(chunks, chunk[:count])
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	if *ops = slices.Concat(chunks...); *ops == nil {
		*ops = []Op{}
	}
	return err
}

// decodeWhole takes 2.0 and 2e0 for 2, as data frames write them.
func decodeWhole[T int | int64](decoder *jsontext.Decoder, whole *T) error {
	if decoder.PeekKind() != '0' && decoder.PeekKind() != 'n' {
		return json.SkipFunc
	}
	text, err := decoder.ReadValue()
	if err != nil || text.Kind() == 'n' { // null is as good as absent
		return err
	}
	number, err := strconv.ParseFloat(string(text), 64)
	if err != nil || number != math.Trunc(number) || math.Abs(number) > 1<<53 {
		return fmt.Errorf("it needs a whole number, found %.40s", text)
	}
	*whole = T(number)
	return nil
}

// DecodeLines hands each JSON object in text to visit, with the line it starts on. The objects may stand in arrays.
// It refuses a key that is given twice, or one that T lacks, and then suggests one of keys for it.
func DecodeLines[T any](file string, text []byte, keys []string, visit func(value *T, line int) error) error {
	type object struct {
		value *T // nil for a mistake between objects
		start int
		err   error // whose offset counts from start
	}
	parts, _ := Map(cutLines(text), func(part [2]int) (objects []object, _ error) {
		var decoder jsontext.Decoder
		for s := (objectScanner{text: text, at: part[0], end: part[1]}); ; s.at += int(decoder.InputOffset()) {
			found, err := s.next()
			o := object{start: s.at, err: err}
			if found {
				// It may read past its part, so that a missing bracket gets the same message wherever it is.
				decoder.Reset(bytes.NewBuffer(text[s.at:]), strictJSON)
				o.value = new(T)
				o.err = json.UnmarshalDecode(&decoder, o.value)
			}
			if found || err != nil {
				objects = append(objects, o)
			}
			if !found || o.err != nil {
				return objects, nil
			}
		}
	})
	const maxQuoted = 40
	line, counted := 1, 0
	for _, o := range slices.Concat(parts...) {
		line, counted = line+bytes.Count(text[counted:o.start], []byte("\n")), o.start
		first, _, _ := bytes.Cut(text[o.start:min(o.start+maxQuoted, len(text))], []byte("\n"))
		switch {
		case o.value == nil:
			return files.Errorf(file, line, "%v", o.err)
		case first[0] != '{':
			return files.Errorf(file, line, "expected one JSON object a line, found %q", bytes.TrimSpace(first))
		case o.err != nil:
			return explainJSON(file, text, o.start, line, o.err, keys)
		}
		if err := visit(o.value, line); err != nil {
			return err
		}
	}
	return nil
}

// explainJSON rewords an error in the object that starts on a line. The error's offset counts from base.
func explainJSON(file string, text []byte, base, line int, err error, keys []string) error {
	place := func(offset int64) (line, column int) {
		before := text[:min(base+int(offset), len(text))]
		return 1 + bytes.Count(before, []byte("\n")), len(before) - bytes.LastIndexByte(before, '\n')
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return files.Errorf(file, line, "not valid JSON: the file ends before this object does")
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		at, column := place(syntax.ByteOffset)
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return files.Errorf(file, at, "%s%q is given twice", within(syntax.JSONPointer.Parent()),
				syntax.JSONPointer.LastToken())
		}
		// A missing bracket shows only on a later line, so the object's own comes first.
		return files.Errorf(file, line, "not valid JSON: %v, at line %d, column %d", syntax.Err, at, column)
	}
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return files.Errorf(file, line, "%v", err)
	}
	line, _ = place(wrong.ByteOffset)
	switch path, key := wrong.JSONPointer, wrong.JSONPointer.LastToken(); {
	case errors.Is(err, json.ErrUnknownName):
		return files.Errorf(file, line, "%sunknown key %q%s", within(path.Parent()), key, files.Suggest(key, keys))
	case wrong.Err != nil:
		return files.Errorf(file, line, "%q: %v", path[1:], wrong.Err)
	default:
		return files.Errorf(file, line, "%q needs %s, found %s", path[1:], neededKinds[wrong.GoType.Kind()],
			foundKinds[wrong.JSONKind])
	}
}

func within(path jsontext.Pointer) string {
	if path == "" {
		return ""
	}
	return fmt.Sprintf("in %q: ", path[1:])
}

var neededKinds = map[reflect.Kind]string{
	reflect.Int: "a whole number", reflect.Int64: "a whole number", reflect.Float64: "a number",
	reflect.String: "text in quotes", reflect.Bool: "true or false",
	reflect.Slice: "a list", reflect.Struct: "an object", reflect.Map: "an object",
}

var foundKinds = map[jsontext.Kind]string{
	't': "true", 'f': "false", '"': "text", '0': "a number", '{': "an object", '[': "a list",
}
