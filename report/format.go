package report

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"slotwise/schema"
	"slotwise/store"
)

// digits writes a number to so many significant digits, but keeps every digit before the point.
func digits(number float64, count int) string {
	if size := math.Abs(number); size >= math.Pow10(count-1) && size < 1e15 {
		return strconv.FormatFloat(number, 'f', 0, 64)
	}
	return strconv.FormatFloat(number, 'g', count, 64)
}

// score writes a value of a metric so that a column of them lines up. NULL is empty.
func score(value *float64) string {
	switch {
	case value == nil:
		return ""
	case *value == 0 || math.Abs(*value) >= 0.01 && math.Abs(*value) < 100:
		return strconv.FormatFloat(*value, 'f', 4, 64)
	}
	return digits(*value, 4)
}

func interval(estimate store.Estimate) string {
	if estimate.Low == nil {
		return ""
	}
	return score(estimate.Low) + " to " + score(estimate.High)
}

// duration writes a time to two or three digits.
func duration(seconds float64) string {
	switch {
	case seconds < 9.95:
		return fmt.Sprintf("%.1f s", seconds)
	case seconds < 100:
		return fmt.Sprintf("%.0f s", seconds)
	case seconds < 100*60:
		return fmt.Sprintf("%.1f min", seconds/60)
	case seconds < 48*3600:
		return fmt.Sprintf("%.1f h", seconds/3600)
	}
	return fmt.Sprintf("%.1f days", seconds/86400)
}

// thousands writes a count with commas.
func thousands(count int) string {
	if count < 1000 {
		return strconv.Itoa(count)
	}
	return fmt.Sprintf("%s,%03d", thousands(count/1000), count%1000)
}

// counted writes a count and its noun.
func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return thousands(count) + " " + noun
}

// settings returns a configuration's values of the given parameters.
func settings(parameters []schema.Parameter, values map[string]any) []string {
	texts := make([]string, len(parameters))
	for i, parameter := range parameters {
		texts[i] = schema.FormatValue(values[parameter.Name])
	}
	return texts
}

// describeSettings writes each of the parameters with a configuration's value of it.
func describeSettings(parameters []schema.Parameter, values map[string]any) string {
	texts := settings(parameters, values)
	for i, parameter := range parameters {
		texts[i] = parameter.Name + "=" + texts[i]
	}
	return strings.Join(texts, ", ")
}

// label names a configuration by what sets it apart.
func label(parameters []schema.Parameter, trial store.Standing) string {
	if len(parameters) == 0 {
		return fmt.Sprint("trial ", trial.Trial)
	}
	return fmt.Sprintf("trial %d: %s", trial.Trial, describeSettings(parameters, trial.Varied))
}

// meaning says what a metric is to a task.
func meaning(task, name string) string {
	metric, _ := schema.TaskNamed(task).Metric(name)
	return metric.Doc
}

// moment writes a time with its zone, since the reader may be in another.
func moment(t time.Time) string { return t.Format("2006-01-02 15:04:05 MST") }

// percent writes a share of 1.
func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

var plainWord = regexp.MustCompile(`^[\pL\pN_./+,:@%][\pL\pM\pN_./+,:@%=-]*$`)

// ShellWord quotes text, if need be, so that a POSIX shell takes it for one word.
func ShellWord(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
