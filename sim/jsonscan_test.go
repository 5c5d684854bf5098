package sim_test

import (
	"bytes"
	"compress/gzip"
	"os"
	"strings"
	"testing"

	"slotwise/sim"
)

func gzipped(text string) string {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}

func TestRegionsAsToolsSaveThem(t *testing.T) {
	t.Chdir(t.TempDir())
	read := func(name, text string) string {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		regions, err := sim.ReadRegions(name)
		if err != nil {
			return err.Error()
		}
		return string(sim.EncodeRegions(regions))
	}
	const a, b, bom = `{"name":"a","ops":[{"class":"alu"}]}`, `{"name":"b","ops":[]}`, "\ufeff"
	const both = a + "\n" + b + "\n"
	for text, want := range map[string]string{
		"[\n  " + a + ",\n  " + b + "\n]\n":     both,
		"[" + a + "]\n[]" + bom + "[" + b + "]": both,
		bom + a + "\r\n" + bom + b:              both,
		bom + a + bom + b:                       both,
		gzipped(bom+a+"\n") + gzipped(bom+b):    both,
		gzipped(both)[:30]:                      "r: the gzip data is damaged or cut short",
		"\x28\xb5\x2f\xfd....":                  "r: the file is packed with zstd",
		"[" + a + ",\n":                         "r:2: not valid JSON: the file ends before its array does",
		"[" + a + "\n" + b + "]":                "r:2: not valid JSON: the items of an array need commas",
		"[" + a + ",\n{\"nam\": 1}]":            `r:2: unknown key "nam"`,
	} {
		if got := read("r", text); !strings.HasPrefix(got, want) {
			t.Errorf("%q gives %s", text, got)
		}
	}
	const x, y = "digraph x { alu }\n", "digraph y { mul }\n"
	if got, want := read("g.dot.gz", gzipped(bom+x+bom+y)), read("g.dot", x+y); got != want {
		t.Errorf("got %s, not %s", got, want)
	}
}
