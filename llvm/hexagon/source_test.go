package hexagon_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"slotwise/llvm/hexagon"
)

// An echo feeds each sample back after a delay. The reference is the same loop over volatile samples.
const echo = `
__attribute__((noinline)) void echo%[1]d(%[2]s *line, const char *restrict in, int n) {
  for (int t = 0; t < n; t++) line[t + %[3]d] = line[t] + in[t];
}
static char check%[1]d(void) {
  static %[2]s got[600];
  static volatile %[2]s want[600];
  for (volatile int t = 0; t < 600; t++) got[t] = want[t] = t * 5, input[t] = t %% 7 + 1;
  echo%[1]d(got, input, samples);
  for (int t = 0; t < samples; t++) want[t + %[3]d] = want[t] + input[t];
  for (int t = 0; t < 600; t++) if (got[t] != want[t]) return 'x';
  return '.';
}
`

func TestTheVectoriserRespectsDependenceDistances(t *testing.T) {
	source := "long write(int, const void *, unsigned);\nchar input[600];\nvolatile int samples = 400;\n"
	var checks []string
	for _, sample := range []string{"unsigned char", "unsigned short", "unsigned"} {
		for _, delay := range []int{4, 48, 128} {
			source += fmt.Sprintf(echo, len(checks), sample, delay)
			checks = append(checks, fmt.Sprintf("check%d()", len(checks)))
		}
	}
	source += "int main() { char r[] = {" + strings.Join(checks, ", ") + "}; write(1, r, sizeof r); return 0; }"
	module := load(t, source, "-mhvx", "-mhvx-length=128b", "-fvectorize")
	if !bytes.Contains(module, []byte("<128 x i8>")) {
		t.Error("a delay of a whole vector was not vectorised")
	}
	got, err := newEmulator(t).run(t, compile(t, module, hexagon.Options{}).Assembly, module, time.Minute)
	if want := strings.Repeat(".", len(checks)); string(got) != want || err != nil {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}
