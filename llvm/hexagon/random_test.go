package hexagon_test

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"slotwise/llvm/hexagon"
)

var (
	programs  = flag.Int("programs", 6, "how many random programs to run")
	firstSeed = flag.Int("first-seed", 1, "the seed of the first")
	patience  = flag.Duration("patience", 5*time.Second, "how long llc's code may run")
	keep      = flag.String("keep", "", "a folder for the programs that fail")
	effort    = flag.Int("effort", hexagon.DefaultEffort, "the effort with which they are compiled")
)

const csmithFlags = "--max-funcs 3 --max-block-depth 3 --max-block-size 3 --max-expr-complexity 6 --max-array-dim 2 --max-array-len-per-dim 5 --no-argc --concise"

// Even seeds are csmith's, and odd ones are loop kernels.
func randomProgram(t *testing.T, seed int) string {
	if seed%2 == 1 {
		return kernelProgram(uint64(seed))
	}
	csmith := exec.CommandContext(t.Context(), needs(t, "csmith"), append(strings.Fields(csmithFlags), "--seed", fmt.Sprint(seed))...)
	csmith.Dir = t.TempDir() // it leaves a file behind
	return string(must(csmith.Output())(t))
}

func TestRandomProgramsPrintTheSame(t *testing.T) {
	e, ran := newEmulator(t), 0
	for seed := *firstSeed; seed < *firstSeed+*programs; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			source := randomProgram(t, seed)
			module := load(t, source)
			// LLVM's pipeliner can miscompile, and qemu 7.2 can run its :mem_noshuf packets wrongly.
			want, err := e.run(t, e.plain(t, module, "-enable-pipeliner=false", "-slot1-store-slot0-load=false"), module, *patience)
			if err != nil { // csmith's programs need not end, and llc can put two dead loads of one register in a packet
				t.Skipf("with llc's own code: %v", err)
			}
			ran++
			options := hexagon.Options{Effort: *effort}
			if seed%8 >= 6 {
				options = advised(t, *effort)
			}
			result := compile(t, module, options)
			for _, f := range result.Functions {
				if !f.Understood && !strings.Contains(f.Kept, "one at a time") {
					t.Errorf("%s is not understood: %s", f.Name, f.Kept)
				}
			}
			got, err := e.run(t, result.Assembly, module, time.Minute)
			if err != nil || !bytes.Equal(got, want) {
				t.Errorf("it prints something else than with llc (%v)", err)
			}
			if t.Failed() && *keep != "" {
				stem := filepath.Join(*keep, fmt.Sprint(seed))
				t.Log(os.WriteFile(stem+".c", []byte(source), 0o666), os.WriteFile(stem+".ll", module, 0o666), os.WriteFile(stem+".s", result.Assembly, 0o666))
			}
		})
	}
	if t.Logf("%d programs ran", ran); ran == 0 {
		t.Error("no program ran")
	}
}
