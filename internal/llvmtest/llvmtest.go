// Package llvmtest serves tests that need LLVM.
package llvmtest

import (
	"os"
	"testing"

	"slotwise/llvm"
)

// Tool returns one of LLVM's programs. Without it the test skips, except in CI, where it fails.
func Tool(t testing.TB, name string) llvm.Tool {
	t.Helper()
	tool, err := llvm.Find(t.Context(), name)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	}
	if err != nil {
		t.Skipf("this test needs LLVM: %v", err)
	}
	return tool
}
