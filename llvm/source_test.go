package llvm_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slotwise/internal/llvmtest"
	"slotwise/llvm"
)

func TestDependencyFileFollowsTheOutput(t *testing.T) {
	for _, c := range []struct{ flags, output, want string }{
		{"-O2", "a.ll", "-O2"},
		{"-MMD", "build/a.ll", "-MMD -MF build/a.d -MQ build/a.ll"},
		{"-MD -MFx.d -MT x", "a.ll", "-MD -MFx.d -MT x"},
		{"--coverage", "build/a.ll", "--coverage -dumpdir build/"},
		{"-MD", "-", "-MD -MF " + os.DevNull},
	} {
		if got := strings.Join(llvm.WithDependencyFile(strings.Fields(c.flags), c.output), " "); got != c.want {
			t.Errorf("%s for %s: got %q, want %q", c.flags, c.output, got, c.want)
		}
	}
}

func TestAMakefilesFlagsLeaveNoFileBehind(t *testing.T) {
	source, err := filepath.Abs("testdata/aliasing.c")
	if err != nil {
		t.Fatal(err)
	}
	llvmtest.Tool(t, "clang")
	t.Chdir(t.TempDir())
	if _, err := llvm.Load(t.Context(), source, []string{"-c", "-MMD", "-MP"}); err != nil {
		t.Fatal(err)
	}
	if left, err := os.ReadDir("."); err != nil || len(left) > 0 {
		t.Errorf("found %v (%v)", left, err)
	}
}
