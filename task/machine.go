package task

import (
	"strings"

	"slotwise/sim"
)

// Machine is a machine that has been read and checked.
type Machine struct {
	Blob
	*sim.Machine // nil for a task whose machines are of another kind
}

// Machine returns a built-in machine, or one from a file.
func (f *Freezer) Machine(name string) (Machine, error) {
	type key struct{ name string }
	return Once(f, key{name}, func() (Machine, error) {
		text, err := f.machineText(name)
		if err != nil {
			return Machine{}, err
		}
		m, err := sim.ParseMachine(f.Path(name), text)
		return Machine{NewBlob(text), m}, err
	})
}

func (f *Freezer) machineText(name string) ([]byte, error) {
	read := func(nameOrPath string) ([]byte, error) {
		m, err := sim.LoadMachine(nameOrPath)
		if err != nil {
			return nil, err
		}
		return m.Source, nil
	}
	if sim.IsBuiltinMachine(name) {
		return f.Source("machine:"+strings.ToLower(name), func() ([]byte, error) { return read(name) })
	}
	return f.File(name, read)
}
