package backend_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slotwise/internal/randomc"
	"slotwise/llvm/codegen"
)

var (
	programs  = flag.Int("programs", 10, "how many random programs to run on each CPU")
	perFile   = flag.Int("per-file", 2, "how many of them share a file")
	firstSeed = flag.Int("first-seed", 1, "the seed of the first")
	keep      = flag.String("keep", "", "a folder for the files that fail")
)

// builds are the ways in which files are compiled, in turn.
var builds = []struct {
	flags  string
	effort int
}{
	{"-O2", 1},
	{"-O2 -fno-unroll-loops", 0},
	{"-O3 -g", 1},
	{"-Os -fasynchronous-unwind-tables", 0},
	{"-O2 -fno-unroll-loops -fno-vectorize -fomit-frame-pointer", 1},
}

func runRandomPrograms(t *testing.T, p platform, count int) {
	for file := 0; file**perFile < count; file++ {
		first, build := *firstSeed+file**perFile, builds[file%len(builds)]
		t.Run(fmt.Sprint(first), func(t *testing.T) {
			source := randomc.Source(first, *perFile, randomc.Options{VectorBytes: p.vectorBytes})
			defer func() {
				if t.Failed() && *keep != "" {
					path := filepath.Join(*keep, fmt.Sprintf("%s-%d.c", p.cpu, first))
					t.Log(path, build, os.WriteFile(path, []byte(source), 0o666))
				}
			}()
			p.expectAsUnoptimised(t, source, codegen.Options{Effort: build.effort}, strings.Fields(build.flags)...)
		})
	}
}

func TestRandomProgramsPrintWhatAnUnoptimisedBuildDoes(t *testing.T) {
	eachPlatform(t, platforms, func(t *testing.T, p platform) { runRandomPrograms(t, p, *programs) })
}

func TestOtherCPUsWorkFromTheirDescriptions(t *testing.T) {
	eachPlatform(t, others, func(t *testing.T, p platform) { runRandomPrograms(t, p, *programs/5) })
}
