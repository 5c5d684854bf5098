package cli

import (
	"os"
	"strings"
	"testing"
)

func TestAnOutputNeverGetsAnotherFormatThanItsName(t *testing.T) {
	t.Chdir(t.TempDir())
	for line, want := range map[string]string{
		"export sweep -o top.ONNX":            "call it top.safetensors",
		"distribute k.c -o k.o":               "call it k.ll",
		"distribute k.c --loops k.csv":        "call it k.jsonl",
		"extract k.c -o k.jsonl.gz":           "call it k.jsonl\n",
		"extract k.c --test held.dot":         "call it held.jsonl",
		"report -o r.pdf":                     "call it r.html",
		"backup -o all.sql":                   "call it all.zip",
		"init sweep.toml":                     "call it sweep.yaml",
		"schedule --svg picture.png in.jsonl": "ending in .svg",
	} {
		if got := runInProcess(t, strings.Fields(line)...); !strings.Contains(got, want) {
			t.Errorf("%s: %s", line, got)
		}
	}
	if written, _ := os.ReadDir("."); len(written) > 0 {
		t.Errorf("%v were written", written)
	}
}
