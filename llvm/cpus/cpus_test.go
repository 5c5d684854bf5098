package cpus_test

import (
	"slices"
	"strings"
	"testing"

	"slotwise/internal/llvmtest"
	"slotwise/llvm"
	"slotwise/llvm/cpus"
	"slotwise/sim"
	"slotwise/sim/corpus"
	"slotwise/sim/modulo"
)

func TestEveryCPUIsAMachineForGeneratedCode(t *testing.T) {
	seen := map[string]bool{}
	for _, name := range cpus.Names() {
		series := name[:min(len(name), 10)]
		if seen[series] {
			continue
		}
		seen[series] = true
		m, err := sim.LoadMachine(strings.ToUpper(name))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if unmapped := corpus.Unmapped(m); m.Name != name || len(unmapped) > 0 {
			t.Errorf("%s is called %s, and has no class for %v", name, m.Name, unmapped)
		}
	}
}

func TestAdvancesBecomeForwarding(t *testing.T) {
	m, err := sim.LoadMachine("cortex-a55")
	if err != nil {
		t.Fatal(err)
	}
	class := func(name string) int32 {
		i, _ := m.ClassFor(name)
		return int32(i)
	}
	got := []int32{
		int32(m.IssueWidth()), m.Latency(class("load"), class("store"), 0), m.Latency(class("alu"), class("alu"), 0),
		m.Latency(class("mac"), class("mac"), 0), m.Latency(class("mac"), class("mac"), 2),
	}
	if want := []int32{2, 3, 1, 3, 2}; !slices.Equal(got, want) {
		t.Errorf("got %v, not %v", got, want)
	}
}

func TestRegionsOfRealInstructions(t *testing.T) {
	llvmtest.Tool(t, "llc")
	for _, name := range []string{"cortex-a55", "cortex-m7", "sifive-u74"} {
		cpu := cpus.Named(name)
		m, err := sim.LoadMachine(name)
		if err != nil {
			t.Fatal(err)
		}
		module, err := llvm.Load(t.Context(), "../testdata/loops.c", slices.Concat(cpu.ClangFlags(), llvm.LoopFlags))
		if err != nil {
			t.Fatal(err)
		}
		blocks, _, err := cpu.Regions(t.Context(), module, false)
		if err == nil {
			_, err = sim.LowerAll(m, blocks)
		}
		if err != nil || len(blocks) < 20 {
			t.Fatalf("%s: %d blocks, %v", name, len(blocks), err)
		}
		loops, _, err := cpu.Regions(t.Context(), module, true)
		if err != nil {
			t.Fatal(err)
		}
		distances := map[string]int{} // of the dependence from a store back to a load
		for _, r := range loops {
			if _, err := modulo.Lower(m, r); err != nil || len(r.Carried) == 0 {
				t.Errorf("%s: %s carries %v, %v", name, r.Name, r.Carried, err)
			}
			_, function, _ := strings.Cut(r.Function, ":")
			distances[function] = 0
			for _, dep := range r.Deps {
				if dep.Distance > 0 && dep.Latency > 0 {
					distances[function] = dep.Distance
				}
			}
		}
		for function, want := range map[string]int{"apart": 0, "unknown": 1, "echo": 5} {
			if got, found := distances[function]; !found || got != want {
				t.Errorf("%s: %s has the distance %d, not %d", name, function, got, want)
			}
		}
		if _, _, err := cpus.Named("cortex-m4").Regions(t.Context(), module, false); err == nil {
			t.Errorf("code for %s was taken for cortex-m4's", name)
		}
	}
}
