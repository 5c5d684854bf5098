package corpus

import (
	"testing"

	"slotwise/sim/modulo"
)

func TestBuiltinLoopsLowerAndKeepFunctionsApart(t *testing.T) {
	owners := map[string]Split{}
	for split, name := range map[Split]string{Train: "dsp2", Eval: "vliw8", Test: "hexagon"} {
		m, compiled, carried := machine(t, name), 0, 0
		for _, r := range BuiltinLoops(m, split, 200) {
			if _, err := modulo.Lower(m, r); err != nil {
				t.Fatal(err)
			}
			if len(r.Carried) > 1 {
				carried++
			}
			if r.Function == "" {
				continue
			}
			if owner, seen := owners[r.Function]; seen && owner != split {
				t.Fatalf("%s is in two splits", r.Function)
			}
			owners[r.Function] = split
			compiled++
		}
		if compiled < 100 || compiled > 170 || carried < 80 {
			t.Errorf("%v has %d compiled loops, and %d that carry more than a counter", split, compiled, carried)
		}
	}
}

func TestFingerprintSeesDistances(t *testing.T) {
	r := LongLoop(machine(t, "dsp4"), 40, 1)
	before := Fingerprint(r)
	if Fingerprint(renamed(r, numberer())) != before {
		t.Error("names changed it")
	}
	r.Carried[0].Distance = 2
	if Fingerprint(r) == before {
		t.Error("a distance did not change it")
	}
}
