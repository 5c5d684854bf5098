package task_test

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"slotwise/internal/llvmtest"
	"slotwise/llvm/arm"
	"slotwise/llvm/backend"
	"slotwise/llvm/codegen"
	"slotwise/schema"
	"slotwise/task"
	"slotwise/task/compile"
)

func compileFolder(t *testing.T) string {
	t.Helper()
	llvmtest.Tool(t, "clang")
	contents := map[string][]byte{"harness.h": succeed(os.ReadFile("../tools/bench/harness.h"))}
	for _, name := range []string{"fft", "lattice", "mix"} {
		source := string(succeed(os.ReadFile("../tools/bench/kernels/" + name + ".c")))
		contents[name+".c"] = []byte(strings.Replace(source, "../harness.h", "harness.h", 1))
	}
	return folderWith(t, contents)
}

const compileParams = `"task": "compile", "machine": "cortex-m7", "train": "fft.c, lattice.c", "eval": "mix.c",
	"clang_flags": "-nostdlibinc", "warm_start": 1`

func TestTaskCompileTrainsAndScoresWithoutLLVM(t *testing.T) {
	params := tinyParams(compileParams + `, "train_cpus": "cortex-m7, sifive-u74"`)
	frozen := succeed(task.NewFreezer(compileFolder(t)).Freeze(params))
	elsewhere := succeed(task.NewFreezer(compileFolder(t)).Freeze(params))
	if !reflect.DeepEqual(frozen.Spec.Inputs, elsewhere.Spec.Inputs) {
		t.Error("the frozen programs depend on their folder")
	}

	t.Setenv("PATH", t.TempDir())
	run, again := newLocalRun(t, frozen), newLocalRun(t, frozen)
	run.do(schema.Init)
	untrained := run.work.State
	run.train(2)
	if again.train(2); run.work.State != again.work.State || run.work.State == untrained {
		t.Error("training changes nothing, or is not repeatable")
	}
	scores := run.evaluate("policy").Scores
	if !reflect.DeepEqual(scores.Regions, []string{"mix.c:mix", "mix.c:main"}) || scores.HeuristicCycles[0] >= 1000 {
		t.Errorf("got %+v", scores)
	}
}

func TestTaskCompileRefusesWhatItCannotUse(t *testing.T) {
	folder := compileFolder(t)
	for change, want := range map[string]string{
		`"machine": "cortex-a76"`: "no in-order CPU",
		`"train": "mix.c"`:        "not also in eval",
		`"test": "mix.c"`:         "the same programs as eval",
		`"eval": "*.cpp"`:         "no file matches",
		`"eval": "harness.h"`:     "takes C or C++",
	} {
		if _, err := task.NewFreezer(folder).Freeze(tinyParams(compileParams + ", " + change)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s, got %v and want %q", change, err, want)
		}
	}
}

func TestAModelOfTaskCompileOrdersRealCode(t *testing.T) {
	folder := compileFolder(t)
	run := newLocalRun(t, succeed(task.NewFreezer(folder).Freeze(tinyParams(compileParams))))
	run.train(1)
	policy := succeed(compile.LoadPolicy(succeed(task.Export(run.blobs[run.work.State]))))

	module := succeed(llvmtest.Tool(t, "clang").Run(t.Context(), nil, "--target=thumbv7em-none-eabihf", "-mcpu=cortex-m7",
		"-O2", "-ffreestanding", "-nostdlibinc", "-S", "-emit-llvm", "-o", "-", folder+"/fft.c"))
	build := func(options codegen.Options) string {
		result := succeed(backend.Compile(t.Context(), arm.For, module, options))
		if f := result.Functions[0]; !f.Understood || f.After >= f.Before {
			t.Errorf("got %+v", f)
		}
		return string(result.Assembly)
	}
	unaided := build(codegen.Options{})
	if build(codegen.Options{Policy: policy}) == unaided {
		t.Error("the model changes nothing")
	}
	if build(codegen.Options{Policy: policy, Without: []string{"policy"}}) != unaided {
		t.Error("the model is used although it is left out")
	}
}
