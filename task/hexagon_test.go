package task_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"slotwise/internal/llvmtest"
	"slotwise/llvm"
	"slotwise/schema"
	"slotwise/task"
)

func TestHexagonTrainsOnProgramsAndIsScoredByCompilingOthers(t *testing.T) {
	llvmtest.Tool(t, "clang")
	const count = "int count(char *s, int c) { int n = 0; while (*s) n += *s++ == c; return n; }\n"
	dir := folderWith(t, map[string][]byte{
		"a.c":     []byte(count + "void mix(int *p, int n) { while (n--) p[n] ^= p[n + 1] * p[n + 2]; }"),
		"eval1.c": []byte(count),
	})
	f, params := task.NewFreezer(dir), tinyParams(`"task": "hexagon", "machine": "hexagon", "train": "a.c", "eval": "eval*.c", "compile_effort": 0`)
	frozen := succeed(f.Freeze(params))
	if !slices.Contains(task.Tools(t.Context()), frozen.Spec.Tools) || len(frozen.Notices) != 1 || !strings.Contains(frozen.Notices[0], "dropped") {
		t.Errorf("it needs the tool %q, and says %q", frozen.Spec.Tools, frozen.Notices)
	}
	succeed(0, os.RemoveAll(dir))
	if again := succeed(task.RestoreFreezer(f.Sources()).Freeze(params)); !reflect.DeepEqual(again.Spec, frozen.Spec) {
		t.Error("a restored freezer gives another spec")
	}
	run := newLocalRun(t, frozen)
	run.train(1)
	if out := run.evaluate("policy"); out.Metrics["speedup"] <= 1 || !slices.Equal(out.Scores.Regions, []string{"eval1.c:count"}) {
		t.Errorf("got %v for %v", out.Metrics, out.Scores.Regions)
	}
	if out := run.evaluate("exact"); out.Metrics["speedup"] <= 1 {
		t.Errorf("with the exact scheduler: %v", out.Metrics)
	}
	params.Machine = "dsp2"
	if _, err := f.Freeze(params); err == nil || !strings.Contains(err.Error(), "needs machine: hexagon") {
		t.Errorf("another machine gave %v", err)
	}
}

func TestHexagonNeedsNoOtherParameter(t *testing.T) {
	llvmtest.Tool(t, "clang")
	params := schema.DefaultParams()
	params.Task, params.BuiltinRegions = "hexagon", 4
	frozen := succeed(task.NewFreezer(t.TempDir()).Freeze(params))
	var programs []struct{ Module string }
	succeed(0, json.Unmarshal(frozen.Blobs[frozen.Spec.Inputs["eval"]], &programs))
	if len(programs) != 4 || strings.Contains(programs[0].Module, os.TempDir()) {
		t.Errorf("there are %d programs, or they depend on where they were compiled", len(programs))
	}
}

func TestAWorkerOffersTheExactVersionOfItsLLVM(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for version, want := range map[string][]string{"22.1.3": {"llvm-22.1.3"}, "22.0.0": {"llvm-22.0.0"}, "21.1.3": nil} {
		succeed(0, os.WriteFile(filepath.Join(dir, "llc"), []byte("#!/bin/sh\necho LLVM version "+version), 0o777))
		if llc := succeed(llvm.FindAny("llc")); filepath.Dir(string(llc)) != dir {
			t.Skipf("%s is found without the PATH", llc)
		}
		if got := task.Tools(t.Context()); !slices.Equal(got, want) {
			t.Errorf("with llc %s it offers %q", version, got)
		}
	}
}
