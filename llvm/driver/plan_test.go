package driver

import (
	"math/rand/v2"
	"slices"
	"testing"

	"slotwise/internal/llvmtest"
)

func TestAnyArgumentSurvivesClangsQuoting(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("ab \"'\\$\n\t-é")
	args := []string{"-E", "-x", "c", "-"}
	var values []string
	for range 200 {
		value := []rune("V=")
		for range random.IntN(8) {
			value = append(value, alphabet[random.IntN(len(alphabet))])
		}
		values, args = append(values, string(value)), append(args, "-D"+string(value))
	}
	p, err := askForPlan(t.Context(), []string{string(llvmtest.Tool(t, "clang"))}, args, t.TempDir())
	if err != nil || len(p.jobs) != 1 {
		t.Fatalf("%d jobs (%v)", len(p.jobs), err)
	}
	var got []string
	for _, f := range p.jobs[0].flags() {
		if f.name == "-D" {
			got = append(got, f.value)
		}
	}
	if !slices.Equal(got, values) {
		t.Errorf("got %q, want %q", got, values)
	}
}
