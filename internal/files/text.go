// Package files reads and writes users' files: text as editors save it, strict YAML,
// errors that name a place, and writes that never leave half a file.
package files

import (
	"bytes"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Error is a mistake in a user's file. Line counts from 1, and is 0 for the file as a whole.
type Error struct {
	File    string
	Line    int
	Message string
}

// Errorf returns an *Error.
func Errorf(file string, line int, format string, args ...any) error {
	return &Error{File: file, Line: line, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %s", e.File, e.Message)
	}
	return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message)
}

// TooLarge is the error for a file of more than limit bytes.
func TooLarge(file string, limit int64) error {
	return Errorf(file, 0, "the file is larger than the limit of %d MB", limit>>20)
}

// ReadText returns a file as UTF-8 with no byte-order mark. It refuses one of more than limit bytes.
func ReadText(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var text bytes.Buffer
	if info, err := file.Stat(); err == nil {
		if info.Size() > limit {
			return nil, TooLarge(path, limit)
		}
		text.Grow(int(info.Size()) + bytes.MinRead)
	}
	// A pipe has no size, so the limit holds while reading too.
	if _, err := text.ReadFrom(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limit+1)); err != nil {
		return nil, err
	}
	if int64(text.Len()) > limit {
		return nil, TooLarge(path, limit)
	}
	return text.Bytes(), nil
}
