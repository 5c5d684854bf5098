package corpus

import (
	"slices"
	"testing"

	"slotwise/sim"
)

func TestNoticesNameSlips(t *testing.T) {
	const machine = `{issue_width: 1, classes: {x: {latency: 1}}, maps: {MemR: x, sdiv: x, fmull: x, arm.qadd: x}}`
	m, err := sim.ParseMachine("m", []byte(machine))
	if err != nil {
		t.Fatal(err)
	}
	regions, err := sim.ParseRegions("r", []byte(`
{"name": "good", "ops": [{"class": "memr", "use": ["p"], "def": ["sum"]}], "live_out": ["sum", "p"]}
{"name": "slip", "ops": [{"class": "x", "def": ["sum"]}], "live_out": ["summ"]}`))
	if err != nil {
		t.Fatal(err)
	}
	want := []string{
		"machine \"m\": the key \"fmull\" of `maps` matches no opcode, and has no effect; did you mean \"fmul\"?",
		`r:3: region "slip": "live_out" names "summ", which no op defines or uses; it holds a register throughout`,
	}
	if got := Notices(m, regions); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
