package models

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// An archive is a safetensors file: the length of a JSON header as 8 little-endian bytes,
// the header, and then every tensor's bytes, with no gap.
type archive struct {
	metadata map[string]string
	tensors  map[string]tensor
}

type tensor struct {
	Type    string  `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"`
	data    []byte
}

const (
	metadataKey = "__metadata__"
	maxHeader   = 1 << 20
)

func typeName[T Float]() string { return "F" + strconv.Itoa(8*sizeOf[T]()) }

func put[T Float](a *archive, name string, values []T, shape ...int) {
	a.tensors[name] = tensor{Type: typeName[T](), Shape: shape, data: AppendFloats(nil, values)}
}

// take removes a tensor, which must have this type and shape, and only finite values.
func take[T Float](a *archive, name string, shape ...int) ([]T, error) {
	t, ok := a.tensors[name]
	if !ok {
		return nil, fmt.Errorf("tensor %q is missing", name)
	}
	delete(a.tensors, name)
	if t.Type != typeName[T]() || !slices.Equal(t.Shape, shape) {
		return nil, fmt.Errorf("tensor %q is %q %v, but this network needs %q %v",
			name, t.Type, t.Shape, typeName[T](), shape)
	}
	count := 1
	for _, n := range shape {
		count *= n
	}
	if want := count * sizeOf[T](); len(t.data) != want {
		return nil, fmt.Errorf("tensor %q has %d bytes, but its shape needs %d", name, len(t.data), want)
	}
	values := make([]T, count)
	DecodeFloats(values, t.data)
	for i, x := range values {
		if !finite(x) {
			return nil, fmt.Errorf("tensor %q holds %v at element %d", name, x, i)
		}
	}
	return values, nil
}

// marshal gives equal archives equal bytes. The widest type comes first, so that every tensor is aligned.
func (a *archive) marshal() []byte {
	names := slices.SortedFunc(maps.Keys(a.tensors), func(x, y string) int {
		return cmp.Or(cmp.Compare(a.tensors[y].Type, a.tensors[x].Type), cmp.Compare(x, y))
	})
	entries := map[string]any{metadataKey: a.metadata}
	var size int64
	for _, name := range names {
		t := a.tensors[name]
		t.Offsets = []int64{size, size + int64(len(t.data))}
		entries[name], size = t, t.Offsets[1]
	}
	header, _ := json.Marshal(entries) // strings and integers always marshal
	header = append(header, bytes.Repeat([]byte{' '}, -len(header)&7)...)
	file := binary.LittleEndian.AppendUint64(make([]byte, 0, 8+int64(len(header))+size), uint64(len(header)))
	file = append(file, header...)
	for _, name := range names {
		file = append(file, a.tensors[name].data...)
	}
	return file
}

func parseArchive(file []byte) (*archive, error) {
	if len(file) < 9 || file[8] != '{' {
		return nil, errors.New("not a safetensors file; `slotwise export` writes one")
	}
	length, rest := binary.LittleEndian.Uint64(file), file[8:]
	if length > maxHeader {
		return nil, fmt.Errorf("the header claims %d bytes, and the limit is %d", length, maxHeader)
	}
	if length > uint64(len(rest)) {
		return nil, fmt.Errorf("the file is truncated: it has %d of its header's %d bytes", len(rest), length)
	}
	var entries map[string]json.RawMessage
	if err := json.Unmarshal(rest[:length], &entries); err != nil {
		return nil, fmt.Errorf("the header is damaged: %w", err)
	}
	a := &archive{tensors: map[string]tensor{}}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		var t tensor
		var into any = &t
		if name == metadataKey {
			into = &a.metadata
		}
		if err := json.Unmarshal(entries[name], into); err != nil {
			return nil, fmt.Errorf("the header's entry %q is damaged: %w", name, err)
		}
		if name != metadataKey {
			a.tensors[name] = t
		}
	}
	return a, a.divide(rest[length:])
}

// divide gives each tensor its bytes. Together they must cover data exactly.
func (a *archive) divide(data []byte) error {
	names := slices.SortedFunc(maps.Keys(a.tensors), func(x, y string) int {
		return cmp.Or(slices.Compare(a.tensors[x].Offsets, a.tensors[y].Offsets), cmp.Compare(x, y))
	})
	var at int64
	for _, name := range names {
		t := a.tensors[name]
		if len(t.Offsets) != 2 || t.Offsets[0] != at || t.Offsets[1] < at {
			return fmt.Errorf("tensor %q has offsets %v, but should run from byte %d", name, t.Offsets, at)
		}
		if t.Offsets[1] > int64(len(data)) {
			return fmt.Errorf("the file is truncated: tensor %q ends at byte %d of the data, which has %d",
				name, t.Offsets[1], len(data))
		}
		t.data, at = data[at:t.Offsets[1]], t.Offsets[1]
		a.tensors[name] = t
	}
	if extra := int64(len(data)) - at; extra > 0 {
		return fmt.Errorf("%d bytes follow the last tensor", extra)
	}
	return nil
}
