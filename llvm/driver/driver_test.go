package driver_test

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"slotwise/internal/llvmtest"
	"slotwise/llvm/driver"
	"slotwise/sim/fission"
)

const hexagon = "--target=hexagon-unknown-linux-musl -mcpu=hexagonv67 "

// sources are in each test's folder.
var sources = map[string]string{
	"scan.c": `#include "gain.h"
int peak(const short *p, int *out) {
  int most = 0;
  for (; *p; p++) { int v = *p * GAIN; if (v > most) most = v; *out++ = most ^ v; }
  return most;
}
int length(const char *s, int *sum) { int n = 0; while (s[n]) *sum += s[n] * 3, n++; return n; }
`,
	"gain.h":  "#define GAIN 5\n",
	"frame.c": "void fill(int *);\nint first(void) { int window[40]; fill(window); return window[0]; }\n",
	"data.c":  "int counter = 3;\nint next(void) { return counter++; }\n",
	"smooth.c": `void smooth(int n, float *a, float *b, const float *c) {
  for (int i = 1; i < n; i++) a[i] = b[i - 1] * c[i], b[i] = b[i + 1] - c[i];
}
`,
}

// enter moves to a new folder with the sources, and with more files given as names and texts.
func enter(t *testing.T, more ...string) {
	t.Helper()
	llvmtest.Tool(t, "clang")
	t.Chdir(t.TempDir())
	for name, text := range sources {
		more = append(more, name, text)
	}
	for i := 0; i < len(more); i += 2 {
		if err := os.WriteFile(more[i], []byte(more[i+1]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// tool returns what one of LLVM's programs prints.
func tool(t *testing.T, name, args string) string {
	t.Helper()
	out, err := llvmtest.Tool(t, name).Run(t.Context(), nil, strings.Fields(args)...)
	if err != nil {
		t.Fatal(err)
	}
	return string(out)
}

// ran is the result of a CC.
type ran struct {
	stdout, stderr string
	reports        []driver.Report
	err            error
}

func cc(t *testing.T, stdin, args string, exempt ...string) ran {
	var stdout, stderr bytes.Buffer
	c := driver.CC{Stdin: strings.NewReader(stdin), Stdout: &stdout, Stderr: &stderr}
	c.Distribute, c.Exempt = fission.Exhaustive, exempt
	reports, err := c.Run(t.Context(), strings.Fields(args))
	return ran{stdout.String(), stderr.String(), reports, err}
}

// improved returns the functions that a back end changed, and those with a distributed loop.
func improved(reports ...driver.Report) string {
	var names []string
	for _, r := range reports {
		for _, f := range r.Functions {
			if f.Kept == "" {
				names = append(names, f.Name)
			}
		}
		for _, loop := range r.Loops {
			if loop.Distributed {
				names = append(names, loop.Function)
			}
		}
	}
	return strings.Join(names, " ")
}

// compile writes the output too.
func compile(t *testing.T, args, output string) (*driver.Compiled, error) {
	request := driver.Request{Args: strings.Fields(args), Output: output, Object: strings.HasSuffix(output, ".o")}
	compiled, err := driver.Compile(t.Context(), request)
	if err != nil {
		return nil, err
	}
	return compiled, os.WriteFile(compiled.Output, compiled.Code, 0o666)
}

func mustCompile(t *testing.T, args, output string) *driver.Compiled {
	t.Helper()
	compiled, err := compile(t, args, output)
	if err != nil {
		t.Fatalf("%s: %v", args, err)
	}
	return compiled
}
