package cli

import (
	"strings"
	"testing"
)

func TestAFlagGivenTwiceIsRefused(t *testing.T) {
	t.Chdir("testdata/schedule")
	for line, isRefused := range map[string]bool{
		"schedule --model a --model b axpy.jsonl":                       true,
		"schedule -m dsp2 --machine dsp4 axpy.jsonl":                    true,
		"status --home a --home b":                                      true,
		"schedule -m dsp2 -m dsp2 --json --json axpy.jsonl":             false,
		"compare -s source -s balanced --latency load=7 axpy.jsonl":     false,
		"compare --latency load=7 --latency mul=5 -s source axpy.jsonl": false,
	} {
		got := runInProcess(t, strings.Fields(line)...)
		if strings.Contains(got, "was given already") != isRefused || strings.Contains(got, "error: ") != isRefused {
			t.Errorf("%s: %s", line, got)
		}
	}
}
