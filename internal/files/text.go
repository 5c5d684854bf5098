// Package files reads and writes users' files: text as editors save it, strict YAML,
// errors that name a place, and writes that never leave half a file.
package files

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// BOM is the byte-order mark. ReadText drops the first, but files that were joined have more.
const BOM = "\ufeff"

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

// ReadText returns a file as UTF-8 with no byte-order mark, unpacked if it is gzip.
// It refuses one of more than limit bytes, packed or not.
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
	content, isGzip, err := unpack(path, file)
	if err == nil {
		content = transform.NewReader(content, unicode.BOMOverride(transform.Nop))
		_, err = text.ReadFrom(io.LimitReader(content, limit+1)) // a pipe has no size to go by
	}
	switch {
	case err != nil && isGzip:
		return nil, Errorf(path, 0, "the gzip data is damaged or cut short: %v", err)
	case err != nil:
		return nil, err
	case int64(text.Len()) > limit:
		return nil, TooLarge(path, limit)
	}
	return text.Bytes(), nil
}

// archives are the other ways in which text comes packed, by their first bytes.
var archives = map[string]string{"\x28\xb5\x2f\xfd": "zstd", "\xfd7zX": "xz", "BZh9": "bzip2", "PK\x03\x04": "zip"}

func unpack(path string, file io.Reader) (content io.Reader, isGzip bool, err error) {
	buffered := bufio.NewReader(file)
	start, err := buffered.Peek(4)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, false, err
	case bytes.HasPrefix(start, []byte("\x1f\x8b")):
		content, err = gzip.NewReader(buffered)
		return content, true, err
	case archives[string(start)] != "":
		return nil, false, Errorf(path, 0, "the file is packed with %s; unpack it, or use gzip",
			archives[string(start)])
	}
	return buffered, false, nil
}
