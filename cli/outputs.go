package cli

import (
	"github.com/spf13/pflag"

	"slotwise/internal/files"
)

// writesAs makes a flag that names an output refuse, before any work, a name that promises another format.
func writesAs(flags *pflag.FlagSet, name string, format files.Format) {
	flag := flags.Lookup(name)
	flag.Value = outputName{flag.Value, format}
}

type outputName struct {
	pflag.Value
	format files.Format
}

func (o outputName) Set(path string) error {
	if err := o.format.Check(path); err != nil {
		return err
	}
	return o.Value.Set(path)
}
