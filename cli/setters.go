package cli

import (
	"fmt"
	"strconv"
	"time"

	"slotwise/internal/files"
)

// setter parses text itself, since viper would read "30" as 30 ns and "2.7" as 2.
type setter func(text string) error

func toText(into *string) setter {
	return func(text string) error {
		*into = text
		return nil
	}
}

func toPath(into *string) setter {
	return func(text string) (err error) {
		*into, err = files.ExpandHome(text)
		return err
	}
}

func toChoice[T any](into *T, words []string, values ...T) setter {
	return func(text string) error {
		i := files.Match(text, words)
		if i < 0 {
			return fmt.Errorf("unknown value %q%s", text, files.Suggest(text, words))
		}
		*into = values[i]
		return nil
	}
}

func toCount(into *int, least, most int) setter {
	return func(text string) (err error) {
		if *into, err = strconv.Atoi(text); err != nil || *into < least || *into > most {
			return fmt.Errorf("expected a whole number from %d to %d, not %q", least, most, text)
		}
		return nil
	}
}

func toDuration(into *time.Duration, least time.Duration) setter {
	return func(text string) (err error) {
		if *into, err = time.ParseDuration(text); err != nil || *into < least {
			return fmt.Errorf("expected a time with its unit, such as 30s or 5m, of at least %v, not %q", least, text)
		}
		return nil
	}
}
