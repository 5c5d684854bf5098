package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/pflag"
)

// refuseRepeats makes each flag that holds one value refuse a second. pflag would keep the last in silence.
func refuseRepeats(flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		_, isList := flag.Value.(pflag.SliceValue)
		if kind := flag.Value.Type(); isList || kind == "bool" || strings.HasPrefix(kind, "stringTo") {
			return
		}
		if flag.DefValue == "0s" { // --help hides a zero default only if it knows the type or the spelling
			flag.DefValue = "0"
		}
		flag.Value = &singleValue{Value: flag.Value}
	})
}

type singleValue struct {
	pflag.Value
	given *string
}

func (v *singleValue) Set(text string) error {
	if v.given != nil && *v.given != text {
		return fmt.Errorf("it takes one value, and %q was given already", *v.given)
	}
	v.given = &text
	return v.Value.Set(text)
}
