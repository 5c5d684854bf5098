package cli

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"slotwise/internal/llvmtest"
	"slotwise/llvm/hexagon"
)

func TestCompileStandsInForACompiler(t *testing.T) {
	llvmtest.Tool(t, "clang")
	t.Chdir(t.TempDir())
	if err := os.WriteFile("sum.c", []byte("int sum(int *p) { int s = 0; while (*p) s += *p++ * SCALE; return s; }"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, c := range [][2]string{
		{"-c sum.c -D SCALE=3 -MMD --effort 0 --report", "llc's cycles"},
		{"sum.c -DSCALE=3 --effort=0 -o -", "sum:"},
		{"sum.c -o sum.o", "undeclared identifier 'SCALE'"},
		{"sum.c -o sum.c", "is an input"},
		{"sum.c -o sum", "does not link"},
		{"sum.c -DSCALE=3 --target=x86_64-linux -mcpu=generic", "error: "},
		{"sum.c --without polcy", `did you mean "policy"`},
	} {
		if out := runInProcess(t, strings.Fields("compile "+c[0])...); !strings.Contains(out, c[1]) {
			t.Errorf("%s: want %q in:\n%s", c[0], c[1], out)
		}
	}
	object, _ := os.ReadFile("sum.o")
	rule, _ := os.ReadFile("sum.d")
	if !bytes.HasPrefix(object, []byte("\x7fELF")) || !bytes.HasPrefix(rule, []byte("sum.o: sum.c")) {
		t.Errorf("the object is missing or was spoilt by a failure, or its rule is wrong: %q", rule)
	}
}

// Every argument goes to one side, and what is accepted names its input and an output that is not that.
func FuzzCompileArguments(f *testing.F) {
	f.Add("-c\na.c\n-o\na.o\n--effort=2\n-D\n-o\n-MMD\n-G8\n-mllvm\n-x=1\n--without\nmoves,policy")
	f.Add("--json\n-ob.s\n-mv68\n-mcpu=hexagonv67\n--\n--target=hexagon\na.ll\n-S")
	f.Fuzz(func(t *testing.T, text string) {
		args, c := strings.Split(text, "\n"), &compileCommand{Command: newCompileCommand(nil)}
		own, others := c.partition(args)
		if lost := len(args) - len(own) - len(others); lost != 0 && (lost != 1 || !slices.Contains(args, "--")) {
			t.Fatalf("%q became %q and %q", args, own, others)
		}
		line, err := hexagon.ParseCommandLine(others)
		if c.Flags().Parse(own) != nil || err != nil {
			return
		}
		if c.output, _ = c.Flags().GetString("output"); c.check(line) != nil {
			return
		}
		if !slices.Contains(args, line.Input) || c.output == "" || c.output == line.Input && hexagon.IsSource(line.Input) {
			t.Errorf("%q compiles %q to %q", args, line.Input, c.output)
		}
		if flags := line.ClangFlags(c.output); hexagon.TakesValue(line.Input) || slices.ContainsFunc(line.LLC, func(flag string) bool { return !strings.HasPrefix(flag, "-") }) {
			t.Errorf("%q gives clang %q and llc %q", args, flags, line.LLC)
		}
	})
}
